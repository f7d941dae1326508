"""The commands, flags, keys, rule ids and Python names that users rely on."""

import click
import pytest

from tools import surface
from tools.tour import Tour


def hold_to_record(facts, recorded):
    assert not surface.breaks(recorded, facts), "This would break users: see docs/compatibility.md."
    assert not facts - recorded, "Record what is new: .venv/bin/python -m tools.surface"


def test_what_is_declared_is_as_recorded():
    recorded = {fact for fact in surface.recorded() if not fact.startswith(surface.JSON)}
    hold_to_record(surface.declared(), recorded)


@pytest.mark.slow
def test_the_keys_of_json_output_are_as_recorded(sandbox):
    recorded = {fact for fact in surface.recorded() if fact.startswith(surface.JSON)}
    hold_to_record(surface.printed(Tour(sandbox).take()), recorded)


def command(*parameters):
    return set(surface.of_command("x", click.Command("x", params=list(parameters))))


def option(*words, **keys):
    return command(click.Option(words, **keys))


def function(code):
    return {"f", *surface.of_function("f", code)}


def key(**schema):
    return {"k", *surface.of_schema("k", schema)}


@pytest.mark.parametrize(
    ("strict", "lenient"),
    [
        (command(), option("--a")),
        (option("--a"), option("--a", "-a")),
        (option("--a", required=True), option("--a")),
        (option("--a"), option("--a", multiple=True)),
        (option("--a", type=click.Choice("p")), option("--a", type=click.Choice("pq"))),
        (command(click.Argument(["a"])), command(click.Argument(["b"], required=False))),
        (function(lambda a: 0), function(lambda a, b=1: 0)),
        (function(lambda a: 0), function(lambda a=1: 0)),
        (function(lambda *, a: 0), function(lambda a: 0)),
        (key(type="integer", minimum=1), key(type="integer")),
        (key(type="string"), key(anyOf=[{"type": "string"}, {"type": "array"}])),
    ],
)
def test_a_surface_may_widen_and_may_not_narrow(strict, lenient):
    assert not surface.breaks(strict, lenient)
    assert surface.breaks(lenient, strict)


def test_a_flag_may_not_come_to_take_a_value():
    assert surface.breaks(option("--a", is_flag=True), option("--a"))


def test_a_new_rule_may_not_take_an_id_that_a_user_could_have():
    assert surface.breaks(set(), {"rule no-sudo"})
    assert not surface.breaks(set(), {"rule seawall-no-sudo"})
