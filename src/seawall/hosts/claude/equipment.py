"""What Claude Code gives its agents to work with."""

from seawall.hosts.claude import outputs


class ClaudeEquipment:
    output_of = staticmethod(outputs.output_of)
    with_output = staticmethod(outputs.with_output)
