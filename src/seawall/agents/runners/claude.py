"""One `claude -p` for each agent, with our hooks whether or not they are installed."""

import shlex
from collections import Counter
from collections.abc import Sequence
from functools import partial

from seawall.agents.runners.clients import (
    READING_GIT,
    UNATTENDED,
    WRITING_GIT,
    definition_for,
    find_client,
    is_stuck,
    prefixes_for,
    require_guards,
)
from seawall.agents.runners.environment import environment_of
from seawall.agents.runners.runner import Assignment, Ending, Result, Watch
from seawall.hosts.claude import permissions
from seawall.hosts.claude.headless import PROGRAM, Launch, Persona, Stream, reply_through_client
from seawall.hosts.claude.host import ClaudeCode
from seawall.install.hook_command import hook_command
from seawall.system.following import follow
from seawall.waves import prompts
from seawall.waves.site import Site

_ENDINGS = {
    "max_turns": Ending.OUT_OF_TURNS,
    "budget_exhausted": Ending.OUT_OF_MONEY,
    "api_error": Ending.UNAVAILABLE,
}


class ClaudeRunner:
    knows_protocol = True

    def __init__(self, site: Site, allowed: Sequence[str], permission_mode: str | None) -> None:
        self._site = site
        self._allowed = allowed
        self._permission_mode = permission_mode or "acceptEdits"
        self._host = ClaudeCode()
        self._hook = hook_command(self._host)
        self._program = PROGRAM
        self._prices: dict[str, float] = {}

    def check(self) -> None:
        site, host = self._site, self._host
        self._program = program = find_client(host, site)
        ask = partial(reply_through_client, program, self._hook, cwd=site.root, env=site.env)
        require_guards(host, site, ask)

    def describe(self, commands: Sequence[str]) -> list[str]:
        rules = [rule for command in commands for rule in permissions.rules_for_script(command)]
        return [
            f"Each is {self._program}, in the mode {self._permission_mode}.",
            f"Seawall's hooks watch it, with the preset {self._site.settings.preset}.",
            "Beside your own allow rules, it may edit in its worktree, and run:",
            *(f"  git {', '.join(group)}" for group in (READING_GIT, WRITING_GIT)),
            "  polywave-tools",
            *(f"  {rule}" for rule in dict.fromkeys([*rules, *self._allowed])),
            "--allow-tool RULE and --permission-mode widen this.",
        ]

    def run(self, assignment: Assignment, watch: Watch) -> Result:
        persona, brief = None, [assignment.brief]
        if assignment.role:
            role = definition_for(assignment.role)
            persona = Persona(role.name, role.description, role.prompt + UNATTENDED, role.tools)
            brief += prompts.references_for(role.name, assignment.brief)
        else:
            brief.append(UNATTENDED.lstrip())
        launch = Launch(
            persona=persona,
            allowed=self._rules_for(assignment),
            permission_mode=self._permission_mode,
            model=assignment.model,
            turns=self._site.settings.waves.agent_turns,
            budget=watch.dollars_left,
        )
        stream = Stream(self._prices)

        def hear(line: bytes) -> None:
            for action in stream.read(line):
                watch.did(action.replace(f"{assignment.directory}/", ""))
            watch.has_cost(stream.cost, is_estimate=stream.is_cost_estimated)

        status = follow(
            launch.argv(self._program, self._hook),
            cwd=assignment.directory,
            env=environment_of(self._site, assignment),
            stdin="\n\n".join(brief).encode(errors="replace"),
            on_line=hear,
            should_stop=lambda: watch.should_stop() or is_stuck(stream.denied),
        )
        return _result_of(stream, status, launch)

    def _rules_for(self, assignment: Assignment) -> list[str]:
        scratch = assignment.variables.get("TMPDIR")
        return [
            "Grep",
            "Glob",
            *([permissions.reading(assignment.manifest)] if assignment.manifest else ()),
            *([permissions.editing_within(scratch)] if scratch else ()),
            *map(permissions.starting_with, prefixes_for(assignment)),
            *(rule for each in assignment.commands for rule in permissions.rules_for_script(each)),
            *self._allowed,
        ]


def _result_of(stream: Stream, status: int | None, launch: Launch) -> Result:
    remedy = ""
    if stream.denied:
        # What is allowed and still denied was in a form that no narrow rule can match.
        rules = (r for r, _ in Counter(stream.denied).most_common(3))
        allowed = set(launch.allowed)
        wanted = dict.fromkeys("Bash" if allowed >= set(r.split(",")) else r for r in rules)
        flags = " ".join(f"--allow-tool {shlex.quote(rule)}" for rule in wanted)
        remedy = f"To allow what it was denied, add {flags}"
    if is_stuck(stream.denied):
        return Result(Ending.DENIED, "It was denied permission again and again.", remedy)
    if status is None:
        return Result(Ending.STOPPED, remedy=remedy)
    if stream.reason == "completed" and not stream.is_error:
        return Result(Ending.FINISHED, stream.last_words, remedy)
    ending = _ENDINGS.get(stream.reason, Ending.FAILED)
    if ending is Ending.OUT_OF_TURNS:
        remedy = remedy or "Raise `agent_turns` under [waves], or make the task smaller."
    cause = stream.reason.replace("_", " ") or f"exit status {status}"
    return Result(ending, f"The client ended with {cause}. {stream.last_words}".strip(), remedy)
