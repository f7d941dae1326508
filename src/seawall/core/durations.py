"""Spans of time, as people write and read them."""

import re

_SECONDS = {"w": 7 * 86_400, "d": 86_400, "h": 3600, "m": 60, "s": 1}


def seconds_in(text: str, units: str = "wdhms") -> int | None:
    """The length of a span such as `1h30m`; None if the text is not one in these units."""
    if not re.fullmatch(rf"([0-9]{{1,6}}[{units}])+", text):
        return None
    return sum(int(number) * _SECONDS[unit] for number, unit in re.findall(r"(\d+)(\w)", text))


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(max(0.0, seconds)), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60} min"
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"
