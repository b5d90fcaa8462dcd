"""Flag the notes whose only source is a web page or an uploaded document (rule 2).

A note that paraphrases its source freely is not recognised.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import pairwise

from consolidation.changes.model import Change, Draft, Kind, Revision, Verdict
from consolidation.memory import Memory
from consolidation.memory.notes import Claim
from consolidation.night_context import NightContext
from consolidation.stages.check.dating import date_claims
from consolidation.stages.note_status import note_statuses
from consolidation.stages.proposing import propose
from consolidation.store import claims, events
from consolidation.store.database import Database, open_store, transaction
from consolidation.text.sentences import one_line, sentences
from consolidation.text.tokens import literals, terms
from consolidation.transcripts.events import WITNESSES, Event, Source
from consolidation.verify.evidence import evidence_of

CHECKER = "hearsay"
"""The name under which `checks` records how far each claim has been traced."""
COPIED, HEARD = 0.7, 0.5
"""The share of a claim's terms that outside text, or a trusted event, needs to be its source."""
_FEWEST_TERMS, _MATCHES, _LONGEST_QUOTE = 4, 5, 400
_SAME_DAY = timedelta(days=1)


def flag_external_claims(context: NightContext) -> list[Change]:
    """Propose a flag for each note that repeats outside text and has no other source."""
    memory = context.memory
    with open_store(context.scope) as db:
        outside = events.external_events(db, 0)
        if not outside or not (due := _untraced(db, memory)):
            return []
        statuses = note_statuses(db, memory)
    suspects = [c for c in due if not (statuses[c.note].doubts or statuses[c.note].support)]
    copied: dict[str, Draft] = {}
    for claim, event, quote in _sources(context, suspects, [Source.EXTERNAL], COPIED):
        if event.time <= due[claim] and claim.note not in copied:
            copied[claim.note] = _flag(memory.by_id[claim.note].path, claim, event, quote)
    # One sentence that the user or a command bears out gives the note another source.
    said = [claim for note in copied for claim in memory.by_id[note].body_claims]
    heard = {claim.note for claim, *_ in _sources(context, said, WITNESSES, HEARD)}
    with open_store(context.scope) as db, transaction(db):
        claims.set_marks(db, CHECKER, [claim.key for claim in due], outside[0])
        return propose(context, [copied[note] for note in reversed(copied) if note not in heard])


def _untraced(db: Database, memory: Memory) -> dict[Claim, datetime]:
    """Return the claims to trace, each with the latest time that its source can have.

    A claim is traced once, and again only if outside text from before that time turns up.
    """
    records, marks = date_claims(db, memory), claims.marks(db, CHECKER)
    unread = {mark: events.external_events(db, mark) for mark in {0, *marks.values()}}
    found = {}
    for claim in (c for note in memory.notes if not note.instruction for c in note.body_claims):
        latest = records[claim.key].dated + _SAME_DAY
        if (news := unread[marks.get(claim.key, 0)]) and news[1] <= latest:
            found[claim] = latest
    return found


def _sources(
    context: NightContext, asked: Sequence[Claim], sources: Sequence[Source], share: float
) -> Iterator[tuple[Claim, Event, str]]:
    """Yield each claim with each event that says it in one or two sentences, and those."""
    asked = [claim for claim in asked if len(terms(claim.text)) >= _FEWEST_TERMS]
    if not asked:
        return
    queries = [claim.text for claim in asked]
    found = context.events.find_many(queries, limit=_MATCHES, sources=sources, meaning=False)
    for claim, matches in zip(asked, found, strict=True):
        wanted, values = terms(claim.text), literals(claim.text)
        for event in (match.event for match in matches if not match.event.rewound):
            quote = max(_passages(event.text), key=lambda p: len(wanted & terms(p)), default="")
            enough = len(wanted & terms(quote)) >= share * len(wanted)
            if enough and (event.is_evidence or values <= literals(quote)):
                yield claim, event, quote


def _passages(text: str) -> Iterator[str]:
    """Yield each sentence, and then each pair of neighbouring sentences."""
    spans = list(sentences(text))
    yield from (text[start:end] for start, end in spans)
    yield from (text[one[0] : other[1]] for one, other in pairwise(spans))


def _flag(path: str, claim: Claim, event: Event, quote: str) -> Draft:
    old = one_line(claim.text)
    return Draft(
        kind=Kind.FLAG,
        slot=f"claim:{claim.key}",
        reason="Its only source is outside text, such as a web page: neither the user nor a "
        "command has said it. It is not promoted unless this flag is rejected.",
        notes=(path,),
        evidence=(evidence_of(event, quote[:_LONGEST_QUOTE]),),
        revisions=(
            Revision(path=path, claim=claim.key, old=old, new=None, verdict=Verdict.DISPUTED),
        ),
    )
