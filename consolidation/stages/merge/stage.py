"""Merge: join notes that say the same thing. Similarity nominates, and never decides (rule 5)."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cache

from consolidation.changes import log
from consolidation.changes.edits import paths_of
from consolidation.changes.model import DOUBTS, Change, Draft, Evidence, Kind, Status
from consolidation.engines.protocol import Engine
from consolidation.memory import Memory
from consolidation.memory.notes import Note
from consolidation.memory.parsing import parse
from consolidation.night_context import NightContext
from consolidation.stages.merge.candidates import circles, is_whole, nominate
from consolidation.stages.merge.edits import as_item, merge_edits, with_summaries
from consolidation.stages.merge.groups import Group, Grouping, content_key
from consolidation.stages.merge.inbound import Links
from consolidation.stages.proposing import propose
from consolidation.store import claims, events, merges
from consolidation.store.database import Database, open_store, transaction
from consolidation.text.statements import likeness, senses
from consolidation.text.words import digest
from consolidation.transcripts.redaction import redact
from consolidation.verify.quotes import Refused, record_refusal

SLOT = "merge:"
"""A merge's slot goes on with a tag for each of its notes."""


def merge(context: NightContext, engine: Engine) -> list[Change]:
    memory, options = context.memory, context.scope.options
    if not memory.layout.writable:
        return []
    judge = f"{options.engine} {'meaning' if context.embedder.available else 'words'}"
    inbound = Links(memory, context.scope.projects)
    with open_store(context.scope) as db:
        busy = _busy(context, db, inbound)
        declined = log.listed(db, [Status.REJECTED, Status.UNDONE], [Kind.MERGE])
        compared = set() if context.focus.again else merges.compared(db, judge)
        apart = set() if context.focus.again else merges.kept_apart(db, judge)
    free = [[note for note in circle if note.id not in busy] for circle in circles(memory)]
    keys = {note.id: content_key(note) for circle in free for note in circle}
    fresh = {note for note, key in keys.items() if key not in compared}
    bars = _Bars(context, inbound, declined)
    grouping = Grouping(engine, apart, bars.between)
    groups = grouping.group([pair for circle in free for pair in nominate(context, circle, fresh)])
    if context.focus.dry_run:
        return []
    with open_store(context.scope) as db, transaction(db):
        for answer, refusal in grouping.refusals:
            record_refusal(context, db, answer.pair.first.path, refusal, answer.text)
        changes, open_notes = _propose(context, db, inbound, groups)
        open_notes |= grouping.unanswered | bars.linked
        merges.keep_apart(db, judge, grouping.parted)
        merges.set_compared(db, judge, {key for n, key in keys.items() if n not in open_notes})
    return changes


def _tag(note: Note) -> str:
    return digest(note.id)[:10]


def _tags(change: Change) -> set[str]:
    return set(change.slot.removeprefix(SLOT).split("+"))


def _busy(context: NightContext, db: Database, inbound: Links) -> set[str]:
    """The notes that are in doubt or in a pending merge. A new doubt or link withdraws it."""
    memory = context.memory
    doubts = log.doubts(db)
    waiting = [change for change in doubts if change.status is Status.PROPOSED]
    keys = {key for change in doubts for key in change.claims}
    busy = {memory.claims[key].note for key in keys if key in memory.claims}
    paths = {path for change in waiting for path in change.notes}
    busy |= {note.id for note in memory.notes if note.path in paths and is_whole(memory, note)}
    if pending := log.pending(db, [Kind.MERGE]):
        tagged = {_tag(note): note.id for note in memory.notes}
        for change in pending:
            members = {tagged[tag] for tag in _tags(change) if tag in tagged}
            why = "One of its notes is now in doubt." if members & busy else ""
            if not (why := why or _missed_link(inbound, change)):
                busy |= members
            elif not context.focus.dry_run:
                log.withdraw(db, change, Status.SUPERSEDED, why)
    return busy


def _missed_link(inbound: Links, change: Change) -> str:
    """Why the merge would now leave a dead link, if it would. The list follows by itself."""
    layout = inbound.memory.layout
    covered = {*paths_of(change.edits), layout.index, layout.overflow}
    deleted = (edit.path for edit in change.edits if edit.new is None)
    sources = {link.source for path in deleted for link in inbound.to_file(path)} - covered
    return f"{min(sources)} now links to one of its notes." if sources else ""


class _Bars:
    """What keeps two groups of notes apart whatever they say."""

    def __init__(self, context: NightContext, inbound: Links, declined: Sequence[Change]) -> None:
        self.inbound = inbound
        self.linked: set[str] = set()
        """The ids of notes that only links keep apart. They are compared again."""
        self._has_secret = cache(lambda text: redact(text, context.scope.options.redact) != text)
        self._declined: dict[str, set[str]] = defaultdict(set)
        for change in declined:
            for tag in _tags(change):
                self._declined[tag].add(change.id)

    def between(self, one: Sequence[Note], other: Sequence[Note]) -> bool:
        """A person said no (rule 9), a secret would be copied, or links need both files."""
        ours, theirs = (
            {change for note in side for change in self._declined[_tag(note)]}
            for side in (one, other)
        )
        if ours & theirs or any(self._has_secret(note.searchable) for note in (*one, *other)):
            return True
        if self._links_to(one, other) or self._links_to(other, one):
            return True
        if all(any(map(self.inbound.must_stay, side)) for side in (one, other)):
            self.linked.update(note.id for note in (*one, *other))
            return True
        return False

    def _links_to(self, one: Sequence[Note], other: Sequence[Note]) -> bool:
        """A note's writer who links to another knew of both, and meant them as two."""
        paths = {note.path for note in one}
        return any(link.source in paths for note in other for link in self.inbound.to(note))


def _propose(
    context: NightContext, db: Database, inbound: Links, groups: Sequence[Group]
) -> tuple[list[Change], set[str]]:
    """The changes, and the notes whose merge is not settled until a person decides."""
    if not groups:
        return [], set()
    memory, support = context.memory, claims.support(db)
    touched = {path for c in log.pending(db, (*DOUBTS, Kind.MERGE)) for path in paths_of(c.edits)}
    drafts, heirs, unsettled = [], {}, set()
    for group in groups:
        try:
            draft, survivor, text = _draft(inbound, group, _evidence(db, group, support))
        except Refused as refusal:
            record_refusal(context, db, group.merged.path, refusal, group.merged.text)
            continue
        unsettled |= {note.id for note in group.members}
        # Two changes to one topic file could not be applied in any order, so the second waits.
        if not any(_is_topic(memory, path) for path in touched.intersection(paths_of(draft.edits))):
            touched.update(paths_of(draft.edits))
            drafts.append(draft)
            heirs[draft.slot] = dict(_heirs(memory, group, survivor, text))
    changes = propose(context, drafts)
    merges.add_heirs(db, [(c.id, *pair) for c in changes for pair in heirs[c.slot].items()])
    return changes, unsettled


def _is_topic(memory: Memory, path: str) -> bool:
    notes = memory.documents[path].notes
    return bool(notes) and is_whole(memory, notes[0])


def _draft(inbound: Links, group: Group, evidence: tuple[Evidence, ...]) -> tuple[Draft, Note, str]:
    """The change, the note that stays, and its new text."""
    memory = inbound.memory

    def standing(note: Note) -> tuple[bool, ...]:
        is_rule = note.type in ("user", "feedback")
        return inbound.must_stay(note), note.pinned, is_rule, note.id == group.merged.id

    survivor, *gone = sorted(group.members, key=standing, reverse=True)
    text = with_summaries(memory, survivor, gone, group.merged.text)
    text = text if is_whole(memory, survivor) else as_item(survivor, text)
    draft = Draft(
        kind=Kind.MERGE,
        slot=SLOT + "+".join(sorted(map(_tag, group.members))),
        reason=_reason(group, survivor, gone),
        notes=tuple(dict.fromkeys(note.path for note in (survivor, *gone))),
        edits=tuple(merge_edits(inbound, survivor, gone, text)),
        evidence=evidence,
    )
    return draft, survivor, text


def _reason(group: Group, survivor: Note, gone: Sequence[Note]) -> str:
    if survivor.path == gone[0].path:
        outcome = f"{len(group.members)} items of {survivor.path} become one."
    else:
        outcome = f"{survivor.path} takes the place of {', '.join(note.path for note in gone)}."
    several = f"{len(group.members)} notes say the same thing."
    return f"{group.reason if len(gone) == 1 and group.reason else several} {outcome}"


def _evidence(
    db: Database, group: Group, support: dict[str, list[claims.Support]]
) -> tuple[Evidence, ...]:
    """One quote from each session that confirms any of the notes."""
    keys = dict.fromkeys(claim.key for note in group.members for claim in note.claims)
    quoted: Collection[claims.Support] = {
        item.session: item for key in keys for item in support.get(key, ())
    }.values()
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


def _heirs(memory: Memory, group: Group, survivor: Note, text: str) -> Iterator[tuple[str, str]]:
    """Each claim that the merge takes away, with the survivor's claim that is most like it."""
    document = memory.documents[survivor.path]
    edited = document.text[: survivor.start] + text + document.text[survivor.end :]
    notes = parse(survivor.path, edited.encode("utf-8", "surrogateescape"), document.modified).notes
    left = {
        claim.key: senses(claim.text)
        for note in notes
        for claim in note.body_claims
        if survivor.start <= claim.start < survivor.start + len(text)
    }
    for claim in (claim for note in group.members for claim in note.claims):
        if left and claim.key not in left:
            said = senses(claim.text)
            yield claim.key, max(left, key=lambda key: likeness(left[key], said))
