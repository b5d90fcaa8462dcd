"""The lines that we would write for notes, and the rank of any line."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from consolidation.memory import Memory
from consolidation.memory.compose import index_line
from consolidation.memory.dates import dates_in
from consolidation.memory.encoding import readable
from consolidation.memory.layout import Host, Layout
from consolidation.memory.notes import Note
from consolidation.scope import Scope
from consolidation.stages.promote import hooks
from consolidation.stages.promote.ranking import Rank, Ranking
from consolidation.text.words import normal
from consolidation.transcripts.redaction import redact


@dataclass(frozen=True)
class Offer:
    note: Note
    """For a line that stands for a longer file, its best note."""
    title: str
    hook: str
    whole: bool
    """The line stands for the file, not for one note in it."""
    line: str = ""


class Offers:
    def __init__(self, scope: Scope, ranking: Ranking) -> None:
        self._ranking, self._memory = ranking, ranking.memory
        self._layout = ranking.memory.layout
        self.notes_in: dict[str, list[Note]] = defaultdict(list)
        for note in self._memory.notes:
            self.notes_in[note.path].append(note)
        self._scope = scope
        self._made: dict[str, list[Offer]] = {}

    def of(self, path: str) -> list[Offer]:
        """The lines for one file. Few files need any, so they are worded on demand."""
        if path not in self._made:
            plain = self._for_file(path) if path in self.notes_in else ()
            self._made[path] = [_with_line(self._scope, self._layout, offer) for offer in plain]
        return self._made[path]

    def is_due(self, offer: Offer) -> bool:
        """A topic file belongs in the list while there is room. A jotting must prove its worth."""
        path, rank = offer.note.path, self._ranking.notes[offer.note.id]
        jotting = self._layout.host is Host.OPENCLAW or bool(
            not offer.note.name and dates_in(PurePosixPath(path).name)
        )
        if offer.whole and not offer.note.is_file:
            return not jotting
        if jotting and offer.whole:  # Such a host opens its daily files unasked.
            return rank.pinned or rank.rule
        in_another_index = path in self._memory.entries_to and not self._layout.block
        return rank.proven or (offer.whole and not in_another_index)

    def behind(self, target: str, hook: str) -> tuple[Note, Rank] | None:
        """The note that a line stands for: the one that it quotes, or the best in the file."""
        notes = self.notes_in.get(target, [])
        if len(notes) == 1:
            return notes[0], self._ranking.as_read(notes[0])
        if notes and (start := normal(hook).rstrip(".… ")):
            notes = [note for note in notes if normal(note.gist).startswith(start)] or notes
        ranked = ((note, self._ranking.as_read(note)) for note in notes)
        return max(ranked, key=lambda pair: pair[1].score, default=None)

    def _for_file(self, path: str) -> Iterator[Offer]:
        notes, host = self.notes_in[path], self._layout.host
        loaded_anyway = (host is Host.OPENCLAW and path.lower() == "user.md") or (
            host is Host.LETTA and path.startswith("system/")
        )
        if (
            loaded_anyway
            or notes[0].instruction
            or path in (self._layout.index, self._layout.overflow)
        ):
            return
        if notes[0].is_file:
            yield _quoting(notes[0], whole=True)
            return
        ranks = self._ranking.notes
        yield from (_quoting(note, whole=False) for note in notes if ranks[note.id].proven)
        if sound := [note for note in notes if not ranks[note.id].doubted]:
            tops = {note.headings[:1] for note in notes}
            titled = len(tops) == 1 and bool(notes[0].headings)
            title = notes[0].headings[0] if titled else PurePosixPath(path).stem.replace("-", " ")
            subjects = [heading for note in notes for heading in note.headings[titled:][:1]]
            room = hooks.room_beside(f"- [{title}]({path}) — ")
            hook = hooks.contents(subjects, room) or hooks.shortened(sound[0].gist, room)
            yield Offer(sound[0], _titled(title), hook, whole=True)


def topic_line(scope: Scope, memory: Memory, path: str) -> str:
    """Our line for a topic file. Empty if the file is none, or is gone."""
    notes = memory.documents[path].notes if path in memory.documents else ()
    if not notes or not notes[0].is_file:
        return ""
    return _with_line(scope, memory.layout, _quoting(notes[0], whole=True)).line


def _with_line(scope: Scope, layout: Layout, offer: Offer) -> Offer:
    text = readable(f"{offer.title}\n{offer.hook}")
    title, _, hook = text.partition("\n")
    # A secret is not copied to where every session would load it.
    if (masked := redact(text, scope.options.redact)) != text:
        title, hook = title if masked.startswith(f"{title}\n") else "Note", ""
    line = index_line(
        layout.index or "", title, offer.note.path, hooks.inert(hook), str(layout.root)
    )
    line = line.replace(" @", " \\@") if " @" in title else line
    return Offer(offer.note, title, hook, offer.whole, line)


def _quoting(note: Note, *, whole: bool) -> Offer:
    title = _titled(note.title)
    room = max(hooks.room_beside(f"- [{title}]({note.path}) — "), 2 * hooks.SHORTEST_HOOK)
    return Offer(note, title, hooks.shortened(note.gist, room), whole)


def _titled(title: str) -> str:
    title = " ".join(title.split())
    return title if len(title) <= 80 else f"{title[:79].rpartition(' ')[0] or title[:79]}…"
