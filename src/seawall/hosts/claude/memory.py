"""Claude Code's own memory, and its agents' use of context."""

from seawall.hosts.claude import usage


class ClaudeMemory:
    index_name = "MEMORY.md"
    instructions_name = "CLAUDE.md"

    context_used = staticmethod(usage.context_used)
