"""Whether the guards are live. A hook that is broken fails silently, so this looks."""

import os
import time
from collections.abc import Iterator
from itertools import islice
from typing import Literal

from msgspec import Struct

from seawall.core.errors import SeawallError
from seawall.core.modes import Mode
from seawall.core.text import count, shorten, some_of
from seawall.hosts.host import Installed, SettingsScope
from seawall.install.hook_command import hook_command
from seawall.install.polywave import find_polywave
from seawall.install.skill import Skill
from seawall.install.surroundings import Surroundings
from seawall.runtime.engine import CANARY_COMMAND, CANARY_SESSION
from seawall.runtime.residents import running_residents
from seawall.store.store import Store
from seawall.system import process
from seawall.system.files import read_text

_CANARY_SECONDS = 20
_ENTRIES_SEARCHED = 100_000

Status = Literal["ok", "warning", "failed"]


class Check(Struct, frozen=True):
    name: str
    status: Status
    detail: str


def diagnose(here: Surroundings) -> list[Check]:
    store = Store(here.dirs, strict=True)
    checks = (*_hooks(here), *_policy(here), *_waves(here), *_state(here, store))
    return [*checks, _last_call(here, store)]


def are_guards_live(checks: list[Check]) -> bool:
    return all(check.status != "failed" for check in checks)


def _hooks(here: Surroundings) -> Iterator[Check]:
    found: dict[str, Installed] = {}
    for path in here.host.settings_files(here.project, here.env).values():
        try:
            installed = here.host.inspect(read_text(path) or "", hook_command(here.host))
        except SeawallError as error:
            yield Check("settings", "warning", f"{here.host.title} ignores {path}: {error}.")
            continue
        if installed.commands:
            found[path] = installed
    working = {path: installed for path, installed in found.items() if not installed.faults}
    for path, installed in found.items():
        if installed.faults:
            detail = f"Every hook in {path} is dropped: {'; '.join(installed.faults)}."
            yield Check("hooks", "warning" if working else "failed", detail)
        elif installed.is_current:
            yield Check("hooks", "ok", f"Installed in {path}.")
        else:
            detail = f"The entries in {path} are not this installation's. Run `seawall init`."
            yield Check("hooks", "warning" if installed.sees_all_tools else "failed", detail)
    personal = here.host.settings_files(here.project, here.env)[SettingsScope.LOCAL]
    if personal in found and (git := here.git()) and git.is_tracked(personal):
        detail = (
            f"{personal} holds the hooks, but Git tracks it, so a stash would remove them. "
            "Untrack it, or use `seawall init --user`."
        )
        yield Check("hooks", "warning", detail)
    if not found:
        yield Check("hooks", "failed", "Not installed for this project. Run `seawall init`.")
    if disabled := here.host.hooks_disabled_by(here.project, here.env):
        yield Check("hooks", "failed", f"All hooks are turned off by {disabled}.")
    if moved := here.host.policy_moved_by(here.project, here.env):
        yield Check("hooks", "failed", f"Sessions would not get your policy, because of {moved}.")
    yield from _canaries(here, working)


def _canaries(here: Surroundings, found: dict[str, Installed]) -> Iterator[Check]:
    git = here.git()
    shared = here.host.settings_files(here.project, here.env)[SettingsScope.PROJECT]
    commands: set[tuple[str, ...]] = set()
    for path, installed in found.items():
        is_strangers = path == shared or (git and git.is_tracked(path))
        if installed.is_current or not is_strangers:
            commands.update(map(tuple, installed.commands))
        else:
            detail = f"The command in {path} comes with the repository, so it was not tried."
            yield Check("canary", "warning" if len(found) > 1 else "failed", detail)
    if len(commands) > 1:
        detail = "The entries differ, so each event is handled twice. Run `seawall init` for each."
        yield Check("hooks", "warning", detail)
    for command in commands:
        yield _canary(here, command)


def _canary(here: Surroundings, command: tuple[str, ...]) -> Check:
    payload = here.host.shell_payload(CANARY_COMMAND, "/", CANARY_SESSION)
    try:
        done = process.run(command, cwd="/", env=here.env, seconds=_CANARY_SECONDS, stdin=payload)
    except (OSError, ValueError) as error:
        detail = f"The hook cannot start ({error}). Reinstall Seawall, then run `seawall init`."
        return Check("canary", "failed", detail)
    if done.status == 0 and here.host.is_denial(done.stdout):
        return Check("canary", "ok", "A test event went through the installed command.")
    said = shorten((done.stdout + done.stderr).decode(errors="replace").strip(), 300)
    detail = f"The installed command failed a test event. It said: {said or 'nothing'}"
    return Check("canary", "failed", detail)


def _policy(here: Surroundings) -> Iterator[Check]:
    policy = here.policy()
    yield from (Check("config", "warning", problem) for problem in policy.problems)
    yield from (Check("trust", "warning", change) for change in policy.pending)
    modes = [rule.mode for rule in policy.rules.values()]
    tally = ", ".join(f"{modes.count(mode)} {mode}" for mode in reversed(Mode) if mode in modes)
    summary = f"Preset {policy.settings.preset}: {tally}."
    strongest = max(mode.rank for mode in modes)
    if strongest < Mode.ADVISE.rank:
        yield Check("rules", "failed", f"{summary} No rule can speak.")
    elif strongest < Mode.ASK.rank:
        yield Check("rules", "warning", f"{summary} No rule can stop a call.")
    else:
        yield Check("rules", "ok", summary)
    for rule, wanted in here.lacking(policy).items():
        status: Status = "warning" if policy.rules[rule].is_chosen else "ok"
        yield Check("inert", status, f"{rule} does nothing without {wanted}.")


def _waves(here: Surroundings) -> Iterator[Check]:
    local, everywhere = Skill(here, SettingsScope.LOCAL), Skill(here, SettingsScope.USER)
    if everywhere.is_installed():
        yield from _skill(everywhere, "seawall init --user")
    if local.is_installed():
        yield from _skill(local, "seawall init")
        if hidden := local.agents_hidden_in(everywhere):
            detail = f"In this project, ours are used in place of your {some_of(hidden, 10)}."
            yield Check("skill", "warning", f"{detail} Rename any that you need here.")
    yield from (Check("polywave", "warning", each) for each in find_polywave(here).warnings())


def _skill(skill: Skill, refresh: str) -> Iterator[Check]:
    if stale := skill.stale_files():
        detail = f"/polywave has {count(len(stale), 'stale or missing file')} in {skill.root}."
        yield Check("skill", "warning", f"{detail} Run `{refresh}`.")
    else:
        yield Check("skill", "ok", f"/polywave is installed in {skill.root}.")
    if own := skill.own_files():
        detail = f"Left alone in {skill.root}, and used in place of ours: {some_of(own, 10)}."
        yield Check("skill", "warning", f"{detail} Move away any that should not be.")


def _state(here: Surroundings, store: Store) -> Iterator[Check]:
    try:
        until = store.waivers.paused_until(here.project.id)
    except SeawallError as error:
        yield Check("state", "warning", f"{error} Pauses and exceptions will not work.")
    else:
        trouble = " ".join(store.database.take_trouble())
        yield Check("state", "warning" if trouble else "ok", trouble or here.dirs.state)
        if until:
            left = count(round((until - time.time()) / 60), "minute")
            yield Check("pause", "failed", f"Paused for {left} more. End it: `seawall pause off`.")
    pids = ", ".join(map(str, running_residents(here.dirs)))
    yield Check("resident", "ok", f"Running, process {pids}." if pids else "Not running.")


def _last_call(here: Surroundings, store: Store) -> Check:
    for entry in islice(store.journal.newest_first(), _ENTRIES_SEARCHED):
        if entry.project == here.project.id:
            return Check("last call", "ok", f"{entry.event} at {entry.time}.")
    name = os.path.basename(here.project.root)
    return Check("last call", "warning", f"The journal has no call from a session in {name} yet.")
