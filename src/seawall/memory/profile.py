"""The tools and tags of a project, from the files at its root."""

import os
import re
from fnmatch import fnmatchcase

from seawall.core.text import set_of
from seawall.system.files import peek_text

_BY_NAME = {
    "package.json": "node javascript npm",
    "tsconfig.json": "typescript",
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock*": "bun",
    "pyproject.toml": "python",
    "setup.py": "python",
    "requirements*.txt": "python pip",
    "uv.lock": "uv",
    "poetry.lock": "poetry",
    "go.mod": "go",
    "Cargo.toml": "rust cargo",
    "Gemfile": "ruby bundler",
    "composer.json": "php composer",
    "pom.xml": "java maven",
    "build.gradle*": "java gradle",
    "*.csproj": "dotnet",
    "*.sln": "dotnet",
    "mix.exs": "elixir",
    "Package.swift": "swift",
    "CMakeLists.txt": "cmake",
    "Makefile": "make",
    "Dockerfile*": "docker",
    "*compose.y*ml": "docker",
    "Chart.yaml": "kubernetes helm",
    "kustomization.yaml": "kubernetes",
    "k8s": "kubernetes",
    "*.tf": "terraform",
    ".github": "github ci",
    ".gitlab-ci.yml": "gitlab ci",
    ".pre-commit-config.yaml": "pre-commit",
}
_MANIFESTS = set_of(
    "package.json pyproject.toml requirements*.txt go.mod Cargo.toml Gemfile *compose.y*ml"
)
# What a manifest may mention, and the labels that it then earns.
_BY_MENTION = {
    **{
        name: name
        for name in set_of(
            "react vue svelte angular express vite webpack eslint prettier prisma graphql tailwind "
            "django flask fastapi sqlalchemy alembic celery pandas numpy ruff mypy rails tokio "
            "redis mysql mongodb sqlite kafka nginx stripe"
        )
    },
    **{
        name: f"{name} testing"
        for name in ("pytest", "jest", "vitest", "mocha", "playwright", "cypress", "rspec")
    },
    **dict.fromkeys(("postgres", "postgresql", "pg", "pgx", "psycopg", "psycopg2"), "postgres"),
    **dict.fromkeys(("mongo", "mongoose", "pymongo"), "mongodb"),
    **dict.fromkeys(("aws", "boto3"), "aws"),
    "next": "nextjs",
}


def profile_of(root: str) -> frozenset[str]:
    try:
        names = os.listdir(root)
    except OSError:
        return frozenset()
    labels = [words for pattern, words in _BY_NAME.items() if _matching(names, pattern)]
    for pattern in _MANIFESTS:
        for name in _matching(names, pattern):
            mentions = set(re.findall(r"[a-z0-9]+", peek_text(f"{root}/{name}").lower()))
            labels += (_BY_MENTION[word] for word in mentions & _BY_MENTION.keys())
    return frozenset(" ".join(labels).split())


def _matching(names: list[str], pattern: str) -> list[str]:
    if "*" not in pattern:
        return [pattern] if pattern in names else []
    return [name for name in names if fnmatchcase(name, pattern)]
