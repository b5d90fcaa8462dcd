"""Find claims in different notes that contradict each other, with a model's help.

The model marks each claim's subject, relation and value: a triple. Two values for one subject and
relation nominate a pair of claims. Only a check of that pair, verified by code, raises a flag.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations

from consolidation.changes import log
from consolidation.changes.model import Change, Verdict
from consolidation.engines.masked_texts import unread
from consolidation.engines.protocol import Engine, JudgedClaims, NoteToCheck
from consolidation.memory import Memory
from consolidation.memory.parsing import is_ignored
from consolidation.night_context import NightContext
from consolidation.stages.check import corrections
from consolidation.stages.check.dating import ClaimDates
from consolidation.stages.proposing import propose
from consolidation.stages.wiki.facts import Fact, FactStatus, facts
from consolidation.store import claims
from consolidation.store.answers import Spans, add_checked_pairs, add_triples, checked_pairs
from consolidation.store.answers import triples as stored_triples
from consolidation.store.database import Database, open_store, transaction
from consolidation.text.hashing import digest
from consolidation.text.tokens import literals, terms, topic_terms, words
from consolidation.text.wordlists import NEGATIONS
from consolidation.verify.findings import Ground, Triple
from consolidation.verify.refusals import Refused, record_refusal
from consolidation.verify.triples import locate
from consolidation.verify.verdicts import VerifiedFinding, verify_finding

MOST_VALUES = 4
"""A relation with more values than this is one that may have many, such as "contains"."""
LONGEST_VALUE = 8
"""A value of more words is a description, and two of those can differ without contradicting."""


def extract_triples(context: NightContext, engine: Engine) -> None:
    """Store the triples of each checked claim that the model has not read.

    It reads pending corrections too, so that accepting one costs no further call.
    """
    with open_store(context.scope) as db:
        paths = {text: fact.path for fact in _checked_facts(context, db) for text in fact.texts}
        texts = unread(paths, stored_triples(db))
    answers = list(engine.extract(texts)) if texts else []
    if not answers or context.focus.dry_run:
        return
    found: dict[str, list[Spans]] = {digest(answer.text): [] for answer in answers}
    with open_store(context.scope) as db, transaction(db):
        for answer in answers:
            for triple in answer.triples:
                try:
                    found[digest(answer.text)].append(locate(answer.text, triple))
                except Refused as refusal:
                    record_refusal(context, db, paths[answer.text], refusal, str(triple))
        add_triples(db, found)


def flag_contradictions(context: NightContext, engine: Engine) -> list[Change]:
    """Have each nominated pair checked once, and propose a flag for each contradiction."""
    with open_store(context.scope) as db:
        pairs = _unchecked_pairs(context, db)
        due = _notes_to_check(context.memory, db, pairs) if pairs else []
    if not (answers := list(engine.check(due)) if due else []):
        return []
    done = {claim.key for answer in answers for claim in answer.claims}
    with open_store(context.scope) as db, transaction(db):
        checked = [(digest(a.text), digest(b.text)) for a, b in pairs if a.claim in done]
        add_checked_pairs(db, checked)
        flags = {flag.claim.key: flag for flag in _flags(context, db, due, answers)}
        return propose(context, corrections.drafts(context.memory, list(flags.values())))


def nominated(found: Iterable[Fact]) -> list[tuple[Fact, Fact]]:
    """Return the pairs that give one subject and relation different values, the older first."""
    groups = defaultdict(list)
    for fact in found:
        for triple in fact.triples:
            if subject := frozenset(terms(triple.subject)):
                groups[subject, _relation(triple)].append((fact, triple))
    pairs = (pair for group in groups.values() for pair in _disagreeing(group))
    return list({(older.claim, newer.claim): (older, newer) for older, newer in pairs}.values())


def _relation(triple: Triple) -> frozenset[str]:
    """Return the relation's terms. For a number they are its unit, such as "port", not the verb."""
    value = terms(triple.value)
    unit = {term for term in value if not any(map(str.isdigit, term))}
    has_unit = unit != value and len(unit) == 1 and len(literals(triple.value)) == 1
    return frozenset(unit if has_unit else topic_terms(triple.relation))


def _disagreeing(group: list[tuple[Fact, Triple]]) -> Iterator[tuple[Fact, Fact]]:
    """Yield the pairs that affirm different values, or that affirm and deny the same one."""
    distinct: dict[tuple[frozenset[str], bool], Fact] = {}
    for fact, triple in group:
        if len(words(triple.value)) <= LONGEST_VALUE:
            is_negated = not NEGATIONS.isdisjoint(words(f"{triple.relation} {triple.value}"))
            value = terms(triple.value) - NEGATIONS or set(words(triple.value))
            distinct.setdefault((frozenset(value), is_negated), fact)
    if len(distinct) > MOST_VALUES:
        return
    for ((ours, we_deny), a), ((theirs, they_deny), b) in combinations(distinct.items(), 2):
        same = ours <= theirs or theirs <= ours
        if a.note != b.note and (same if we_deny != they_deny else not (same or we_deny)):
            yield (b, a) if a.since and b.since and b.since < a.since else (a, b)


def _checked_facts(context: NightContext, db: Database) -> list[Fact]:
    found = facts(db, context.memory, context.scope.options.redact)
    checked = (fact for fact in found if fact.status is not FactStatus.UNCHECKED)
    return [fact for fact in checked if not context.memory.layout.needs_proof(fact.path)]


def _unchecked_pairs(context: NightContext, db: Database) -> list[tuple[Fact, Fact]]:
    """Return the nominated pairs that no check has seen, as it saw claims under one heading."""
    memory, checked, doubted = context.memory, checked_pairs(db), log.doubted_claims(db)
    flagged = {frozenset(change.notes) for change in log.doubts(db)}
    current = [
        fact
        for fact in _checked_facts(context, db)
        if fact.triples and not fact.is_past and fact.claim not in doubted
        if not is_ignored(memory.claims[fact.claim], memory.documents[fact.path].text)
    ]
    return [
        (a, b)
        for a, b in nominated(current)
        if frozenset((digest(a.text), digest(b.text))) not in checked
        and (a.path, memory.by_id[a.note].headings) != (b.path, memory.by_id[b.note].headings)
        and not (a.note == a.path and b.note == b.path and {a.path, b.path} in flagged)
    ]


def _notes_to_check(
    memory: Memory, db: Database, pairs: Sequence[tuple[Fact, Fact]]
) -> list[NoteToCheck]:
    """Return the older claim of each pair, to be judged beside the newer."""
    records, calendar = claims.records(db), ClaimDates(db)
    by_note = defaultdict(list)
    for older, newer in pairs:
        by_note[memory.by_id[older.note]].append((older.claim, newer.claim))
    return [
        NoteToCheck(
            note,
            tuple(claim for claim in note.claims if claim.key in dict(keys)),
            seen=0,
            dates={claim.key: calendar.dated(records[claim.key]) for claim in note.claims},
            changed=frozenset(dict(keys)),
            conflicting=tuple(memory.claims[key] for _, key in keys),
        )
        for note, keys in by_note.items()
    ]


def _flags(
    context: NightContext, db: Database, due: Sequence[NoteToCheck], answers: Sequence[JudgedClaims]
) -> Iterator[VerifiedFinding]:
    """Yield the verified doubts. The claims have passed one check, so none becomes an edit."""
    dates = {key: dated for item in due for key, dated in item.dates.items()}
    for finding in (finding for answer in answers for finding in answer.findings):
        is_doubt = finding.verdict not in (Verdict.SUPPORTED, Verdict.UNVERIFIED)
        if is_doubt and finding.ground in (Ground.CLASH, Ground.EVIDENCE):
            try:
                flag = replace(finding, replacement=None)
                yield verify_finding(context, db, flag, dates[finding.claim.key])
            except Refused as refusal:
                record_refusal(context, db, finding.claim.path, refusal, "")
