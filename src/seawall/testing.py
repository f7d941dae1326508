"""For the tests of your own rules."""

from seawall.own.trial import Result, Trial

__all__ = ["Result", "Trial"]
