"""The error that a person can act on."""


class SeawallError(Exception):
    """A failure whose message names the cause. It is shown without a traceback."""


def cause_of(error: Exception) -> str:
    """In one line, with the file's name if the system refused one."""
    if isinstance(error, OSError):
        return ": ".join(filter(None, (error.filename, error.strerror))) or str(error)
    return str(error)


def reason_of(error: Exception) -> str:
    """For the middle of a sentence that has named the file already."""
    return (getattr(error, "strerror", "") or str(error)).lower()
