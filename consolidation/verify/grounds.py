"""Check the findings that need no witness, such as that a claim's own end date has passed."""

from contextlib import suppress
from datetime import datetime

from dateutil import parser

from consolidation.memory.notes import Note
from consolidation.text.dates import DAY_AND_MONTH, dates_in
from consolidation.text.markers import PAST_TENSE, UNTIL
from consolidation.text.tokens import topic_terms
from consolidation.verify.authority import is_users_rule
from consolidation.verify.evidence import VerifiedEvidence
from consolidation.verify.findings import ClaimDate, Finding, Ground
from consolidation.verify.refusals import Refused


def require_ground(finding: Finding, note: Note, verified: VerifiedEvidence) -> None:
    """Raise `Refused` unless a flag has something to show for the ground that it gives."""
    topic = topic_terms(note.searchable)
    match finding.ground:
        case Ground.UNATTESTED:
            if not topic & topic_terms(" ".join(item.quote for item in verified.evidence)):
                raise Refused("it does not show where the rule came from")
        case Ground.CLASH:
            others = [other for other in finding.related if other.id != note.id]
            if not any(topic & topic_terms(other.searchable) for other in others):
                raise Refused("it names no other note on the same subject")
        case Ground.PASSING:
            if note.pinned or is_users_rule(finding.claim.text, note):
                raise Refused("a rule or a pinned note is not passing state")
        case Ground.EXPIRED:
            if not any(find(note.text) for find in (UNTIL.search, DAY_AND_MONTH.search, dates_in)):
                raise Refused("the note states no end date")


def has_expired(claim: str, dated: ClaimDate, now: datetime | None) -> bool:
    """Whether the end date that a claim states has passed.

    A day without a year is the first such day after the claim was made.
    """
    if not now or PAST_TENSE.search(claim) or not (end := UNTIL.search(claim)):
        return False
    if dates_in(claim[: end.start()]):  # A period that has its start too is history.
        return False
    days = dates_in(claim[end.start() :])
    if not days and dated.firm and (named := DAY_AND_MONTH.search(end[1])):
        with suppress(ValueError, OverflowError):
            day = parser.parse(named[0], default=dated.time)
            days = [day if day >= dated.time else day.replace(year=day.year + 1)]
    return bool(days) and max(days).date() < now.date()
