"""The error that a person can act on."""


class SeawallError(Exception):
    """A failure whose message names the cause. It is shown without a traceback."""
