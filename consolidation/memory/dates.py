"""Dates as people write them in front matter, file names and headings."""

import re
from datetime import UTC, datetime

from consolidation.transcripts.times import spelled_time

MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|(?:nov|dec)(?:ember)?)\.?"
)
_DATE = re.compile(
    rf"(?<!\d)\d{{4}}([-/._])\d\d?\1\d\d?(?!\d)"
    rf"|\b\d\d?(?:st|nd|rd|th)?[ -]{MONTH},?[ -]\d{{4}}\b"
    rf"|\b{MONTH} \d\d?(?:st|nd|rd|th)?,? \d{{4}}\b",
    re.IGNORECASE,
)


def parse_time(value: str) -> datetime | None:
    """A time in UTC, or None if it is not one, or is incomplete or ambiguous."""
    if re.fullmatch(r"\d{10}(\d{3}|\.\d+)?", value):
        return datetime.fromtimestamp(int(value[:10]), UTC)
    try:
        time = spelled_time(value)
    except ValueError:
        return None
    return time.astimezone(UTC) if 1970 < time.year < 3000 else None


def dates_in(text: str) -> list[datetime]:
    """Each full date that a text spells out."""
    found = (parse_time(date[0].replace("_", "-")) for date in _DATE.finditer(text))
    return [time for time in found if time]
