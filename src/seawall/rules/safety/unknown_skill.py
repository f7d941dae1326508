from collections.abc import Iterator
from typing import Annotated

from seawall.api import Context, Finding, Mode, Preset, Rule, Tool, advice, described, objection
from seawall.core.events import PreToolUse
from seawall.core.text import quote


class UnknownSkill(Rule):
    """Stops calls to skills that are not installed, and points out repeated calls.

    It knows the user's and the project's skills and commands, those of installed plugins, and
    the host's own. `SKILL_GUARD_ALLOWLIST`, a list with commas, adds to `allow`. A plugin that
    is loaded with `--plugin-dir` cannot be seen, so list its skills there.

    Why: a made-up skill wastes a turn, and a repeated one fills the context with the same text.

    Example: the Skill tool with `deploy`, where no such skill exists.

    Instead: use a skill that the host lists, or do the work directly.
    """

    id = "unknown-skill"
    events = (PreToolUse,)
    tools = (Tool.SKILL,)
    mode = Mode.OFF
    needs_past_files = True
    presets = {Preset.STRICT: {"mode": Mode.ENFORCE}}

    allow: Annotated[tuple[str, ...], described("More skills that count as known.")] = ()

    def check(self, ctx: Context[PreToolUse]) -> Iterator[Finding]:
        skill = ctx.tool.target
        listed = (name.strip() for name in ctx.env.get("SKILL_GUARD_ALLOWLIST", "").split(","))
        if not skill:
            return
        if skill not in (*self.allow, *listed) and not ctx.host.has_skill(
            skill, ctx.project, ctx.env
        ):
            yield objection(
                f"There is no skill named {quote(skill)}.",
                "Use one that the host lists, or do the work directly.",
            )
        elif not ctx.agent_state(self.id).is_first(skill):
            yield advice(
                f"The skill {quote(skill)} was already called in this session.",
                "Its text may still be in your context.",
            )
