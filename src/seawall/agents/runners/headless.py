"""One `codex exec` or `gemini` for each agent, with our hooks whether or not they are installed."""

import os
import re
import shlex
from collections.abc import Sequence
from functools import partial

from seawall.agents.runners import clients
from seawall.agents.runners.environment import environment_of
from seawall.agents.runners.runner import Assignment, Ending, Result, Watch
from seawall.core.errors import SeawallError
from seawall.fence.bounds import CHECKOUT_VARIABLE
from seawall.git.project import find_project
from seawall.hosts import host_named
from seawall.hosts.codex.headless import CodexHeadless
from seawall.hosts.gemini.headless import GeminiHeadless
from seawall.hosts.headless import Headless, Order, Progress
from seawall.hosts.payload import decode_object
from seawall.hosts.prefixes import prefixes_of
from seawall.install.hook_command import hook_command
from seawall.system.dirs import LOCATING_VARIABLES
from seawall.system.following import follow
from seawall.waves import prompts
from seawall.waves.site import Site

CLIENTS: dict[str, type[Headless]] = {"codex": CodexHeadless, "gemini": GeminiHeadless}

_CLAUDES_MODELS = r"(?i)claude|\b(haiku|sonnet|opus|inherit)\b"  # which plans often name
_OTHER_TOOLS = "Where these instructions name a tool that you do not have, use your own."


class HeadlessRunner:
    knows_protocol = True

    def __init__(self, site: Site, host: str, allowed: Sequence[str], mode: str | None) -> None:
        self._site = site
        self._host = host_named(host)
        self._client = client = CLIENTS[host](hook_command(self._host))
        self._allowed = allowed
        self._mode = mode or client.modes[0]
        self._program = host
        if self._mode not in client.modes:
            raise SeawallError(f"For {host}, --permission-mode is {' or '.join(client.modes)}.")
        if allowed and not client.takes_prefixes:
            raise SeawallError(f"--allow-tool is not for {host}, whose sandbox limits an agent.")

    def check(self) -> None:
        self._program = clients.find_client(self._host, self._site)
        order = self._order(Assignment(None, self._site.root, ""))
        probe = partial(self._client.probe, self._program, order)
        clients.require_guards(self._host, self._site, probe)

    def describe(self, commands: Sequence[str]) -> list[str]:
        prefixes = [prefix for command in commands for prefix in prefixes_of(command)]
        by_prefix = [
            "It trusts the repository's settings. It may edit in its worktree, and run:",
            *(f"  git {', '.join(group)}" for group in (clients.READING_GIT, clients.WRITING_GIT)),
            *(f"  {each}" for each in dict.fromkeys(["polywave-tools", *prefixes, *self._allowed])),
            "--allow-tool PREFIX and --permission-mode widen this.",
        ]
        by_sandbox = [
            "It may run any command. Under workspace-write these can write only to its worktree,",
            "the Git directory, the plan's directory and Seawall's state.",
        ]
        return [
            f"Each is {self._program}, in the mode {self._mode}.",
            f"Seawall's hooks watch it, with the preset {self._site.settings.preset}.",
            *(by_prefix if self._client.takes_prefixes else by_sandbox),
            f"{self._host.title} tells no cost, so no budget holds. Turns and time are capped.",
        ]

    def run(self, assignment: Assignment, watch: Watch) -> Result:
        progress, noise = Progress(), [""]
        turns = self._site.settings.waves.agent_turns

        def hear(line: bytes) -> None:
            known = len(progress.calls)
            try:
                self._client.read(decode_object(line), progress)
            except SeawallError:
                noise[0] = line[:2000].decode(errors="replace").strip() or noise[0]
            for action in progress.calls[known:]:
                watch.did(action.replace(f"{assignment.directory}/", ""))

        def should_stop() -> bool:
            is_spent = len(progress.calls) > turns or clients.is_stuck(progress.denied)
            return is_spent or watch.should_stop()

        order = self._order(assignment)
        with self._client.launch(self._program, order) as (argv, env):
            status = follow(
                argv,
                cwd=assignment.directory,
                env=env,
                stdin=_prompt_for(assignment).encode(errors="replace"),
                on_line=hear,
                should_stop=should_stop,
            )
        return _result_of(progress, status, turns, noise[0], _remedy_for(progress, order))

    def _order(self, assignment: Assignment) -> Order:
        project = find_project(assignment.directory)
        repository = project.repository
        # A worktree's own Git directory stays read-only unless it is named.
        of_git = (repository.common_dir, repository.git_dir) if repository else ()
        wanted = (os.path.dirname(assignment.manifest), assignment.variables.get("TMPDIR", ""))
        planned = (prefix for command in assignment.commands for prefix in prefixes_of(command))
        return Order(
            project=project,
            env=environment_of(self._site, assignment),
            kept=[*assignment.environment, *LOCATING_VARIABLES, CHECKOUT_VARIABLE],
            directories=list(filter(os.path.isdir, wanted)),
            stores=[*dict.fromkeys(of_git), self._site.dirs.state],
            prefixes=[*clients.prefixes_for(assignment), *planned, *self._allowed],
            mode=self._mode,
            model="" if re.search(_CLAUDES_MODELS, assignment.model) else assignment.model,
        )


def _prompt_for(assignment: Assignment) -> str:
    parts = [assignment.brief, clients.UNATTENDED.strip()]
    if assignment.role:
        role = clients.definition_for(assignment.role)
        references = prompts.references_for(role.name, assignment.brief)
        parts = [role.prompt, _OTHER_TOOLS, *parts, *references]
    return "\n\n".join(parts)


def _remedy_for(progress: Progress, order: Order) -> str:
    """What is allowed and still denied was in a form that no prefix matches."""
    denied = dict.fromkeys(prefix for prefixes in progress.denied for prefix in prefixes)
    flags = [f"--allow-tool {shlex.quote(each)}" for each in denied if each not in order.prefixes]
    way = f"add {' '.join(flags)}" if flags else "widen --permission-mode"
    return f"To allow what it was denied, {way}" if progress.denied else ""


def _result_of(
    progress: Progress, status: int | None, turns: int, noise: str, remedy: str
) -> Result:
    if clients.is_stuck(progress.denied):
        return Result(Ending.DENIED, "It was denied permission again and again.", remedy)
    if status == 0 and progress.has_finished:
        return Result(Ending.FINISHED, progress.last_words, remedy)
    if len(progress.calls) > turns:
        remedy = remedy or "Raise `agent_turns` under [waves], or make the task smaller."
        return Result(Ending.OUT_OF_TURNS, f"It made more than {turns} calls.", remedy)
    if status is None:
        return Result(Ending.STOPPED, remedy=remedy)
    if progress.error:
        return Result(
            Ending.UNAVAILABLE, f"The client ended with an error. {progress.error}", remedy
        )
    return Result(Ending.FAILED, f"The client ended with exit status {status}. {noise}", remedy)
