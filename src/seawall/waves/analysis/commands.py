"""Guessing a project's build, test, lint and setup commands from its files. None of them is run."""

import os
import re
from collections.abc import Iterator
from shutil import which

from seawall.config.sources import stated_command
from seawall.core.errors import SeawallError
from seawall.hosts.payload import decode_object, object_at
from seawall.system.files import peek_text

_Found = Iterator[tuple[str, str]]

_NODE_MANAGERS = {
    "pnpm-lock.yaml": ("pnpm", "pnpm install --frozen-lockfile"),
    "yarn.lock": ("yarn", "yarn install --frozen-lockfile"),
    "bun.lock": ("bun run", "bun install --frozen-lockfile"),
    "package-lock.json": ("npm", "npm ci"),
}
_PYTHON_MANAGERS = {
    "uv.lock": ("uv run ", "uv sync"),
    "poetry.lock": ("poetry run ", "poetry install"),
    "pdm.lock": ("pdm run ", "pdm install"),
}
_TOOLCHAINS = {
    "Cargo.toml": {
        "build": "cargo build",
        "test": "cargo test",
        "lint": "cargo clippy",
        "setup": "cargo fetch",
    },
    "go.mod": {
        "build": "go build ./...",
        "test": "go test ./...",
        "lint": "go vet ./...",
        "setup": "go mod download",
    },
}


def detect_commands(
    root: str, purposes: tuple[str, ...] = ("test", "lint", "setup")
) -> dict[str, str]:
    """What the project says of itself comes first, then the customs of its language."""
    found: dict[str, str] = {}
    for detect in (_stated, _make, _node, _python, _toolchain):
        for purpose, command in detect(root):
            found.setdefault(purpose, command)
    return {purpose: found[purpose] for purpose in purposes if purpose in found}


def _stated(root: str) -> _Found:
    instructions = peek_text(f"{root}/CLAUDE.md")
    for label in ("Test", "Lint"):
        if command := stated_command(instructions, label):
            yield label.lower(), command


def _make(root: str) -> _Found:
    targets = re.findall(r"(?m)^(build|test|lint|setup) *:(?!=)", peek_text(f"{root}/Makefile"))
    return ((target, f"make {target}") for target in targets)


def _node(root: str) -> _Found:
    try:
        scripts = object_at(decode_object(peek_text(f"{root}/package.json").encode()), "scripts")
    except SeawallError:
        return
    runner, setup = _by_lock_file(root, _NODE_MANAGERS, ("npm", "npm install"))
    if "test" in scripts and "no test specified" not in str(scripts["test"]):
        yield "test", f"{runner} test"
    if "build" in scripts:
        yield "build", f"{runner.removesuffix(' run')} run build"
    if "lint" in scripts:
        yield "lint", "npm run lint" if runner == "npm" else f"{runner} lint"
    yield "setup", setup


def _python(root: str) -> _Found:
    names = ("pyproject.toml", "setup.cfg", "tox.ini", "requirements.txt", "requirements-dev.txt")
    declared = "".join(peek_text(f"{root}/{name}") for name in names)
    runner, setup = _by_lock_file(root, _PYTHON_MANAGERS, ("", ""))
    has_tests = declared and os.path.isdir(f"{root}/tests")
    if "pytest" in declared or has_tests or os.path.exists(f"{root}/pytest.ini"):
        yield "test", _tool(root, runner, "pytest")
    if "ruff" in declared or os.path.exists(f"{root}/ruff.toml"):
        yield "lint", f"{_tool(root, runner, 'ruff')} check ."
    if setup:
        yield "setup", setup


def _tool(root: str, runner: str, name: str) -> str:
    """By its path, if it is only in a virtual environment that is not active."""
    if runner or which(name):
        return runner + name
    own = (f"{directory}/bin/{name}" for directory in (".venv", "venv"))
    return next((path for path in own if os.access(f"{root}/{path}", os.X_OK)), name)


def _toolchain(root: str) -> _Found:
    for manifest, commands in _TOOLCHAINS.items():
        if os.path.exists(f"{root}/{manifest}"):
            yield from commands.items()


def _by_lock_file(
    root: str, managers: dict[str, tuple[str, str]], default: tuple[str, str]
) -> tuple[str, str]:
    return next(
        (use for name, use in managers.items() if os.path.exists(f"{root}/{name}")), default
    )
