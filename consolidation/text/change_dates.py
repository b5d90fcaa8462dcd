"""Read from a quote the day on which a change happened, where it says so."""

import re
from collections.abc import Iterator
from datetime import date, timedelta

from consolidation.text.dates import days_meant, written_dates
from consolidation.text.sentences import split_sentences
from consolidation.text.tokens import GENERIC_TERMS, terms, words
from consolidation.text.wordlists import NEGATIONS, WEEKDAYS

_DAY = "\0"
"""This stands for the date in a clause."""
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
_RELATIVE = re.compile(
    rf"(?<!before )\byesterday\b(?!['’])|\b(?P<count>\d\d?) days ago\b"
    rf"|\b(?:last|on|(?<=since )) ?(?P<weekday>{'|'.join(WEEKDAYS)})\b(?!,? (?:the )?\d|['’])",
    re.IGNORECASE,
)
_BREAK = re.compile(r"(?<!day),\s|;\s|\s[-–—]+\s|—|\s(?:and|but|so|because|after|before|when)\s")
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
    """Whether a clause shares a word with the claims, or has no subject, like "it changed"."""
    own = terms(_CHANGED.sub("", clause)) - _FILLER - set(WEEKDAYS)
    return NEGATIONS.isdisjoint(own) and (not own or not own.isdisjoint(terms(claims)))
