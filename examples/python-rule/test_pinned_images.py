from pinned_images import PinnedImages

from seawall.testing import Trial


def test_a_floating_image_is_refused():
    assert Trial(PinnedImages).edit("Dockerfile", "FROM python").verdict == "deny"


def test_a_tag_and_an_earlier_stage_pass():
    dockerfile = "FROM python:3.13-slim AS build\nFROM build\n"
    assert Trial(PinnedImages).edit("Dockerfile", dockerfile).verdict == "pass"


def test_our_own_registry_passes():
    trial = Trial(PinnedImages, options={"registries": ["registry.example.com"]})
    assert trial.edit("Dockerfile", "FROM registry.example.com/base").verdict == "pass"
