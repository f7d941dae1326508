"""A host's client as one unattended process, where it knows no roles, turn limit or dollars."""

import shlex
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

from msgspec import Struct

from seawall.git.project import Project
from seawall.hosts.host import Env, HookCommand

PROBE_SECONDS = 120


class Order(Struct, frozen=True, kw_only=True):
    project: Project  # whose root the agent works in
    env: Env
    kept: Sequence[str]  # the variables that must reach the hook and the agent's commands
    directories: Sequence[str]  # beside its own, that the agent needs
    stores: Sequence[str]  # that only its commands write to: Git's, and our state
    prefixes: Sequence[str]  # of the commands that it may run; `*` stands for any word
    mode: str
    model: str


class Progress(Struct):
    """What is known of a session from the lines that it has printed."""

    calls: list[str] = []
    commands: dict[str, str] = {}  # by the id of the call
    denied: list[tuple[str, ...]] = []  # for each call that lacked permission, the prefixes for it
    last_words: str = ""
    has_finished: bool = False
    error: str = ""  # of the model's API


class Headless(ABC):
    modes: Sequence[str]
    """For --permission-mode. The first is the default."""
    takes_prefixes: bool

    def __init__(self, hook: HookCommand) -> None:
        self.hook = hook

    @abstractmethod
    def launch(self, program: str, order: Order) -> AbstractContextManager[tuple[list[str], Env]]:
        """What starts a session with our hooks, installed or not. It reads its prompt on stdin."""

    @abstractmethod
    def probe(self, program: str, order: Order, payload: bytes) -> bytes:
        """What our hook says to a payload, if the client would run it. No model is asked."""

    @abstractmethod
    def read(self, event: dict[str, Any], progress: Progress) -> None: ...


def relaying(hook: HookCommand, payload: bytes, reply_file: str) -> HookCommand:
    """The hook, which at session start is given this payload, and leaves its reply in a file."""
    relay = f'printf %s {shlex.quote(payload.decode())} | "$@" >{shlex.quote(reply_file)}'
    return HookCommand(hook.argv, at_session_start=["/bin/sh", "-c", relay, "sh", *hook.argv])
