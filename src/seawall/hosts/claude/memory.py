"""Claude Code's own memory, and its agents' use of context."""


class ClaudeMemory:
    pass
