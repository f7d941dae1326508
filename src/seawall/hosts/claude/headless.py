"""Claude Code as one unattended process: how it is started, and what its output means."""

import json
from collections.abc import Mapping, Sequence
from tempfile import TemporaryDirectory
from typing import Any

from msgspec import Struct

from seawall.core.errors import SeawallError
from seawall.hosts.claude.permissions import rule_for_call
from seawall.hosts.claude.settings import ENTRIES
from seawall.hosts.headless import relaying
from seawall.hosts.host import HookCommand
from seawall.hosts.payload import decode_object, list_at, object_at, text_at
from seawall.system import process
from seawall.system.files import read_bytes

PROGRAM = "claude"
PERMISSION_MODES = ("acceptEdits", "auto", "bypassPermissions", "default", "dontAsk")

_PROBE_SECONDS = 60
# The client names a cost only at the end. Until then it is estimated from the dollars for a
# million input tokens, and what each kind of token weighs against those.
_FIRST_GUESSES = {"haiku": 0.1, "sonnet": 2.0, "": 4.0}
_WEIGHTS = {
    "input_tokens": 1.0,
    "cache_creation_input_tokens": 1.25,
    "cache_read_input_tokens": 0.05,
    "output_tokens": 5.0,
}


class Persona(Struct, frozen=True):
    name: str
    description: str
    prompt: str
    tools: Sequence[str]

    @property
    def options(self) -> dict[str, str]:
        role = {"description": self.description, "prompt": self.prompt, "tools": self.tools}
        return {"--agents": json.dumps({self.name: role}), "--agent": self.name}


class Launch(Struct, frozen=True, kw_only=True):
    persona: Persona | None  # without one, the client is its usual self
    allowed: Sequence[str]
    permission_mode: str
    model: str
    turns: int
    budget: float

    def argv(self, program: str, hook: HookCommand) -> list[str]:
        options = {
            "--output-format": "stream-json",
            "--settings": ENTRIES.with_hooks("", hook),
            **(self.persona.options if self.persona else {}),
            "--permission-mode": self.permission_mode,
            "--model": self.model,
            "--max-turns": str(self.turns),
            "--max-budget-usd": f"{self.budget:.6f}",
        }
        given = [f"{flag}={value}" for flag, value in options.items() if value]
        return [program, "-p", "--verbose", *given, *(f"--allowedTools={r}" for r in self.allowed)]


def reply_through_client(
    program: str, hook: HookCommand, payload: bytes, cwd: str, env: Mapping[str, str]
) -> bytes:
    """What our hook says to a payload when the client is the one to run it. No model is asked."""
    with TemporaryDirectory() as scratch:
        reply = f"{scratch}/reply"
        probe = relaying(hook, payload, reply)
        argv = [program, "--init-only", f"--settings={ENTRIES.with_hooks('', probe)}"]
        done = process.run(argv, cwd=cwd, env=env, seconds=_PROBE_SECONDS)
        if done.status != 0:
            said = done.complaint
            raise SeawallError(f"{program} does not start. It said: {said[:300] or 'nothing'}")
        return read_bytes(reply) or b""


class Stream:
    """What is known of a session from the lines that it has printed.

    `prices` are by model. Each session that ends corrects them for the others that share them.
    """

    def __init__(self, prices: dict[str, float]) -> None:
        self.denied: list[str] = []  # for each call that lacked permission, the rule that gives it
        self.reason = ""  # why it ended, in the client's word; nothing if it never said
        self.is_error = False
        self.last_words = ""
        self._prices = prices
        self._total = 0.0
        self._unbilled: dict[str, dict[str, float]] = {}  # millions of tokens, by model and message
        self._calls: dict[str, dict[str, Any]] = {}

    @property
    def cost(self) -> float:
        unbilled = self._unbilled.items()
        return self._total + sum(self._price(model) * sum(n.values()) for model, n in unbilled)

    @property
    def is_cost_estimated(self) -> bool:
        return bool(self._unbilled)

    def read(self, line: bytes) -> list[str]:
        """Take in a line, and give the tool calls in it."""
        try:
            event = decode_object(line)
        except SeawallError:
            if line.strip() and not self.reason:
                self.last_words = line.decode(errors="replace").strip()
            return []
        match event:
            case {"type": "assistant"}:
                return self._read_message(object_at(event, "message"))
            case {"type": "system", "subtype": "permission_denied"}:
                call = self._calls.get(text_at(event, "tool_use_id"), {})
                self.denied.append(rule_for_call(text_at(event, "tool_name"), call))
            case {"type": "result"}:
                self._read_result(event)
        return []

    def _read_message(self, message: dict[str, Any]) -> list[str]:
        usage, model = object_at(message, "usage"), text_at(message, "model")
        tokens = sum(weight * (usage.get(kind) or 0) for kind, weight in _WEIGHTS.items())
        self._unbilled.setdefault(model, {})[text_at(message, "id")] = tokens / 1e6
        actions = []
        for block in list_at(message, "content"):
            if text_at(block, "type") == "tool_use":
                call = self._calls[text_at(block, "id")] = object_at(block, "input")
                subject = text_at(call, "command", "file_path", "notebook_path", "pattern", "url")
                actions.append(f"{text_at(block, 'name')} {subject}".strip())
        return actions

    def _read_result(self, result: dict[str, Any]) -> None:
        self.reason = text_at(result, "terminal_reason", "subtype")
        self.is_error = bool(result.get("is_error"))
        errors = " ".join(map(str, list_at(result, "errors")))
        self.last_words = text_at(result, "result") or errors
        if isinstance(total := result.get("total_cost_usd"), int | float):
            if not self._total:  # a later result's figures include the earlier ones
                self._learn_prices(object_at(result, "modelUsage"))
            self._total = total
            self._unbilled.clear()

    def _learn_prices(self, bills: dict[str, Any]) -> None:
        for model, messages in self._unbilled.items():
            dollars, tokens = object_at(bills, model).get("costUSD"), sum(messages.values())
            if dollars and tokens:
                self._prices[model] = dollars / tokens

    def _price(self, model: str) -> float:
        guess = next(price for family, price in _FIRST_GUESSES.items() if family in model)
        return self._prices.get(model, guess)
