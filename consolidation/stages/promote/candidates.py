"""Gather what competes for room in the list: its lines, the overflow file's, and new ones."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache, cached_property
from pathlib import PurePosixPath

from consolidation.memory.hosts.layout import Host
from consolidation.memory.notes import Note
from consolidation.stages.own_lines import OwnLines
from consolidation.stages.promote.index_file import IndexFile, Piece, Texts
from consolidation.stages.promote.injected_list import InjectedList, needs_no_line
from consolidation.stages.promote.lines import NewLine, file_line, note_line, topic_line
from consolidation.stages.promote.ranking import Rank, Ranking
from consolidation.text.dates import dates_in
from consolidation.text.hashing import normal
from consolidation.text.shortening import inert
from consolidation.text.tokens import terms

LISTED_BONUS = 0.75
"""A line keeps its place against a note that beats it by less, so that near ties do not swap."""
PROSE_PENALTY = 2.5
"""Prose in the index is worth less than a line that leads to a whole note of the same rank."""
_NO_NOTE = Rank(-3, "it stands for no note", datetime.min.replace(tzinfo=UTC))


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


class ListCandidates:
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
        headed = [p for p in overflow.pieces if len(p.under) > top and not p.is_in_tail]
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
        for note in self._notes_within(file, piece):
            rank = self._ranking.ranks[note.id]
            as_prose = rank._replace(score=rank.score - PROSE_PENALTY)
            ranked.append((note, _NO_NOTE if entry and not paths else as_prose))
        if not ranked:
            return ListCandidate(place, text, _NO_NOTE, piece.title, "", file.path, hook, is_ours)
        note, rank = max(ranked, key=lambda pair: pair[1].score)
        title = (entry and entry.title) or note.title
        return ListCandidate(place, text, rank, title, note.id, note.path, hook, is_ours)

    def _notes_within(self, file: IndexFile, piece: Piece) -> list[Note]:
        notes = self._notes.get(file.path, [])
        first = bisect_left(notes, piece.start, key=lambda note: note.start)
        return notes[first : bisect_left(notes, piece.end, key=lambda note: note.start)]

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
