"""For the tests of your own rules."""

from seawall.runtime.trial import Result, Trial

__all__ = ["Result", "Trial"]
