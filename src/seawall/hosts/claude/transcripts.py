"""Claude Code's transcripts."""


class ClaudeTranscripts:
    pass
