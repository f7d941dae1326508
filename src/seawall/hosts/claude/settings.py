"""Our entries in a settings file: adding them, finding them and taking them out."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from seawall.core.errors import SeawallError
from seawall.hosts.host import HOOK_MARK, HookCommand
from seawall.hosts.payload import list_at, object_at

# One list for every scope, so that the host runs identical entries once, and a change of config
# needs no new `init`. WorktreeCreate would take over making worktrees; MessageDisplay and
# PostToolBatch would add a process to every turn.
EVENTS = (
    "SessionStart",
    "UserPromptSubmit",
    "UserPromptExpansion",
    "PreToolUse",
    "PreSkillShellCommand",
    "PermissionRequest",
    "PostToolUse",
    "PostToolUseFailure",
    "Interrupt",
    "SubagentStart",
    "SubagentStop",
    "TaskCreated",
    "TaskCompleted",
    "TeammateIdle",
    "Stop",
    "StopFailure",
    "PreCompact",
    "PostCompact",
    "SessionEnd",
)
_WORKTREES = "WorktreeCreate"  # there only while a wave is under way

Settings = dict[str, Any]
Test = Callable[[Any], bool]  # of a handler


def parse(text: str) -> Settings:
    import json

    if not text.removeprefix("\ufeff").strip():
        return {}
    try:
        settings = json.loads(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise SeawallError(f"it is not valid JSON: {error}") from error
    if not isinstance(settings, dict):
        raise SeawallError("it is not a JSON object")
    return settings


def with_hooks(text: str, hook: HookCommand) -> str:
    settings = parse(text)
    if is_current(settings, hook):
        return text
    remove_handlers(settings, _is_ours)
    for event in EVENTS:
        _add(settings, event, hook)
    return written_like(text, settings)


def with_worktree_hook(text: str, argv: Sequence[str]) -> str:
    """With the entry by which this command makes the host's worktrees; for no command, without."""
    settings, hook = parse(text), HookCommand(argv, argv)
    present = [group for event, group in our_groups(settings) if event == _WORKTREES]
    if present == ([_group(_WORKTREES, hook)] if argv else []):
        return text
    remove_handlers(settings, _is_ours, only=_WORKTREES)
    if argv:
        if list_at(object_at(settings, "hooks"), _WORKTREES):
            raise SeawallError(f"it has a {_WORKTREES} hook of its own")
        _add(settings, _WORKTREES, hook)
    return written_like(text, settings)


def without_hooks(text: str) -> str:
    settings = parse(text)
    if not any(our_groups(settings)):
        return text
    remove_handlers(settings, _is_ours)
    return written_like(text, settings)


def same_settings(first: str, second: str) -> bool:
    """Whether two files say the same, apart from layout and hook lists with nothing in them."""

    def meaning(text: str) -> Settings:
        settings = parse(text)
        hooks = {event: groups for event, groups in object_at(settings, "hooks").items() if groups}
        return settings | {"hooks": hooks}

    return meaning(first) == meaning(second)


def is_current(settings: Settings, hook: HookCommand) -> bool:
    lasting = (pair for pair in our_groups(settings) if pair[0] != _WORKTREES)
    found = sorted(lasting, key=lambda pair: pair[0])
    return found == [(event, _group(event, hook)) for event in sorted(EVENTS)]


def our_groups(settings: Settings) -> Iterator[tuple[str, dict[str, Any]]]:
    return groups_with(settings, _is_ours)


def groups_with(settings: Settings, is_meant: Test) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each event's groups that hold such a handler, with other handlers left out."""
    hooks = object_at(settings, "hooks")
    for event in hooks:
        for group in list_at(hooks, event):
            if meant := list(filter(is_meant, list_at(group, "hooks"))):
                yield event, group | {"hooks": meant}


def is_unconditional(group: dict[str, Any]) -> bool:
    """Whether the host runs a group for every tool, and waits for its answer."""
    matches_all = group.get("matcher", "") in ("", "*", ".*")
    return matches_all and not any(each.get("if") or each.get("async") for each in group["hooks"])


def _group(event: str, hook: HookCommand) -> dict[str, Any]:
    special = {"SessionStart": hook.at_session_start, "PreToolUse": hook.before_tools}
    command, *args = special.get(event) or hook.argv
    return {"hooks": [{"type": "command", "command": command, "args": args}]}


def _add(settings: Settings, event: str, hook: HookCommand) -> None:
    hooks = settings.setdefault("hooks", {})
    if not isinstance(hooks, dict):
        raise SeawallError('its "hooks" is not an object')
    groups = hooks.setdefault(event, [])
    if not isinstance(groups, list):
        raise SeawallError(f'its "hooks.{event}" is not a list')
    groups.append(_group(event, hook))


def _is_ours(handler: Any) -> bool:
    return any(isinstance(word, str) and HOOK_MARK in word for word in list_at(handler, "args"))


def remove_handlers(settings: Settings, is_meant: Test, only: str = "") -> None:
    """Take them out, of one event or of all, and whatever held nothing else."""
    hooks = object_at(settings, "hooks")
    for event in {event for event, _ in groups_with(settings, is_meant) if only in ("", event)}:
        for group in list(hooks[event]):
            handlers = list_at(group, "hooks")
            if any(map(is_meant, handlers)):
                handlers[:] = [handler for handler in handlers if not is_meant(handler)]
                if not handlers:
                    hooks[event] = [other for other in hooks[event] if other is not group]
        if not hooks[event]:
            del hooks[event]
        if not hooks:
            del settings["hooks"]


def written_like(original: str, settings: Settings) -> str:
    import json

    indent = re.search(r'\n([ \t]+)"', original)
    text = json.dumps(settings, indent=indent[1] if indent else 2, ensure_ascii=False) + "\n"
    bom = "\ufeff" if original.startswith("\ufeff") else ""
    return bom + (text.replace("\n", "\r\n") if "\r\n" in original else text)
