"""What a host gives its agents to work with: tools, models and teammates."""

from typing import Protocol


class Equipment(Protocol):
    pass
