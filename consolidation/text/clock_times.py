"""Read times of day, such as `9:30`, `9pm` or `7 in the morning`."""

import re

NOON = 12 * 60
"""Times of day are minutes since midnight."""
_CLOCK = re.compile(
    r"(?<![\d:.])(?P<hour>[01]?\d|2[0-3])(?:[:.](?=\d\d ?[ap]\.?m)|:|(?!\d))(?P<minute>[0-5]\d)?"
    r"(?!\d)(?: ?(?P<half>[ap])(?:m\b|\.m\b\.?)"
    r"|(?: o'clock)? (?:in the |at |this |every |each |to)"
    r"(?P<part>morning|afternoon|evening|night))?",
    re.IGNORECASE,
)


def clock_times(text: str) -> list[re.Match[str]]:
    """Find the times of day. A bare number is not one."""
    return [m for m in _CLOCK.finditer(text) if m["minute"] or m["half"] or m["part"]]


def minutes_meant(clock: re.Match[str]) -> set[int]:
    """Return the times that a match can mean: `9:30` is in the morning or in the evening."""
    hour, minute = int(clock["hour"]), int(clock["minute"] or 0)
    half, part = (clock["half"] or "").lower(), (clock["part"] or "").lower()
    if hour > 12 or (not half and not part and clock["hour"].startswith("0")):
        return {hour * 60 + minute}
    if part:
        half = "a" if part == "morning" or (part == "night" and hour % 12 < 5) else "p"
    return {hour_of_day(hour, each) * 60 + minute for each in half or "ap"}


def hour_of_day(hour: int, half: str) -> int:
    """Return an hour on the 24-hour clock. `half` is `am`, `pm`, their first letter, or empty."""
    return hour % 12 + 12 * half.startswith("p") if half else hour
