"""What Claude Code gives its agents to work with."""


class ClaudeEquipment:
    pass
