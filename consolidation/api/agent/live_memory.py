"""Read and write the notes for an agent. Each write is a logged change that applies at once."""

import posixpath
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from consolidation.api.display import masked
from consolidation.changes import edits, proposals, writer
from consolidation.changes.model import AGENT, Draft, Edit, Kind, Status
from consolidation.errors import ConflictError, UsageError
from consolidation.focus import new_run_id
from consolidation.memory import load_memory
from consolidation.memory.compose import free_path, note_file, slug, takes_new_notes
from consolidation.memory.folder import FILE_BYTES, refresh_mirror
from consolidation.memory.hosts.layout import Host, all_files, layout_of
from consolidation.memory.notes import Document
from consolidation.memory.parsing import PAGE_MARK, parse
from consolidation.scope import Scope
from consolidation.stages.promote import usage
from consolidation.tally import Tally
from consolidation.text.decoding import UndecodableError, decode
from consolidation.text.hashing import digest, normal
from consolidation.text.sentences import first_sentence
from consolidation.text.tokens import words
from consolidation.transcripts.redaction import MASK, redact

_SECRET = "The text holds a secret, so nothing was saved. Say where it is kept instead."


class LiveMemory:
    """A scope's folder as one session sees it. Paths are relative to it, and stay inside it."""

    def __init__(self, scope: Scope, session: str | None = None) -> None:
        self.scope, self.run = scope, new_run_id()
        self.session = session or f"live-{self.run}"

    def is_folder(self, path: str) -> bool:
        return self._file(path).is_dir()

    def files(self, folder: str = "") -> list[str]:
        """List the files at or under a path, without hidden ones and links."""
        refresh_mirror(self.scope, Tally())
        layout, start = layout_of(self.scope), self._file(folder)
        found = all_files(start) if start.is_dir() else filter(Path.exists, [start])
        return sorted(layout.relative(str(file)) for file in found)

    def read(self, name: str) -> str:
        """Return a file or a named note, with secrets masked, and count that as a use of it."""
        memory = load_memory(self.scope)
        if note := memory.by_id.get(name):
            notes, text = [note], memory.documents[name].text if note.is_file else note.text
        elif name in memory.documents or self._file(name).is_file():
            document = memory.documents.get(name) or self._document(name)
            notes, text = [n for n in memory.notes if n.path == document.path], document.text
        else:
            notes = memory.named(name)
            text = "\n".join(note.text for note in notes)
        usage.record(self.scope, [note.id for note in notes], self.session)
        return masked(self.scope, text)

    def save_note(self, title: str, text: str, kind: str = "project") -> str:
        """Add a topic file, unless a note says just this already, and return the note's id."""
        memory = load_memory(self.scope)
        if not words(text):
            raise UsageError("The note has no text, so nothing was saved.")
        if not takes_new_notes(memory.layout):
            raise UsageError(f"{self.scope.label} is not a folder that takes new notes.")
        if same := next((note for note in memory.notes if normal(note.text) == normal(text)), None):
            return same.id
        self._refuse_secrets(title, text)
        summary = first_sentence(text)
        name = title if words(title) else summary
        path = free_path(memory, name)
        content = note_file(memory.layout, slug(name), summary, text, kind, datetime.now(UTC))
        self.create(path, content)
        return path

    def create(self, path: str, text: str) -> None:
        self._refuse_secrets(path, text)
        self._commit(Kind.ADD, "wrote this file", [edits.create(self._relative(path), text)])

    def replace(self, path: str, old: str, new: str) -> None:
        """Replace a text that stands in the file exactly once."""
        document, old = self._document(path), old.replace("\r\n", "\n")
        if (count := document.text.count(old)) != 1 or not old:
            raise UsageError(f"The text to replace stands {count} times in {path}, not once.")
        start = document.text.index(old)
        self._splice(document, start, start + len(old), new)

    def insert(self, path: str, line: int, text: str) -> None:
        """Add lines after the line with this number. 0 is the top."""
        document = self._document(path)
        lines = edits.lines_of(document.text)
        if not 0 <= line <= len(lines):
            raise UsageError(f"{path} has {len(lines)} lines. Give a line from 0 to {len(lines)}.")
        above = "".join(lines[:line])
        lead = "\n" if above and not above.endswith("\n") else ""
        self._splice(document, len(above), len(above), lead + text.rstrip("\n") + "\n")

    def delete(self, path: str) -> None:
        """Delete a file, or a folder's files."""
        gone = [edits.delete(self._document(file)) for file in self._existing(path)]
        self._commit(Kind.RETIRE, "deleted this", gone)

    def move(self, path: str, target: str) -> None:
        """Rename a file or a folder. Nothing is overwritten."""
        self._refuse_secrets(target)
        moved = []
        for file in self._existing(path):
            try:
                saved = decode(self._file(file).read_bytes(), "surrogateescape")
            except UndecodableError as error:
                raise UsageError(f"{file}: {error}") from None
            name = self._relative(target + file.removeprefix(self._relative(path)))
            moved.append(Edit(path=name, old=None, new=saved.raw, encoding=saved.encoding))
            moved.append(edits.delete(self._document(file)))
        self._commit(Kind.REPAIR, "renamed this", moved)

    def _file(self, path: str) -> Path:
        """Resolve a path, and refuse one that is hidden or leads out of the memory."""
        layout = layout_of(self.scope)
        inner = path.removeprefix(f"{layout.folder}/") if layout.folder else path
        hidden = any(part.startswith(".") and part != "." for part in inner.split("/"))
        if hidden or "\\" in path or not path.isprintable() or posixpath.isabs(path):
            raise UsageError(f"{path!r} is no plain path inside the memory folder.")
        file = (layout.root / path).resolve()
        if self.scope.folder and self.scope.folder in file.parents:
            return file
        beside = layout.host is Host.FILE and path not in layout.named and not layout.in_wiki(path)
        if beside or not file.is_relative_to(layout.root):
            raise UsageError(f"{path!r} leads out of the memory folder.")
        return file

    def _relative(self, path: str) -> str:
        return layout_of(self.scope).relative(str(self._file(path)))

    def _existing(self, path: str) -> list[str]:
        if self._file(path) == self.scope.root:
            raise UsageError("The memory folder itself stays. Name a file or a folder in it.")
        if not (files := self.files(path)):
            raise UsageError(f"{path} does not exist.")
        return files

    def _document(self, path: str) -> Document:
        refresh_mirror(self.scope, Tally())
        file = self._file(path)
        if not file.is_file():
            raise UsageError(f"{path} does not exist, or is no file.")
        if file.stat().st_size > FILE_BYTES:
            raise UsageError(f"{path} has more than {FILE_BYTES:,} bytes.")
        return parse(self._relative(path), file.read_bytes(), datetime.now(UTC))

    def _splice(self, document: Document, start: int, end: int, new: str) -> None:
        new = new.replace("\r\n", "\n")
        text, patterns = document.text, self.scope.options.redact
        after = text[:start] + new + text[end:]
        if redact(after, patterns).count(MASK) > redact(text, patterns).count(MASK):
            raise UsageError(_SECRET)
        self._refuse_secrets(new)
        if after == text:
            raise UsageError("The new text is the same as the old, so nothing was changed.")
        self._commit(Kind.REWRITE, "edited this file", edits.rewrite(document, after))

    def _refuse_secrets(self, *texts: str) -> None:
        if any(redact(text, self.scope.options.redact) != text for text in texts):
            raise UsageError(_SECRET)

    def _commit(self, kind: Kind, action: str, changed: Sequence[Edit]) -> None:
        """Log the edits as one change, and apply it. Pages and the list follow at night."""
        layout, paths = layout_of(self.scope), edits.paths_of(changed)
        for edit in changed:
            if layout.is_instructions(edit.path):
                raise UsageError(f"{edit.path} holds the user's instructions. Only they change it.")
            if layout.in_wiki(edit.path) or PAGE_MARK in (edit.new or ""):
                raise UsageError(f"{edit.path} is rendered from the notes. Change those instead.")
            if len((edit.new or "").encode(errors="replace")) > FILE_BYTES:
                raise UsageError(f"{edit.path} may have at most {FILE_BYTES:,} bytes.")
        draft = Draft(
            kind=kind,
            slot=f"live:{digest(*paths)}",
            reason=f"The agent {action} during a session.",
            notes=tuple(paths),
            edits=tuple(changed),
        )
        change = writer.apply(self.scope, proposals.record(self.scope, self.run, AGENT, draft))
        if change.status is not Status.APPLIED:
            raise ConflictError(change.remark)
