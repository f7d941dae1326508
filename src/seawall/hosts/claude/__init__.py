"""Claude Code: its payloads, its replies and its settings."""
