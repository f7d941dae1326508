from collections.abc import Iterator

from seawall.api import Audience, Context, Finding, Mode, Rule, advice
from seawall.core.events import PreToolUse, SessionStart
from seawall.core.text import printable


class McpAutoEnable(Rule):
    """Warns, once a session, that every project's MCP servers are started unasked.

    Why: with `enableAllProjectMcpServers`, the `.mcp.json` of any repository that you clone runs
    programs on your machine.

    Example: `"enableAllProjectMcpServers": true` in the host's settings.

    Instead: remove it, and approve servers by name in `enabledMcpjsonServers`.
    """

    id = "mcp-auto-enable"
    events = (SessionStart, PreToolUse)
    mode = Mode.ADVISE
    needs_past_files = True

    def check(self, ctx: Context[SessionStart | PreToolUse]) -> Iterator[Finding]:
        path = ctx.host.mcp_auto_enabled_in(ctx.project, ctx.env)
        if path and ctx.session_state(self.id).is_first(path):
            message = (
                f"enableAllProjectMcpServers is on in {printable(path)}, so a cloned "
                "repository's .mcp.json can start programs unasked."
            )
            yield advice(message, "Approve servers by name instead.", Audience.USER)
            yield advice(message, "Treat the project's MCP tools with care.")
