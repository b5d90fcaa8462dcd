"""Facts: find each checked claim's subject, relation and value, and check those that disagree."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from consolidation.changes import log
from consolidation.changes.model import Change, Verdict
from consolidation.engines.fact_texts import unread
from consolidation.engines.protocol import Checked, Engine, NoteToCheck
from consolidation.memory.ignoring import is_ignored
from consolidation.night_context import NightContext
from consolidation.stages.check import corrections
from consolidation.stages.check.dating import Calendar
from consolidation.stages.facts.nomination import nominated
from consolidation.stages.facts.timeline import Fact, FactStatus, facts, texts_of
from consolidation.stages.proposing import propose
from consolidation.store import claims, triples
from consolidation.store.database import Database, open_store, transaction
from consolidation.text.words import digest
from consolidation.verify.findings import Ground
from consolidation.verify.quotes import Refused, record_refusal
from consolidation.verify.triples import locate
from consolidation.verify.verdicts import VerifiedFinding, verify_finding


def find_facts(context: NightContext, engine: Engine) -> list[Change]:
    """Without a model there is nothing to find: facts are derived whenever they are read."""
    if not engine.judge:
        return []
    _extract(context, engine)
    return [] if context.focus.dry_run else _check_pairs(context, engine)


def _checked_facts(context: NightContext, db: Database) -> list[Fact]:
    found = facts(db, context.memory, context.scope.options.redact)
    checked = (fact for fact in found if fact.status is not FactStatus.UNCHECKED)
    return [fact for fact in checked if not context.memory.layout.needs_proof(fact.path)]


def _extract(context: NightContext, engine: Engine) -> None:
    """A pending correction's words are read too, so that accepting it costs no further call."""
    with open_store(context.scope) as db:
        paths = {text: fact.path for fact in _checked_facts(context, db) for text in texts_of(fact)}
        texts = unread(paths, triples.spans(db))
    answers = list(engine.extract(texts)) if texts else []
    if not answers or context.focus.dry_run:
        return
    found: dict[str, list[triples.Spans]] = {digest(answer.text): [] for answer in answers}
    with open_store(context.scope) as db, transaction(db):
        for answer in answers:
            for triple in answer.triples:
                try:
                    found[digest(answer.text)].append(locate(answer.text, triple))
                except Refused as refusal:
                    record_refusal(context, db, paths[answer.text], refusal, str(triple))
        triples.add(db, found)


def _check_pairs(context: NightContext, engine: Engine) -> list[Change]:
    with open_store(context.scope) as db:
        pairs = _open_pairs(context, db)
        due = _due(context, db, pairs) if pairs else []
    if not (answers := list(engine.check(due)) if due else []):
        return []
    done = {claim.key for answer in answers for claim in answer.claims}
    with open_store(context.scope) as db, transaction(db):
        checked = [(digest(a.text), digest(b.text)) for a, b in pairs if a.claim in done]
        triples.add_checked_pairs(db, checked)
        flags = {flag.claim.key: flag for flag in _flags(context, db, due, answers)}
        return propose(context, corrections.drafts(context.memory, list(flags.values())))


def _open_pairs(context: NightContext, db: Database) -> list[tuple[Fact, Fact]]:
    """Those that were never checked. Claims under one heading were judged side by side already."""
    memory, checked, doubted = context.memory, triples.checked_pairs(db), log.doubted_claims(db)
    flagged = {frozenset(change.notes) for change in log.doubts(db)}
    standing = [
        fact
        for fact in _checked_facts(context, db)
        if fact.triples and not fact.is_past and fact.claim not in doubted
        if not is_ignored(memory.claims[fact.claim], memory.documents[fact.path].text)
    ]
    return [
        (a, b)
        for a, b in nominated(standing)
        if frozenset((digest(a.text), digest(b.text))) not in checked
        and (a.path, memory.by_id[a.note].headings) != (b.path, memory.by_id[b.note].headings)
        and not (a.note == a.path and b.note == b.path and {a.path, b.path} in flagged)
    ]


def _due(
    context: NightContext, db: Database, pairs: Sequence[tuple[Fact, Fact]]
) -> list[NoteToCheck]:
    """The older claim of each pair, to be judged beside the newer."""
    memory, sightings, calendar = context.memory, claims.sightings(db), Calendar(db)
    by_note = defaultdict(list)
    for older, newer in pairs:
        by_note[memory.by_id[older.note]].append((older.claim, newer.claim))
    return [
        NoteToCheck(
            note,
            tuple(claim for claim in note.claims if claim.key in dict(keys)),
            seen=0,
            dates={claim.key: calendar.dated(sightings[claim.key]) for claim in note.claims},
            changed=frozenset(dict(keys)),
            rivals=tuple(memory.claims[key] for _, key in keys),
        )
        for note, keys in by_note.items()
    ]


def _flags(
    context: NightContext, db: Database, due: Sequence[NoteToCheck], answers: Sequence[Checked]
) -> Iterator[VerifiedFinding]:
    """The claims have passed one check, so what this one finds against them is left to a person."""
    dates = {key: dated for item in due for key, dated in item.dates.items()}
    for finding in (finding for answer in answers for finding in answer.findings):
        is_doubt = finding.verdict not in (Verdict.SUPPORTED, Verdict.UNVERIFIED)
        if is_doubt and finding.ground in (Ground.CLASH, Ground.EVIDENCE):
            try:
                yield verify_finding(
                    context, db, replace(finding, replacement=None), dates[finding.claim.key]
                )
            except Refused as refusal:
                record_refusal(context, db, finding.claim.path, refusal, "")
