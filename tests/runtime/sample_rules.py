"""Rules that exercise the engine. Run as a module, this is a hook that has them all."""

import os
import sys
import time

from seawall.api import Mode, Rule, Tool, advice, objection, question, rewrite
from seawall.core.events import PostToolUse, PreToolUse, Stop, SubagentStop, UserPromptSubmit
from seawall.runtime import registry


def rule(rule_id, check, events=(PreToolUse,), **declared):
    namespace = {"id": rule_id, "events": events, "mode": Mode.ENFORCE, "__doc__": rule_id}
    methods = {"check": lambda self, ctx: check(ctx)}
    return type(Rule)("Sample", (Rule,), namespace | methods | declared)


def appending(rule_id, text, **declared):
    def change(given):
        return given | {"content": given["content"] + text}

    return rule(rule_id, lambda _: [rewrite("Appended.", change)], tools=(Tool.EDIT,), **declared)


def _mask(ctx):
    if "swordfish" in ctx.event.tool_response["stdout"]:
        yield rewrite("Masked.", lambda response: response | {"stdout": "[masked]"})


def _slow(ctx):
    if ctx.tool.command.startswith("slow "):
        open(f"{ctx.project.root}/slow-rule-began", "w").close()
        time.sleep(float(ctx.tool.command.split()[1]))
        yield advice(f"Judged by process {os.getpid()} for {ctx.env.get('CALLER')}.")


OBJECTS = rule("objects", lambda _: [objection("No.", "Do this.")])
ASKS = rule("asks", lambda _: [question("Sure?")], events=(PreToolUse, UserPromptSubmit))
CRASHES = rule("crashes", lambda _: [1 / 0], order=0)
HOLDS = rule("holds", lambda _: [objection("Run the tests.")], events=(Stop, SubagentStop))
MASKS = rule("masks", _mask, events=(PostToolUse,), tools=(Tool.SHELL,))
SLOW = rule("slow", _slow)


def add_to_built_ins(*rules):
    built_in = list(registry.built_in_rules())
    registry.built_in_rules = lambda: [*built_in, *rules]


if __name__ == "__main__":
    if sys.argv[1] == "resident":
        from seawall.runtime import resident
        from seawall.runtime.residents import lock_of_resident
        from seawall.system.dirs import Dirs
        from seawall.system.locks import try_lock

        add_to_built_ins(SLOW)
        dirs = Dirs(dict(os.environ))
        resident.IDLE_SECONDS = float(sys.argv[2])
        resident.main(try_lock(lock_of_resident(dirs)))
    else:
        from seawall.runtime import launcher

        add_to_built_ins(appending("signs", "# signed\n"), MASKS, HOLDS)
        launcher.main([])
