"""Choose what the list holds. A line stays whole, or moves whole to the overflow file (rule 8)."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache, cached_property
from operator import attrgetter
from pathlib import PurePosixPath

from consolidation.changes import log
from consolidation.changes.model import LIST_SLOT, Change, Kind, Status
from consolidation.memory.hosts.layout import Host
from consolidation.memory.notes import Note
from consolidation.stages.promote.index_file import TAIL_HEADING, IndexFile, Piece, Texts
from consolidation.stages.promote.injected_list import InjectedList, Size, needs_no_line
from consolidation.stages.promote.lines import (
    LONGEST_LINE,
    NewLine,
    OwnLines,
    file_line,
    note_line,
    topic_line,
)
from consolidation.stages.promote.ranking import PINNED, Rank, Ranking
from consolidation.stages.wiki.files import index_path
from consolidation.store.database import Database
from consolidation.text.dates import dates_in
from consolidation.text.hashing import normal
from consolidation.text.shortening import inert
from consolidation.text.tokens import terms

LISTED_BONUS = 0.75
"""A line keeps its place against a note that beats it by less, so that near ties do not swap."""
PROSE_PENALTY = 2.5
"""Prose in the index is worth less than a line that leads to a whole note of the same rank."""
_NO_NOTE = Rank(-3, "it stands for no note", datetime.min.replace(tzinfo=UTC))
NEARLY_FULL = 0.75
"""Above this share of its target size, the list takes nothing back that has not proved its worth.

The agent's next line would only push it out again.
"""


@dataclass(eq=False, slots=True)
class ListCandidate:
    """A line or a passage that competes for room in the list."""

    piece: Piece
    """Its place in the index, whether it stands there yet or not."""
    text: str
    rank: Rank
    title: str
    note: str
    """The id of the note that it stands for, which is in the file `path`."""
    path: str
    hook: str
    is_ours: bool = True
    is_listed: bool = False
    in_overflow: Piece | None = None
    """Its place in the overflow file, if it stands there."""

    @property
    def order(self) -> tuple[float, float]:
        """A sort key, best first. Of two equal bullets in the index, the lower is the newer."""
        score = round(self.rank.score + LISTED_BONUS * self.is_listed, 2)
        is_newest_first = self.piece.bullet and self.is_listed
        return -score, -self.piece.start if is_newest_first else self.piece.start


class _ListCandidates:
    """Every candidate for the list, and the pieces of the index that do not compete."""

    def __init__(
        self, listed: InjectedList, ranking: Ranking, ours: OwnLines, wiki: str | None
    ) -> None:
        self._list, self._memory, self._ranking, self._ours = listed, listed.memory, ranking, ours
        self._notes: dict[str, list[Note]] = defaultdict(list)
        for note in listed.memory.notes:
            self._notes[note.path].append(note)
        self._lines_for = cache(self._write_lines)
        self.fixed: Texts = {}
        """The title, the user's own links to the overflow file and the wiki, and dropped lines."""
        self.all = [*self._in_index(wiki), *self._in_overflow(), *self._unlisted()]

    def _in_index(self, wiki: str | None) -> Iterator[ListCandidate]:
        index = self._list.index
        for piece in index.pieces:
            entry = index.entries.get(int(piece.start))
            is_signpost = entry and entry.target in (self._memory.layout.overflow, wiki)
            if piece in self._list.footer:
                continue
            if piece in index.title or is_signpost:
                self.fixed[piece] = piece.text
            elif candidate := self._candidate(index, piece, piece):
                candidate.is_listed = True
                yield candidate
            else:
                self.fixed[piece] = ""

    def _in_overflow(self) -> Iterator[ListCandidate]:
        """Yield the overflow file's pieces, each under the heading that it had in the index."""
        index, overflow = self._list.index, self._list.overflow
        if not overflow:
            return
        top, listed = len(overflow.title), {piece.text for piece in index.pieces}
        headed = [p for p in overflow.pieces if p.under[top:] and p.under[-1].title != TAIL_HEADING]
        places = dict(zip(headed, index.place(headed), strict=True))
        for piece in (piece for piece in overflow.pieces if piece.text not in listed):
            place = places.get(piece) or self._list.new_line(piece.text, bullet=piece.bullet)
            if candidate := self._candidate(overflow, piece, place):
                candidate.in_overflow = piece
                yield candidate

    def _unlisted(self) -> Iterator[ListCandidate]:
        """Yield a new line for each note that deserves one, and that the list does not lead to."""
        for path, notes in self._notes.items():
            is_reached = self._list.leads_to(path)
            for line in () if is_reached and notes[0].is_file else self._lines_for(path):
                has_line = is_reached if line.is_for_file else self._is_quoted(line)
                if has_line or not self._is_deserved(line) or self._is_said(line.hook):
                    continue
                note, rank = self._best_note(path, line.hook)
                rank = rank._replace(doubted=self._ranking.ranks[line.note.id].doubted)
                piece = self._list.new_line(line.text)
                yield ListCandidate(piece, line.text, rank, line.title, note.id, path, line.hook)

    def _candidate(self, file: IndexFile, piece: Piece, place: Piece) -> ListCandidate | None:
        """Rank a piece as the best note that it leads to or holds.

        A line of ours is brought up to date. If it is no longer needed, the result is None.
        """
        text, entry = piece.text, file.entries.get(int(piece.start))
        hook, is_ours = entry.hook if entry else text.strip(), text in self._ours
        if entry and is_ours:
            if all(line.text != text for line in self._lines_for(entry.target)):
                text = topic_line(self._list, entry.target)
            if not text or (file.block and self._is_said(hook)):
                return None
        is_direct = entry and entry.target in self._notes
        named = [entry.target] if entry and is_direct else self._list.files_named(text, file.path)
        # A line that names the list itself must rank the same after it has moved.
        paths = [path for path in named if path not in self._list.paths]
        ranked = [self._best_note(path, hook) for path in paths if path in self._notes]
        notes, start = self._notes.get(file.path, []), attrgetter("start")
        first, last = (bisect_left(notes, at, key=start) for at in (piece.start, piece.end))
        for note in notes[first:last]:
            rank = self._ranking.ranks[note.id]
            as_prose = rank._replace(score=rank.score - PROSE_PENALTY)
            ranked.append((note, _NO_NOTE if entry and not paths else as_prose))
        if not ranked:
            return ListCandidate(place, text, _NO_NOTE, piece.title, "", file.path, hook, is_ours)
        note, rank = max(ranked, key=lambda pair: pair[1].score)
        title = (entry and entry.title) or note.title
        return ListCandidate(place, text, rank, title, note.id, note.path, hook, is_ours)

    def _best_note(self, path: str, hook: str) -> tuple[Note, Rank]:
        """Return the note that a line stands for: the one it quotes, or else the file's best."""
        notes = self._notes[path]
        if len(notes) > 1 and (start := normal(hook).rstrip(".… ")):
            notes = [note for note in notes if normal(note.gist).startswith(start)] or notes
        ranked = [(note, self._ranking.with_file_reads(note)) for note in notes]
        return max(ranked, key=lambda pair: pair[1].score)

    def _write_lines(self, path: str) -> list[NewLine]:
        """Return the lines that we could write for a file: its proven notes', and its own."""
        notes, ranks = self._notes.get(path), self._ranking.ranks
        if not notes or needs_no_line(self._memory.layout, path):
            return []
        if notes[0].is_file:
            return [note_line(self._list, notes[0])]
        lines = [note_line(self._list, note) for note in notes if ranks[note.id].proven]
        sound = next((note for note in notes if not ranks[note.id].doubted), None)
        return [*lines, file_line(self._list, notes, sound)] if sound else lines

    def _is_deserved(self, line: NewLine) -> bool:
        """Whether a line may compete. A topic file's may, but a daily note must prove its worth."""
        note, layout = line.note, self._memory.layout
        rank = self._ranking.ranks[note.id]
        if not line.is_for_file:
            return rank.proven
        has_date = not note.name and dates_in(PurePosixPath(note.path).name)
        if has_date or layout.host is Host.OPENCLAW:  # OpenClaw opens its daily files by itself.
            return note.is_file and (rank.pinned or rank.rule)
        is_in_another_index = note.path in self._memory.entries_to and not layout.block
        return not note.is_file or rank.proven or not is_in_another_index

    def _is_quoted(self, line: NewLine) -> bool:
        """Whether the list has a line to the same file whose hook starts as this one's does."""
        entries = self._memory.entries_to.get(line.note.path, ())
        hooks = (e.hook for e in entries if e.hook and e.path in self._list.paths)
        starts = tuple(normal(hook).rstrip(".… ") for hook in hooks)
        return not line.hook or normal(inert(line.hook)).startswith(starts)

    def _is_said(self, hook: str) -> bool:
        """Whether the prose in the list's files says what the hook does."""
        wanted = terms(hook) if self._prose else set()
        return bool(wanted) and any(wanted <= said for said in self._prose)

    @cached_property
    def _prose(self) -> list[set[str]]:
        notes = (note for path in self._list.paths for note in self._notes.get(path, ()))
        return [terms(" ".join([*note.headings, note.text])) for note in notes]


class _Declined:
    """What the rejected and undone changes would have done to the index (rule 9)."""

    def __init__(self, changes: Sequence[Change], index: str) -> None:
        def lines(texts: Iterable[str | None]) -> set[str]:
            return {line.strip() for text in texts for line in (text or "").split("\n")} - {""}

        edits = [edit for change in changes for edit in change.edits if edit.path == index]
        old, new = lines(edit.old for edit in edits), lines(edit.new for edit in edits)
        self.additions, self.removals = new - old, old - new
        times = (change.decided_at or change.proposed_at for change in changes)
        self.latest = max(times, default=datetime.min.replace(tzinfo=UTC))


class ListSelection:
    """The candidates that the list is to hold.

    Only a note that has proved its worth displaces another. The rest take the room that is left.
    """

    def __init__(self, db: Database, listed: InjectedList) -> None:
        scope, memory, path = listed.scope, listed.memory, listed.index.path
        self.listed = listed
        self.slot = LIST_SLOT + path + (f"@{scope.options.budget}" if listed.has_budget else "")
        """It names the budget, so what was declined under one is proposed again under another."""
        may_have_wiki = memory.notes and (scope.options.render_wiki or memory.pages)
        self._wiki = index_path(memory) if may_have_wiki else None
        self._has_wiki = self._wiki in memory.pages

        pending = [change for change in log.pending(db) if not change.derived]
        self._reserve = _growth(listed, pending)
        declined = log.listed(db, [Status.REJECTED, Status.UNDONE], [Kind.INJECT])
        binding = [c for c in declined if "@" not in c.slot or c.slot == self.slot]
        self._declined = _Declined(binding, path)
        flags = log.listed(db, [Status.APPLIED], [Kind.FLAG])
        flagged = filter(None, (memory.claims.get(key) for flag in flags for key in flag.claims))
        self._flagged = [c.start for c in flagged if c.path == memory.by_id[c.note].path == path]

        ranking = Ranking(scope, db, memory, pending)
        found = _ListCandidates(listed, ranking, OwnLines(db), self._wiki)
        self.candidates, self._fixed = found.all, found.fixed
        self._barred = {c: why for c in self.candidates if (why := self._objection(c))}
        self._eligible = [c for c in self.candidates if c not in self._barred]
        self.chosen = self._choose(overflows=False)
        if self.overflows:  # The link to the overflow file needs room too.
            self.chosen = self._choose(overflows=True)

    @property
    def promoted(self) -> list[ListCandidate]:
        return [c for c in self.chosen if not c.is_listed]

    @property
    def demoted(self) -> list[ListCandidate]:
        return [c for c in (*self._eligible, *self._barred) if c.is_listed and c not in self.chosen]

    @property
    def overflows(self) -> bool:
        """Whether the overflow file holds anything afterwards."""
        overflow, returning = self.listed.overflow, {c.in_overflow for c in self.chosen}
        return bool(overflow and (not returning.issuperset(overflow.pieces) or self.demoted))

    @cached_property
    def texts(self) -> Texts:
        """The pieces of the index afterwards."""
        return self._texts(self.chosen, self.overflows, self._has_wiki)

    def kept_out(self, *, with_overflow: bool = False) -> list[tuple[ListCandidate, str]]:
        """Return what is not listed and is not promoted, with the reason, best first."""
        left = (c for c in self.candidates if not c.is_listed and c not in self.chosen)
        wanted = [c for c in left if with_overflow or not c.in_overflow]
        wanted.sort(key=lambda c: c.order)
        return [(c, self._barred.get(c) or f"no room; {c.rank.reason}") for c in wanted]

    def _objection(self, candidate: ListCandidate) -> str | None:
        """Return why the candidate may not stay or enter, however much room there is."""
        listed, declined, rank = self.listed, self._declined, candidate.rank
        if candidate.is_listed:
            is_movable = candidate.is_ours or (listed.has_budget and not listed.index.block)
            is_kept = candidate.text.strip() in declined.removals
            must_go = rank.discredited and candidate.path != listed.index.path
            return rank.reason if must_go and is_movable and not is_kept else None
        if rank.pinned:
            return None
        if rank.doubted:
            return "it is in doubt"
        # No runner-up takes the room of a line that a person declined.
        if declined.additions and rank.active <= declined.latest:
            return "a change to the list was declined"
        return None

    def _choose(self, *, overflows: bool) -> dict[ListCandidate, None]:
        """Keep the lines that may not leave, and then add the best of the rest while they fit."""
        listed = self.listed

        def size(chosen: Collection[ListCandidate]) -> Size:
            """Count also the link to a wiki that is to come, and what pending changes would add."""
            texts = self._texts(chosen, overflows, bool(self._wiki))
            return listed.size_with(texts) + self._reserve

        present = [c for c in self._eligible if c.is_listed]
        texts = self._texts(present, overflows, self._has_wiki)
        is_over = not listed.size_with(texts).within(listed.limit)
        chosen = dict.fromkeys(c for c in present if not self._may_leave(c, is_over))
        contest = [c for c in self._eligible if c not in chosen]
        if (
            overflows
            and not size(present).within(listed.target, NEARLY_FULL)
            and not size(self._eligible).within(listed.target)
        ):
            worst = max((c.order for c in contest if c.is_listed), default=(-PINNED / 2, 0))
            contest = [
                c
                for c in contest
                if c.is_listed or (c.rank.proven and (c.order < worst or not c.in_overflow))
            ]
        contest.sort(key=lambda c: (not (c.is_listed or c.rank.proven), c.order))
        used, is_contested = size(chosen), is_over
        for candidate in contest:
            at_least = used + listed.size(candidate.text)
            is_optional = candidate.is_ours and not (candidate.rank.pinned or candidate.is_listed)
            room = listed.own_target if is_optional else listed.target
            if candidate.is_listed and not is_contested:
                chosen[candidate], used = None, at_least
            elif at_least.within(room) and (grown := size([*chosen, candidate])).within(room):
                chosen[candidate], used, is_contested = None, grown, True
        return chosen

    def _may_leave(self, candidate: ListCandidate, is_over: bool) -> bool:
        """Whether a line that is listed now has to compete for its place."""
        listed, declined, piece = self.listed, self._declined, candidate.piece
        may_move_theirs = not listed.index.block and (is_over or listed.has_budget)
        # A claim that moved would lose the flag that a person accepted.
        is_flagged = any(piece.start <= start < piece.end for start in self._flagged)
        is_kept = candidate.text.strip() in declined.removals
        if is_flagged or is_kept or not (candidate.is_ours or may_move_theirs):
            return False
        # After a person kept lines in, others do not leave in their stead, except for a pin.
        return (
            not declined.removals
            or candidate.rank.active > declined.latest
            or any(other.rank.pinned and not other.is_listed for other in self._eligible)
        )

    def _texts(self, chosen: Iterable[ListCandidate], overflows: bool, has_wiki: bool) -> Texts:
        wanted = {self.listed.overflow_link: overflows, self.listed.wiki_link: has_wiki}
        footer = {piece: line for line, piece in self._footer.items() if wanted[line]}
        return self._fixed | footer | {c.piece: c.text for c in chosen}

    @cached_property
    def _footer(self) -> dict[str, Piece]:
        """The places of our links to the overflow file and the wiki, after all new lines."""
        listed = self.listed
        found = {piece.text: piece for piece in listed.footer}
        if listed.overflow and listed.overflow.path not in listed.text:
            found.setdefault(listed.overflow_link, listed.new_line(listed.overflow_link))
        # The change that adds the wiki also adds its link, if there is a list by then.
        if listed.wiki_link and not (listed.text and self._has_wiki):
            found.setdefault(listed.wiki_link, listed.index.new_piece(listed.wiki_link, None))
        return found


def _growth(listed: InjectedList, pending: Sequence[Change]) -> Size:
    """Return the most that accepting the pending changes would add to the list."""
    added = sum(change.kind is Kind.ADD for change in pending)
    edits = (edit for change in pending for edit in change.edits if edit.path == listed.index.path)
    longer = sum(max(len(edit.new or "") - len(edit.old or ""), 0) for edit in edits)
    return Size(min(longer + added * LONGEST_LINE, listed.limit.bytes // 5), added)
