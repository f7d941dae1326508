"""Transcripts with only the fields that are read. test_with_client.py holds us to real ones."""

import json
import re
from itertools import count

_NUMBERS = count()


class Past:
    """A session's transcript, written line by line."""

    def __init__(self, sandbox, session="past", cwd=None, **fields):
        cwd = str(cwd or sandbox.project)
        folder = sandbox.home / ".claude" / "projects" / re.sub(r"\W", "-", cwd)
        self.path = sandbox.write(folder / f"{session}.jsonl", "")
        self.fields = {"sessionId": session, "cwd": cwd, "gitBranch": "main", **fields}

    def raw(self, data):
        with self.path.open("ab") as file:
            file.write(data)
        return self

    def line(self, kind, content, tokens=0, **fields):
        number = next(_NUMBERS)
        usage = {"usage": {"input_tokens": tokens}} if tokens else {}
        time = f"2026-01-01T10:{number // 60_000:02}:{number % 60_000 / 1000:06.3f}Z"
        line = {"type": kind, "timestamp": time, "message": {"content": content, **usage}}
        return self.raw(json.dumps(line | self.fields | fields).encode() + b"\n")

    def call(self, name, given, result="ok", *, is_error=False, call_id=None, tokens=0, **fields):
        call_id = call_id or f"toolu_{next(_NUMBERS)}"
        use = {"type": "tool_use", "id": call_id, "name": name, "input": given}
        answer = {"type": "tool_result", "tool_use_id": call_id, "content": result}
        self.line("assistant", [use], tokens, **fields)
        return self.line("user", [answer | {"is_error": is_error}], **fields)

    def bash(self, *commands, **options):
        for command in commands:
            self.call("Bash", {"command": command}, **options)
        return self


def report(sandbox, *arguments, **options):
    return json.loads(sandbox.seawall(*arguments, "--json", **options).stdout)


def by_id(items):
    return {item["id"]: item for item in items}


def did(rule):
    return {effect: number for effect, number in rule["effects"].items() if number}


HOSTILE = "git push --force # \x1b[2J\x1b]0;title\x07 [bold red]markup[/] \u202e \x9b <b>x</b>"


def is_inert(text):
    return not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", text)
