"""The merge stage: join duplicates. Similarity nominates a merge but never decides it (rule 5)."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

from consolidation.changes import log
from consolidation.changes.edits import paths_of
from consolidation.changes.model import DOUBTS, Change, Draft, Evidence, Kind, Status
from consolidation.engines.protocol import Engine
from consolidation.memory import Memory
from consolidation.memory.notes import Note
from consolidation.memory.parsing import parse
from consolidation.night_context import NightContext
from consolidation.stages.merge.backlinks import Backlinks
from consolidation.stages.merge.candidates import comparable_sets, fills_file, nominate
from consolidation.stages.merge.edits import as_item, merge_edits, with_summaries
from consolidation.stages.merge.groups import MergeGroup, MergeGrouper, content_key
from consolidation.stages.proposing import propose
from consolidation.store import claims, events, verdicts
from consolidation.store.database import Database, open_store, transaction
from consolidation.text.hashing import digest
from consolidation.text.tokens import jaccard, senses
from consolidation.transcripts.redaction import redact
from consolidation.verify.refusals import Refused, record_refusal

SLOT = "merge:"
"""A merge's slot goes on with a tag for each of its notes."""


def merge(context: NightContext, engine: Engine) -> list[Change]:
    """Compare each new or edited note with those like it, and propose a merge for each group."""
    memory, options = context.memory, context.scope.options
    if not memory.layout.writable:
        return []
    judge = f"{options.engine} {'meaning' if context.embedder.available else 'words'}"
    backlinks = Backlinks(memory, context.scope.projects)
    with open_store(context.scope) as db:
        busy = _doubted(memory, db)
        busy |= _review_pending(context, db, backlinks, busy)
        declined = log.listed(db, [Status.REJECTED, Status.UNDONE], [Kind.MERGE])
        compared = set() if context.focus.again else verdicts.compared(db, judge)
        apart = set() if context.focus.again else verdicts.kept_apart(db, judge)
    free = [[note for note in notes if note.id not in busy] for notes in comparable_sets(memory)]
    keys = {note.id: content_key(note) for notes in free for note in notes}
    if set(keys.values()) == compared:
        return []
    fresh = {note for note, key in keys.items() if key not in compared}
    obstacles = _Obstacles(context, backlinks, declined)
    grouper = MergeGrouper(engine, apart, obstacles.between)
    groups = grouper.group([pair for notes in free for pair in nominate(context, notes, fresh)])
    if context.focus.dry_run:
        return []
    with open_store(context.scope) as db, transaction(db):
        for answer, refusal in grouper.refusals:
            record_refusal(context, db, answer.pair.first.path, refusal, answer.text)
        changes, open_notes = _propose(context, db, backlinks, groups)
        open_notes |= grouper.unanswered | obstacles.linked
        verdicts.keep_apart(db, judge, grouper.apart - apart)
        verdicts.set_compared(db, judge, {key for n, key in keys.items() if n not in open_notes})
    return changes


def _tag(note: Note) -> str:
    return digest(note.id)[:10]


def _tags(change: Change) -> set[str]:
    return set(change.slot.removeprefix(SLOT).split("+"))


def _doubted(memory: Memory, db: Database) -> set[str]:
    """Return the ids of the notes that have a pending correction or flag, or an accepted flag."""
    doubts = log.doubts(db)
    keys = {key for change in doubts for key in change.claims}
    paths = {path for change in doubts if change.status is Status.PROPOSED for path in change.notes}
    files = {note.id for note in memory.notes if note.path in paths and fills_file(memory, note)}
    return files | {memory.claims[key].note for key in keys if key in memory.claims}


def _review_pending(
    context: NightContext, db: Database, backlinks: Backlinks, doubted: set[str]
) -> set[str]:
    """Withdraw each pending merge that a new doubt or link upsets, and return the others' notes."""
    pending, waiting = log.pending(db, [Kind.MERGE]), set[str]()
    tagged = {_tag(note): note.id for note in context.memory.notes} if pending else {}
    for change in pending:
        members = {tagged[tag] for tag in _tags(change) if tag in tagged}
        is_doubted = members & (doubted | waiting)
        why = "One of its notes is now in doubt." if is_doubted else _missed_link(backlinks, change)
        if not why:
            waiting |= members
        elif not context.focus.dry_run:
            log.withdraw(db, change, Status.SUPERSEDED, why)
    return waiting


def _missed_link(backlinks: Backlinks, change: Change) -> str:
    """Say which file outside the list the merge would now leave with a dead link, if any."""
    layout = backlinks.memory.layout
    covered = {*paths_of(change.edits), layout.index, layout.overflow}
    deleted = (edit.path for edit in change.edits if edit.new is None)
    sources = {link.source for path in deleted for link in backlinks.to_file(path)} - covered
    return f"{min(sources)} now links to one of its notes." if sources else ""


class _Obstacles:
    """What keeps two groups of notes apart whatever they say."""

    def __init__(
        self, context: NightContext, backlinks: Backlinks, declined: Sequence[Change]
    ) -> None:
        self.backlinks = backlinks
        self.linked: set[str] = set()
        """The ids of notes that only links keep apart. They are compared again."""
        self._has_secret = cache(lambda text: redact(text, context.scope.options.redact) != text)
        self._declined: dict[str, set[str]] = defaultdict(set)
        for change in declined:
            for tag in _tags(change):
                self._declined[tag].add(change.id)

    def between(self, one: Sequence[Note], other: Sequence[Note]) -> bool:
        """Whether a person said no (rule 9), a secret would be copied, or links need both."""
        ours, theirs = (
            {change for note in side for change in self._declined[_tag(note)]}
            for side in (one, other)
        )
        if ours & theirs or any(self._has_secret(note.searchable) for note in (*one, *other)):
            return True
        if self._links_to(one, other) or self._links_to(other, one):
            return True
        if all(any(map(self.backlinks.must_stay, side)) for side in (one, other)):
            self.linked.update(note.id for note in (*one, *other))
            return True
        return False

    def _links_to(self, one: Sequence[Note], other: Sequence[Note]) -> bool:
        """Whether one side links to the other. Its writer then knew both, and meant them as two."""
        paths = {note.path for note in one}
        return any(link.source in paths for note in other for link in self.backlinks.to(note))


def _propose(
    context: NightContext, db: Database, backlinks: Backlinks, groups: Sequence[MergeGroup]
) -> tuple[list[Change], set[str]]:
    """Propose the merges. Return them, and the ids of the notes that a person has to decide on."""
    if not groups:
        return [], set()
    memory, support = context.memory, claims.support(db)
    touched = {path for c in log.pending(db, (*DOUBTS, Kind.MERGE)) for path in paths_of(c.edits)}
    drafts, heirs, unsettled = [], {}, set()
    for group in groups:
        try:
            draft, survivor, text = _draft(backlinks, group, _evidence(db, group, support))
        except Refused as refusal:
            record_refusal(context, db, group.merged.path, refusal, group.merged.text)
            continue
        unsettled |= {note.id for note in group.members}
        # Two changes to one topic file could not be applied in any order, so the second waits.
        shared = (memory.documents[path] for path in touched.intersection(paths_of(draft.edits)))
        if not any(file.notes and fills_file(memory, file.notes[0]) for file in shared):
            touched.update(paths_of(draft.edits))
            drafts.append(draft)
            heirs[draft.slot] = dict(_heirs(memory, group, survivor, text))
    changes = propose(context, drafts)
    claims.add_heirs(db, [(c.id, *pair) for c in changes for pair in heirs[c.slot].items()])
    return changes, unsettled


def _draft(
    backlinks: Backlinks, group: MergeGroup, evidence: tuple[Evidence, ...]
) -> tuple[Draft, Note, str]:
    """Return the change that merges a group, the note that stays, and its new text."""
    memory = backlinks.memory

    def priority(note: Note) -> tuple[bool, ...]:
        is_rule = note.type in ("user", "feedback")
        return backlinks.must_stay(note), note.pinned, is_rule, note.id == group.merged.id

    survivor, *gone = sorted(group.members, key=priority, reverse=True)
    text = with_summaries(memory, survivor, gone, group.merged.text)
    text = text if fills_file(memory, survivor) else as_item(survivor, text)
    outcome = f"{survivor.path} takes the place of {', '.join(note.path for note in gone)}."
    if survivor.path == gone[0].path:
        outcome = f"{len(group.members)} items of {survivor.path} become one."
    several = f"{len(group.members)} notes say the same thing."
    draft = Draft(
        kind=Kind.MERGE,
        slot=SLOT + "+".join(sorted(map(_tag, group.members))),
        reason=f"{group.reason if len(gone) == 1 and group.reason else several} {outcome}",
        notes=tuple(dict.fromkeys(note.path for note in (survivor, *gone))),
        edits=tuple(merge_edits(backlinks, survivor, gone, text)),
        evidence=evidence,
    )
    return draft, survivor, text


def _evidence(
    db: Database, group: MergeGroup, support: dict[str, list[claims.Support]]
) -> tuple[Evidence, ...]:
    """Return one quote from each session that confirms any of the notes."""
    keys = dict.fromkeys(claim.key for note in group.members for claim in note.claims)
    quoted = {item.session: item for key in keys for item in support.get(key, ())}.values()
    stored = events.events_by_id(db, [item.event for item in quoted])
    return tuple(
        Evidence(
            session=item.session,
            source=item.source,
            quote=item.quote,
            time=item.time,
            event=item.event,
            position=stored[item.event].position,
        )
        for item in sorted(quoted, key=lambda item: item.time)
        if item.event in stored
    )


def _heirs(
    memory: Memory, group: MergeGroup, survivor: Note, text: str
) -> Iterator[tuple[str, str]]:
    """Yield the key of each claim that the merge removes, and of the survivor's most like it."""
    document = memory.documents[survivor.path]
    edited = document.text[: survivor.start] + text + document.text[survivor.end :]
    notes = parse(survivor.path, edited.encode(), document.modified).notes
    left = {
        claim.key: senses(claim.text)
        for note in notes
        for claim in note.body_claims
        if survivor.start <= claim.start < survivor.start + len(text)
    }
    for claim in (claim for note in group.members for claim in note.claims):
        if left and claim.key not in left:
            said = senses(claim.text)
            yield claim.key, max(left, key=lambda key: jaccard(left[key], said))
