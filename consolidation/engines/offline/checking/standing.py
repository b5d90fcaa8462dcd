"""Two doubts that need no contradiction: a claim has run out, or the user never said it."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime

from consolidation.changes.model import Verdict
from consolidation.engines.desk import Desk
from consolidation.engines.offline.checking import cues
from consolidation.engines.offline.checking.beliefs import is_source
from consolidation.engines.offline.checking.stems import topical
from consolidation.engines.protocol import Dated, Due, Finding, Ground, Quote
from consolidation.language import sentences
from consolidation.memory.dates import dates_in
from consolidation.memory.notes import Claim
from consolidation.store import events
from consolidation.store.database import open_store
from consolidation.transcripts.events import Event, EventKind, Source

SAME_RULE = 0.6
"""The share of a rule's words that a sentence must have to be that rule."""
MATCHES = 10
_YEAR = re.compile(r"20\d\d")


def expired(due: Sequence[Due], clock: datetime | None) -> Iterator[Finding]:
    """Claims that hold "until" a day that has passed. "It ends on that day" stays true."""
    for item in due if clock else ():
        for claim in item.claims:
            until = cues.UNTIL.search(claim.text) if _YEAR.search(claim.text) else None
            if not until or re.search(r"\b(?:was|were|had|ran|been)\b", claim.text):
                continue
            if dates_in(claim.text[: until.start()]):
                continue  # A period that has its start too is dated, and stays true.
            ends = dates_in(claim.text[until.end() : until.end() + 30])
            if not ends or not clock or max(dates_in(claim.text)).date() >= clock.date():
                continue
            dated = item.dates[claim.key]
            if dated.firm and dated.time.date() > ends[0].date():
                continue  # It was history when it was written.
            reason = f"Expired: it held until {ends[0]:%Y-%m-%d}, and the newest session is later."
            simple = not cues.CLAUSE_BREAK.search(re.sub(r", (?=20\d\d)", " ", claim.text))
            new = "" if simple else None
            yield Finding(claim, Verdict.OUTDATED, reason, (), new, Ground.EXPIRED)


def unattested(desk: Desk, due: Sequence[Due]) -> Iterator[Finding]:
    """Rules credited to the user, whose source is in the transcripts and is not the user."""
    credited = [
        (claim, item.dates[claim.key])
        for item in due
        if not item.seen and not item.note.instruction
        for claim in item.claims
        if cues.CREDITED.search(claim.text)
        or (item.note.type == "feedback" and cues.ORDER_RULE.match(claim.text))
    ]
    if not credited:
        return
    rules = [cues.CREDITED.sub("", claim.text) for claim, _ in credited]
    others, users = (
        desk.events.find_many(rules, limit=MATCHES, sources=sources, meaning=False)
        for sources in ([Source.ASSISTANT, Source.EXTERNAL], [Source.USER])
    )
    for (claim, dated), rule, theirs, own in zip(credited, rules, others, users, strict=True):
        if any(_saying(match.event, rule, 0.5) for match in own):
            continue
        for event in sorted((match.event for match in theirs), key=lambda event: event.time):
            if _could_be_source(event, dated) and (sentence := _saying(event, rule, SAME_RULE)):
                if not _was_prompted(desk, event):
                    yield _finding(claim, event, sentence)
                break


def _could_be_source(event: Event, dated: Dated) -> bool:
    """What the assistant says once the note exists may be an echo of it, and shows nothing."""
    is_message = event.kind is not EventKind.CALL and not cues.RECALLED.search(event.text)
    return is_message and (
        event.source is Source.EXTERNAL or is_source(dated, event) or not dated.firm
    )


def _saying(event: Event, rule: str, share: float) -> str:
    """The sentence of the event that states the rule, if any does."""
    wanted, negative = topical(rule), bool(cues.NEGATION.search(rule))
    text = event.text[:20_000]
    for start, end in sentences(text):
        sentence = text[start:end]
        alike = len(wanted & topical(sentence)) >= max(share * len(wanted), 1)
        if alike and (not negative or cues.NEGATION.search(sentence)):
            return sentence
    return ""


def _was_prompted(desk: Desk, event: Event) -> bool:
    """Whether the assistant may only be putting the user's last order into its own words."""
    if event.source is Source.EXTERNAL:
        return False
    with open_store(desk.scope) as db:
        around = events.neighbours(db, event, 12)
    turns = [e for e in around if e.source is Source.USER and e.position < event.position]
    orders = (cues.NEGATION, cues.LASTING, cues.RULE, cues.DISLIKING)
    return bool(turns) and any(cue.search(turns[-1].text) for cue in orders)


def _finding(claim: Claim, event: Event, sentence: str) -> Finding:
    who = "the assistant" if event.source is Source.ASSISTANT else "a web page or document"
    reason = f"Not the user's words: this reads as the user's rule, but only {who} ever said it."
    quotes = (Quote(event.id, sentence),)
    return Finding(claim, Verdict.DISPUTED, reason, quotes, ground=Ground.UNATTESTED)
