"""Build the edits that take forgotten claims, and no others, out of a memory folder."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterator

from consolidation.changes import edits
from consolidation.changes.model import Edit
from consolidation.memory import Memory
from consolidation.memory.compose import index_line
from consolidation.memory.front_matter import scalar
from consolidation.memory.notes import Claim, IndexEntry, Note, Part
from consolidation.memory.parsing import marked_block
from consolidation.stages.check.removals import cuts
from consolidation.text.hashing import normal
from consolidation.text.sentences import first_sentence, sentences
from consolidation.text.tokens import literals
from consolidation.transcripts.erasure import TextFilter

_MARK = "forgotten"
"""This replaces the text in a heading or a file's name, where brackets would be markup."""


def matching_claims(memory: Memory, texts: TextFilter) -> set[Claim]:
    """Return the claims and summaries that hold any part of one of the texts."""
    spans = {path: texts.spans(document.text) for path, document in memory.documents.items()}
    return {
        claim
        for note in memory.notes
        for claim in (*note.claims, *note.summaries)
        if any(start < claim.end and claim.start < end for start, end in spans[claim.path])
    }


def remove(memory: Memory, claims: Collection[Claim], texts: TextFilter) -> list[Edit]:
    """Remove the claims, then the texts from headings, comments and the names of files."""
    folder = _FolderEditor(memory, texts)
    for note in memory.notes:
        if note.is_file:
            folder.cut_topic_file(note, claims)
        else:
            folder.cut(note, claims)
    for entry in memory.entries:
        if entry.target in memory.documents:
            folder.rewrite_index_line(entry)
    return list(folder.edits())


def delete_all(memory: Memory) -> Iterator[Edit]:
    """Delete every note and page. An instruction file is the user's, and loses only our block."""
    for path, document in memory.documents.items():
        if not memory.layout.is_instructions(path):
            yield edits.delete(document)
        elif block := marked_block(document.text):
            yield edits.replace_span(document, *cuts(document.text, [block])[0], "")


class _FolderEditor:
    """Collects the cuts, replacements, deletions and renames for each file of a memory."""

    def __init__(self, memory: Memory, texts: TextFilter) -> None:
        self._memory, self._texts = memory, texts
        self._cut: dict[str, list[tuple[int, int]]] = defaultdict(list)
        self._replaced: dict[str, list[tuple[int, int, str]]] = defaultdict(list)
        self._deleted: set[str] = set()
        self._new_names: dict[str, str] = {}
        for path in filter(texts.spans, memory.documents.keys() - memory.pages.keys()):
            if path not in memory.layout.named:
                self._new_names[path] = self._free_name(path)

    def cut(self, note: Note, claims: Collection[Claim]) -> None:
        self._cut[note.path] += [(c.start, c.end) for c in note.body_claims if c in claims]

    def cut_topic_file(self, note: Note, claims: Collection[Claim]) -> None:
        """Cut the claims and rewrite the summaries, or delete the file if nothing is left."""
        left = [claim for claim in note.claims if claim not in claims]
        if len(left) == len(note.claims) and not any(s in claims for s in note.summaries):
            return
        if body := " ".join(claim.text for claim in left if claim.part is Part.BODY):
            self.cut(note, claims)
        elif own := [claim.text for claim in left if literals(claim.text) - literals(note.text)]:
            body = " ".join(dict.fromkeys(own))  # A summary's own detail is not the text to forget.
            self._replaced[note.path].append((note.start, note.end, body))
        else:
            self._deleted.add(note.path)
            return
        for summary in (summary for summary in note.summaries if summary.part is not Part.TITLE):
            repeats = normal(summary.text).rstrip(".… ") in normal(body)
            if summary not in left and (summary in claims or not repeats):
                self._summarise(summary, body, is_claim=summary in note.claims)

    def rewrite_index_line(self, entry: IndexEntry) -> None:
        """Give the index line of a longer file new words, if it repeats something that is cut."""
        document, gone = self._memory.documents[entry.target], self._cut[entry.target]
        if entry.hook and not any(note.is_file for note in document.notes):
            cut = normal(" ".join(document.text[slice(*span)] for span in gone))
            if self._texts.spans(entry.hook) or normal(entry.hook).rstrip(".… ") in cut:
                claims = (claim for note in document.notes for claim in note.claims)
                hook = next((c.text for c in claims if (c.start, c.end) not in gone), "")
                end = entry.hook_start + len(entry.hook)
                self._replaced[entry.path].append((entry.hook_start, end, first_sentence(hook)))

    def edits(self) -> Iterator[Edit]:
        for path, document in self._memory.documents.items():
            if path in self._deleted or path in self._new_names:
                yield edits.delete(document)
            if path in self._new_names and path not in self._deleted:
                yield edits.create(self._new_names[path], self._text(path))
            elif path not in self._deleted and not document.is_page:
                yield from edits.rewrite(document, self._text(path))

    def _summarise(self, summary: Claim, body: str, *, is_claim: bool) -> None:
        """Replace a summary. One that is a claim itself keeps its other sentences."""
        parts = (summary.text[slice(*span)] for span in sentences(summary.text) if is_claim)
        text = " ".join(p for p in parts if not self._texts.spans(p)) or first_sentence(body)
        if summary.part is Part.DESCRIPTION:
            text = scalar(text)
        self._replaced[summary.path].append((summary.start, summary.end, text))

    def _text(self, path: str) -> str:
        """Return the file's new text, with its index lines following deletions and renames."""
        document = self._memory.documents[path]
        text, changes = document.text, self._replaced[path]
        for entry in document.entries:
            if entry.target in self._deleted or entry.target in self._new_names:
                hook = next((new for at, _, new in changes if at == entry.hook_start), entry.hook)
                changes = [c for c in changes if not entry.start <= c[0] < entry.end]
                line = ""
                if entry.target not in self._deleted:
                    line = index_line(path, entry.title, self._new_names[entry.target], hook)
                changes.append((entry.start, entry.end, line))
        changes += [(start, end, "") for start, end in cuts(text, self._cut[path])]
        for start, end, new in sorted(changes, reverse=True):
            text = text[:start] + new + text[end:]
        return self._texts(text, _MARK)

    def _free_name(self, path: str) -> str:
        stem, suffix = posixpath.splitext(path)
        taken = {name.lower() for name in (*self._memory.versions, *self._new_names.values())}
        stem = self._texts(stem, _MARK)
        names = (f"{stem}{f'-{n}' if n > 1 else ''}{suffix}" for n in range(1, len(taken) + 2))
        return next(name for name in names if name.lower() not in taken)
