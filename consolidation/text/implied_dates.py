"""Work out the days and times that a text means, given the day on which it was said.

`TimeMentions` tells whether a text vouches for a date, and `days_of_change` when a fact changed.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property

from dateutil.relativedelta import relativedelta

from consolidation.text.dates import (
    DAY,
    MONTH,
    NOON,
    NTH,
    OPTIONAL_YEAR,
    ORDINAL,
    WRITTEN_DATES,
    YEAR,
    clock_times,
    date_parts,
    days_meant,
    in_years,
    minutes_meant,
    month_number,
    written_dates,
)
from consolidation.text.sentences import DATE_BREAK, split_sentences
from consolidation.text.tokens import GENERIC_TERMS, terms, words
from consolidation.text.values import in_digits
from consolidation.text.wordlists import NEGATIONS, WEEKDAYS

_WEEKDAYS = [rf"\b{day}\b" for day in (
    "mon(?:days?)?", "tue(?:s|sdays?)?", "wed(?:s|nesdays?)?", "thu(?:rs?|rsdays?)?",
    "fri(?:days?)?", "(?:sat(?:urdays?)?|weekend)", "(?:sun(?:days?)?|weekend)",
)]  # fmt: skip
_RANGE = r" ?(?:[-–]|to|and|or|until|through) ?(?:the )?"
_INFORMAL_DATES = [
    re.compile(pattern)
    for pattern in (
        rf"(?P<year>{YEAR})[/.年_]?(?P<month>\d\d?)[/.月_]?(?P<day>\d\d?)(?!\d)",
        rf"(?<![\d/.-]){DAY}[/.-](?P<month>\d\d?)(?:[/.-](?P<year>\d{{4}}|\d\d))?(?!\d)",
        r"(?<![\d/.年-])(?P<month>\d\d?)[/月-](?P<day>\d\d?)(?:[/-](?P<year>\d{4}|\d\d))?(?!\d)",
        rf"{DAY}(?={_RANGE}{NTH} (?:of )?(?P<month>{MONTH}){OPTIONAL_YEAR})",
        rf"\b(?P<month>{MONTH}) {NTH}{_RANGE}{DAY}\b{OPTIONAL_YEAR}",
        rf"\b(?P<month>{MONTH}) +{DAY} \d\d:\d\d:\d\d (?:[a-z]+ )?(?P<year>{YEAR})",
    )
]
"""Such as `4/2`, `3-5 May` or what `date` prints. One that is ambiguous has both meanings."""
_LONE_DAY = re.compile(rf"\b(\d\d?)(?:{ORDINAL}\b|er\b|\. \w| de |日)|\b(?:the|on|le|el) (\d\d?)\b")
_SPAN = re.compile(
    r"\b(?:(\d{1,3})[ -]?(?:more |further |extra )?|(?:an?|another|next|last|previous) )"
    r"(day|week|fortnight|month|quarter|year)s?\b"
)
_UNITS = {
    "day": relativedelta(days=1),
    "week": relativedelta(days=7),
    "fortnight": relativedelta(days=14),
    "month": relativedelta(months=1),
    "quarter": relativedelta(months=3),
    "year": relativedelta(years=1),
}
_NEARBY = {
    r"\btomorrow\b": 1,
    r"\byesterday\b|\blast night\b": -1,
    r"\bafter tomorrow\b": 2,
    r"\bbefore yesterday\b": -2,
}
_START_OR_END = re.compile(
    r"\b(end|start|beginning|from|starting)(?: of)? (?:the |this )?(next |last )?"
    rf"(month|quarter|year|{MONTH})(?![a-z])"
)
_LONE_HOUR = re.compile(
    r"\b(?:at|to|by|from|until|till|around|before|after|between) (\d\d?)\b(?![:.]\d)"
    r"|\b(\d\d?)(?: o'clock|ish\b| ?[-–] ?[\d…])"
)


@dataclass
class TimeMentions:
    """The days and times of day in a lower-case text, which was said on the days `spoken`."""

    text: str
    spoken: Collection[date]

    def has_date(self, written: re.Match[str]) -> bool:
        """Whether the text vouches for one of the `written_dates` of another text."""
        year, month, day = date_parts(written)
        if not year and any(named[1:] == (month, day) for named in self._named):
            return True
        years = {known.year + step for known in self._known for step in (-1, 0, 1)} or {2000}
        return any(map(self._implies, in_years([year] if year else years, month, day)))

    def has_time(self, written: re.Match[str]) -> bool | None:
        """Whether the text vouches for one of the `clock_times` of another text.

        It is None if the text names no such time, and the digits may be a duration or a ratio.
        """
        wanted = minutes_meant(written)
        said = {minute for clock in clock_times(self._text) for minute in minutes_meant(clock)}
        said |= {0} if "midnight" in self._text else set()
        said |= {NOON} if re.search(r"\b(?:noon|midday)\b", self._text) else set()
        if wanted & said:
            return True
        rest = _without(self._text, [*clock_times(self._text), *self._written])
        hours = {int(one or other) % 12 for one, other in _LONE_HOUR.findall(rest)}
        digits = set(map(int, re.findall(r"(?<!\d)\d\d?(?!\d)", rest)))
        hour, minute = divmod(min(wanted), 60)
        has_minute = minute in {0, *digits}
        if has_minute and hour % 12 in hours:
            return True
        if wanted & {(time + NOON) % (2 * NOON) for time in said}:
            return False  # The text has that time in the other half of the day.
        if has_minute and hour > 12 and hour in digits:
            return True
        return False if written["half"] and int(written["hour"]) not in digits else None

    def _implies(self, day: date) -> bool:
        """Whether the text names the day, counts to it, or names its weekday or its parts."""
        if day in self._known or day in self._shifted or day in self._starts_and_ends:
            return True
        away = min((abs((day - spoken).days) for spoken in self.spoken), default=9999)
        if re.search(_WEEKDAYS[day.weekday()], self._text) and (
            away <= 14 or any(abs((day - other).days) < 7 for other in self._shifted)
        ):
            return True
        rest = _without(self._text, self._written)
        has_day = day.day in {int(one or other) for one, other in _LONE_DAY.findall(rest)}
        has_month = day.month in map(month_number, re.findall(rf"\b{MONTH}(?![a-z])", rest))
        has_year = bool(re.search(rf"\b{day.year}\b", rest))
        if has_day and away <= (62 if "month" in rest else 31):
            return True
        # The parts of one date may each be replaced by a part that is said by itself.
        for year, month, number in [*self._named, (0, 0, 0)]:
            in_year = has_year or year == day.year or (not year and away <= 366)
            if in_year and (has_month or month == day.month) and (has_day or number == day.day):
                return True
        return False

    @cached_property
    def _text(self) -> str:
        return in_digits(self.text.replace("’", "'"))

    @cached_property
    def _written(self) -> list[re.Match[str]]:
        return [match for pattern in WRITTEN_DATES for match in pattern.finditer(self._text)]

    @cached_property
    def _named(self) -> set[tuple[int, int, int]]:
        """The year, month and day of each date in the text."""
        others = (match for pattern in _INFORMAL_DATES for match in pattern.finditer(self._text))
        return set(map(date_parts, (*self._written, *others)))

    @cached_property
    def _known(self) -> set[date]:
        """The days on which it was said, and those that it names."""
        known = set(self.spoken)
        for year, month, day in self._named:
            known.update(in_years([year] if year else {d.year for d in self.spoken}, month, day))
        return known

    @cached_property
    def _shifted(self) -> set[date]:
        """The days meant by "tomorrow", "in 3 weeks", or "another year" after a named day."""
        spans = {_UNITS[unit] * int(count or 1) for count, unit in _SPAN.findall(self._text)}
        steps = [days for cue, days in _NEARBY.items() if re.search(cue, self._text)]
        return {
            *(day + span * sign for day in self._known for span in spans for sign in (1, -1)),
            *(day + timedelta(step) for day in self.spoken for step in steps),
        }

    @cached_property
    def _starts_and_ends(self) -> set[date]:
        """The days meant by words such as "the end of next month"."""
        found: set[date] = set()
        for edge, which, period in _START_OR_END.findall(self._text):
            length = {"quarter": 3, "year": 12}.get(period, 1)
            for day in self.spoken:
                if period in _UNITS:
                    first = date(day.year, day.month - (day.month - 1) % length, 1)
                    starts = [first + _UNITS[period] * {"next ": 1, "last ": -1, "": 0}[which]]
                else:
                    starts = [date(day.year + step, month_number(period), 1) for step in (0, 1)]
                shift = relativedelta(months=length, days=-1) if edge == "end" else relativedelta()
                found.update(start + shift for start in starts)
        return found


def _without(text: str, matches: Collection[re.Match[str]]) -> str:
    """Return the text with an ellipsis in place of each match."""
    pieces, done = [], 0
    for start, end in sorted(match.span() for match in matches):
        pieces.append(text[done:start])
        done = max(done, end)
    return "…".join([*pieces, text[done:]])


# The day of a change

_DATE = "\0"
"""This stands for the date in a clause."""
_CHANGED = re.compile(
    r"\b(?:changed|moved|switched|renamed|replaced|migrated|upgraded|downgraded|updated|raised"
    r"|lowered|increased|decreased|reduced|dropped|removed|retired|became|left|joined|started|began"
    r"|stopped|ended|closed|opened|cancell?ed|quit|happened|took (?:over|effect|place)"
    r"|went (?:up|down|live)|shut down)\b",
    re.IGNORECASE,
)
_SINCE = re.compile(rf"\b(?:since|as of|as from|effective(?: from)?) (?:the )?{_DATE}", re.I)
_FROM = re.compile(
    rf"\b(?:from|starting|beginning)(?: on| from)? (?:the )?{_DATE}"
    r"(?! ?(?:to|until|till|through|-|–))",
    re.IGNORECASE,
)
_ON = re.compile(rf"\bon (?:\w+day,? )?(?:the )?{_DATE}", re.IGNORECASE)
_RELATIVE = re.compile(
    rf"(?<!before )\byesterday\b(?!['’])|\b(?P<count>\d\d?) days ago\b"
    rf"|\b(?:last|on|(?<=since )) ?(?P<weekday>{'|'.join(WEEKDAYS)})\b(?!,? (?:the )?\d|['’])",
    re.IGNORECASE,
)
_FILLER = GENERIC_TERMS | terms("since effective starting beginning back actually already way")
_OLDEST = timedelta(days=300)
"""A day without a year that would lie further back is more likely a slip, or still to come."""


def days_of_change(quote: str, said: date, old: str, new: str) -> Iterator[date]:
    """Yield each day on which a quote says that the claim `old` gave way to `new`.

    A date that is itself the claim's value, or that dates something else, does not count.
    """
    claims, values = f"{old} {new}", _days_that_are_values(old, new, said)
    for match, meant in (found for s in split_sentences(quote) for found in _mentions(s, said)):
        clause = _clause(match)
        if not values.isdisjoint(meant) or not _is_about(clause, claims):
            continue
        past = [day for day in meant if day <= said and (not meant[1:] or said - day <= _OLDEST)]
        if _is_done_on(clause, claims) or (match.re is _RELATIVE and _CHANGED.search(clause)):
            yield from past[-1:]
        elif start := _SINCE.search(clause) or _FROM.search(clause):
            nearest = sorted(meant, key=lambda day: abs(day - said))
            yield from past[-1:] if start[0].lower().startswith("since") else nearest[:1]


def _days_that_are_values(old: str, new: str, said: date) -> set[date]:
    """Return the days that the two claims name, except where the new one dates its own start."""

    def days(dates: list[re.Match[str]]) -> set[date]:
        return {day for written in dates for day in days_meant(written, said)}

    in_new = written_dates(new)
    starts = [d for d in in_new if _SINCE.search(_clause(d)) or _is_done_on(_clause(d), new)]
    return days(written_dates(old)) | (days(in_new) - days(starts))


def _mentions(sentence: str, said: date) -> Iterator[tuple[re.Match[str], list[date]]]:
    """Yield each date, with the days that it can mean, oldest first."""
    for written in written_dates(sentence):
        yield written, days_meant(written, said)
    for match in _RELATIVE.finditer(sentence):
        back = int(match["count"] or 1)
        if weekday := match["weekday"]:
            back = (said.weekday() - WEEKDAYS.index(weekday.lower())) % 7 or 7
        is_schedule = match[0].lower().startswith("on") and not re.search(
            rf"(?:{_CHANGED.pattern}) $", sentence[: match.start()], re.IGNORECASE
        )  # "It moved on Monday", but not "we moved to deploying on Monday".
        if not is_schedule:
            yield match, [said - timedelta(back)]


def _clause(match: re.Match[str]) -> str:
    """Return the clause with the date. A date that stands by itself belongs to the next clause."""
    sentence = match.string
    clauses = DATE_BREAK.split(f"{sentence[: match.start()]}{_DATE}{sentence[match.end() :]}")
    number = next(number for number, clause in enumerate(clauses) if _DATE in clause)
    is_bare = not terms(clauses[number]) - _FILLER
    return " ".join(clauses[number : number + 1 + is_bare])


def _is_done_on(clause: str, claims: str) -> bool:
    """Whether "on" dates the change, and not something beside it: "moved for the demo on"."""
    if not (on := _ON.search(clause)) or not _CHANGED.search(clause):
        return False
    last = words(_CHANGED.split(clause[: on.start()])[-1])[-1:]
    return terms(" ".join(last)) <= terms(claims) | _FILLER


def _is_about(clause: str, claims: str) -> bool:
    """Whether a clause shares a word with the claims, or has no subject, like "it changed"."""
    own = terms(_CHANGED.sub("", clause)) - _FILLER - set(WEEKDAYS)
    return NEGATIONS.isdisjoint(own) and (not own or not own.isdisjoint(terms(claims)))
