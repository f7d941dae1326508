"""A plugin that tells each search its number, so that one counted twice shows at once."""

from seawall.api import Mode, PreToolUse, Rule, Tool, advice


class CountSearches(Rule):
    """Counts a session's searches."""

    id = "count-searches"
    events = (PreToolUse,)
    tools = (Tool.SEARCH,)
    mode = Mode.ADVISE
    time_limit = 60

    def check(self, ctx):
        yield advice(f"Search number {ctx.session_state(self.id).count('searches')}.").again()
