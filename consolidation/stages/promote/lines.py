"""Write our own index lines, and keep them in step with a decision on review (rule 8).

A line is `- [Title](file.md) — hook`. Its words come from the note, so it adds no fact.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from consolidation.changes.model import Edit
from consolidation.memory import Memory
from consolidation.memory.compose import index_line
from consolidation.memory.hosts.layout import Host
from consolidation.memory.notes import Note
from consolidation.scope import Scope
from consolidation.stages.promote.injected_list import InjectedList
from consolidation.stages.wiki.files import index_path
from consolidation.store import listing
from consolidation.store.database import Database, open_store
from consolidation.text.hashing import digest
from consolidation.text.markdown import links
from consolidation.text.sentences import one_line
from consolidation.text.shortening import inert, shorten
from consolidation.transcripts.redaction import redact

LONGEST_LINE = 150
"""Claude Code asks for index lines under this many characters."""
LONGEST_TITLE = 80
FILE_HOOK, NOTE_HOOK = 60, 120
"""The characters that a hook may have, however long its link is."""


@dataclass(frozen=True)
class NewLine:
    """An index line that we would write."""

    note: Note
    """The note that it quotes. For a file of many notes, the first that is not in doubt."""
    title: str
    hook: str
    text: str
    is_for_file: bool
    """Whether it stands for the whole file, rather than for one note in it."""


def note_line(listed: InjectedList, note: Note) -> NewLine:
    title = _short_title(note.title)
    hook = shorten(note.gist, _room(title, note.path, NOTE_HOOK))
    return _line(listed, note, title, hook, note.is_file)


def file_line(listed: InjectedList, notes: Sequence[Note], quoted: Note) -> NewLine:
    """Return the line for a file of many notes. It names their headings, or else quotes one."""
    has_title = len({note.headings[:1] for note in notes}) == 1 and bool(notes[0].headings)
    title = notes[0].headings[0] if has_title else PurePosixPath(quoted.path).stem.replace("-", " ")
    headings = (heading for note in notes for heading in note.headings[has_title:][:1])
    room = _room(title, quoted.path, FILE_HOOK)
    hook = _contents(headings, room) or shorten(quoted.gist, room)
    return _line(listed, quoted, _short_title(title), hook, True)


def topic_line(listed: InjectedList, path: str) -> str:
    """Return the text of the line for a topic file, or "" if there is no such file."""
    document = listed.memory.documents.get(path)
    notes = document.notes if document else ()
    return note_line(listed, notes[0]).text if notes and notes[0].is_file else ""


def wiki_link_edits(scope: Scope, memory: Memory, has_wiki: bool) -> list[Edit]:
    """Return the edits that add the link to the wiki, if there is room, or that remove it."""
    if not (listed := _existing_list(scope, memory)):
        return []
    index, line = listed.index, listed.wiki_link
    texts = {piece: piece.text for piece in index.pieces if has_wiki or piece.text != line}
    targets = {link.target for link in links(listed.text, index.path)}
    if has_wiki and index_path(memory) not in targets:
        texts[index.new_piece(line, None)] = line
        if not listed.size_with(texts).within(listed.limit):
            return []
    return index.edits_for(texts)


def own_line_edits(
    scope: Scope, memory: Memory, changed: Collection[str], added: Collection[str]
) -> list[Edit]:
    """Return the edits that update our lines for `changed` files and list `added` ones.

    Nothing is ranked, so a new note gets a line only if there is room.
    """
    if not (listed := _existing_list(scope, memory)):
        return []
    index, texts = listed.index, listed.index.texts()
    with open_store(scope) as db:
        ours = OwnLines(db)
        for piece in index.pieces:
            entry = index.entries.get(int(piece.start))
            if entry and entry.target in changed and piece.text in ours:
                texts[piece] = topic_line(listed, entry.target)
        for path in () if memory.layout.host is Host.OPENCLAW else added:
            if path not in memory.entries_to and (line := topic_line(listed, path)):
                longer = texts | {listed.new_line(line): line}
                if listed.size_with(longer).within(listed.target):
                    texts = longer
        record_own_lines(db, (text for _, text in texts.items() - index.texts().items()))
    return index.edits_for(texts)


def _existing_list(scope: Scope, memory: Memory) -> InjectedList | None:
    """Return the list if it has any line. Only the promote stage starts one."""
    listed = InjectedList(scope, memory)
    return listed if listed.is_editable and listed.index.pieces else None


def _line(listed: InjectedList, note: Note, title: str, hook: str, is_for_file: bool) -> NewLine:
    """Put a line together, without any part that holds a secret, since every session loads it."""
    both = f"{title}\n{hook}"
    if (masked := redact(both, listed.scope.options.redact)) != both:
        title, hook = title if masked.startswith(f"{title}\n") else "Note", ""
    root = str(listed.memory.layout.root)
    text = index_line(listed.index.path, title, note.path, inert(hook), root)
    text = text.replace(" @", " \\@") if " @" in title else text
    return NewLine(note, title, hook, text, is_for_file)


def _room(title: str, path: str, least: int) -> int:
    """Return how many characters the hook may have beside this link."""
    return max(LONGEST_LINE - len(f"- [{title}]({path}) — "), least)


def _short_title(title: str) -> str:
    title = one_line(title)
    start = title[: LONGEST_TITLE - 1]
    return title if len(title) <= LONGEST_TITLE else f"{start.rpartition(' ')[0] or start}…"


def _contents(headings: Iterable[str], limit: int) -> str:
    """Return a hook that names as many of the headings as fit."""
    plain = [text for text in dict.fromkeys(headings) if text and not re.search(r"[\[<]", text)]
    taken: list[str] = []
    for heading in plain:
        if len("; ".join([*taken, heading])) < limit:
            taken.append(heading)
    return "; ".join(taken) + ("…" if 0 < len(taken) < len(plain) else "")


class OwnLines:
    """The lines that dream wrote, known by their hashes. It may reword or remove only these."""

    def __init__(self, db: Database) -> None:
        self._hashes = listing.own_lines(db)

    def __contains__(self, line: str) -> bool:
        return digest(line.strip()) in self._hashes


def record_own_lines(db: Database, lines: Iterable[str]) -> None:
    listing.add_own_lines(db, {digest(line.strip()) for line in lines if line})
