"""Read from a change's quotes the day on which it happened, where they say so."""

import calendar
import re
from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime, time, timedelta

from consolidation.changes.model import Evidence
from consolidation.text.words import FRAMING, NEGATIONS, sentences, terms, words
from consolidation.transcripts.events import WITNESSES
from consolidation.verify.times import dates, days_meant

_DAY = "\0"
"""Stands for the date in a sentence."""
_CHANGED = re.compile(
    r"\b(?:changed|moved|switched|renamed|replaced|migrated|upgraded|downgraded|updated|raised"
    r"|lowered|increased|decreased|reduced|dropped|removed|retired|became|left|joined|started|began"
    r"|stopped|ended|closed|opened|cancell?ed|quit|happened|took (?:over|effect|place)"
    r"|went (?:up|down|live)|shut down)\b",
    re.IGNORECASE,
)
_SINCE = re.compile(rf"\b(?:since|as of|as from|effective(?: from)?) (?:the )?{_DAY}", re.I)
_FROM = re.compile(
    rf"\b(?:from|starting|beginning)(?: on| from)? (?:the )?{_DAY}"
    r"(?! ?(?:to|until|till|through|-|–))",
    re.IGNORECASE,
)
_ON = re.compile(rf"\bon (?:\w+day,? )?(?:the )?{_DAY}", re.IGNORECASE)
_WEEKDAYS = [name.lower() for name in calendar.day_name]
_RELATIVE = re.compile(
    rf"(?<!before )\byesterday\b(?!['’])|\b(?P<count>\d\d?) days ago\b"
    rf"|\b(?:last|on|(?<=since )) ?(?P<weekday>{'|'.join(_WEEKDAYS)})\b(?!,? (?:the )?\d|['’])",
    re.IGNORECASE,
)
_BREAK = re.compile(r"(?<!day),\s|;\s|\s[-–—]+\s|—|\s(?:and|but|so|because|after|before|when)\s")
_FILLER = FRAMING | terms("since effective starting beginning back actually already way")
_OLDEST = timedelta(days=300)
"""A day without a year that would lie further back is more likely a slip, or still to come."""


def changed_on(evidence: Iterable[Evidence], old: str, new: str) -> datetime | None:
    """When `old` gave way to `new`. None if the quotes name no such day, or several.

    A date that is itself the claim's value, or that dates something else, does not count.
    """
    found = {
        day: item.time
        for item in evidence
        if item.source in WITNESSES
        for start, end in sentences(item.quote)
        for day in _days(" ".join(item.quote[start:end].split()), item.time.date(), old, new)
    }
    if len(found) != 1:
        return None
    ((day, said),) = found.items()
    return said if day == said.date() else datetime.combine(day, time.min, UTC)


def _days(sentence: str, said: date, old: str, new: str) -> Iterator[date]:
    in_old = {day for written in dates(old) for day in days_meant(written, said)}
    in_new = {day for written in dates(new) for day in days_meant(written, said)}
    starts_new = {
        day
        for written in dates(new)
        if _SINCE.search(clause := _clause(new, written)) or _is_done_on(clause, new)
        for day in days_meant(written, said)
    }
    for match, meant in _mentions(sentence, said):
        clause, is_relative = _clause(sentence, match), match.re is _RELATIVE
        is_value = not (in_old | (in_new - starts_new)).isdisjoint(meant)
        if is_value or not _is_about(clause, f"{old} {new}"):
            continue
        past = [day for day in meant if day <= said and (not meant[1:] or said - day <= _OLDEST)]
        if _is_done_on(clause, f"{old} {new}") or (is_relative and _CHANGED.search(clause)):
            yield from past[-1:]
        elif start := _SINCE.search(clause) or _FROM.search(clause):
            nearest = sorted(meant, key=lambda day: abs(day - said))
            yield from past[-1:] if start[0].lower().startswith("since") else nearest[:1]


def _mentions(sentence: str, said: date) -> Iterator[tuple[re.Match[str], list[date]]]:
    """Each date, with the days that it can mean, oldest first."""
    for written in dates(sentence):
        yield written, days_meant(written, said)
    for match in _RELATIVE.finditer(sentence):
        back = int(match["count"] or 1)
        if weekday := match["weekday"]:
            back = (said.weekday() - _WEEKDAYS.index(weekday.lower())) % 7 or 7
        is_schedule = match[0].lower().startswith("on") and not re.search(
            rf"(?:{_CHANGED.pattern}) $", sentence[: match.start()], re.IGNORECASE
        )  # "It moved on Monday", but not "we moved to deploying on Monday".
        if not is_schedule:
            yield match, [said - timedelta(back)]


def _clause(sentence: str, match: re.Match[str]) -> str:
    """The clause with the date. One that opens a sentence by itself belongs to the next."""
    clauses = _BREAK.split(f"{sentence[: match.start()]}{_DAY}{sentence[match.end() :]}")
    number = next(number for number, clause in enumerate(clauses) if _DAY in clause)
    is_bare = not terms(clauses[number]) - _FILLER
    return " ".join(clauses[number : number + 1 + is_bare])


def _is_done_on(clause: str, claims: str) -> bool:
    """Whether "on" dates the change, and not something beside it: "moved for the demo on"."""
    if not (on := _ON.search(clause)) or not _CHANGED.search(clause):
        return False
    last = words(_CHANGED.split(clause[: on.start()])[-1])[-1:]
    return terms(" ".join(last)) <= terms(claims) | _FILLER


def _is_about(clause: str, claims: str) -> bool:
    """Whether it shares a word with the claims, or has no subject of its own: "it changed"."""
    own = terms(_CHANGED.sub("", clause)) - _FILLER - set(_WEEKDAYS)
    return NEGATIONS.isdisjoint(own) and (not own or not own.isdisjoint(terms(claims)))
