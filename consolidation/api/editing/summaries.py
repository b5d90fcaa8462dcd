"""Work out what a note's summaries, its description and index lines, say after a person's edit."""

import re
from collections.abc import Mapping, Sequence

from consolidation.api.editing.editable import EditableText, editable_summary, unmasked
from consolidation.api.editing.rewording import reword_summary
from consolidation.errors import ConflictError, UsageError
from consolidation.memory.blocks import sentences_of
from consolidation.memory.notes import Claim, Note, Part
from consolidation.scope import Scope
from consolidation.text.sentences import one_line


class SummaryError(UsageError):
    """An edit may outdate a description or index line that a person must word. Nothing is saved."""

    def __init__(self, passages: Sequence[EditableText]) -> None:
        self.passages = tuple(passages)
        places = " and ".join(passage.place for passage in passages)
        super().__init__(f"Nothing is saved yet. Check that {places} would still be right.")


class SummaryUpdates:
    """Collects the new text of each summary. `typed` holds those that the person gave, by key."""

    def __init__(self, scope: Scope, typed: Mapping[str, str] | None) -> None:
        self._scope, self._typed = scope, typed or {}
        self._texts: dict[Claim, str] = {}
        self._to_ask: list[EditableText] = []

    def follow(
        self, note: Note, shown: Mapping[Claim, str], edited: Sequence[tuple[str, str]], body: str
    ) -> None:
        """Carry a note's edits, each an old and a new text, into summaries that read as `shown`."""
        titles = " ".join([note.title, *(s.text for s in shown if s.part is Part.TITLE)])
        for summary, before in shown.items():
            text: str | None = before
            is_title = summary.part is Part.TITLE
            for old, new in edited:
                text = text and reword_summary(text, old, new, body, titles, is_title=is_title)
            if summary.key in self._typed:
                text = self._typed_text(summary)
            if text is None:
                self._to_ask.append(editable_summary(self._scope, summary, before))
            else:
                self.set(summary, text, body if note.is_file else "")

    def set(self, summary: Claim, text: str, body: str) -> None:
        """Record a summary's text. The body's first sentence stands in for an empty one."""
        text = text or next(iter(sentences_of(body)), "")
        if summary.part is Part.TITLE and text != summary.text:  # A title is a link's text.
            text = re.sub(r"\\.|([\[\]\\])", lambda m: "\\" * bool(m[1]) + m[0], text)
        self._texts[summary] = text

    def changed(self) -> dict[Claim, str]:
        """Return the summaries that change, or raise `SummaryError` if a person must word some."""
        if self._to_ask:
            raise SummaryError(self._to_ask)
        if self._typed.keys() - {summary.key for summary in self._texts}:
            raise ConflictError("The description or index line has changed since it was shown.")
        return {summary: text for summary, text in self._texts.items() if text != summary.text}

    def _typed_text(self, summary: Claim) -> str:
        if text := one_line(self._typed[summary.key]):
            return unmasked(self._scope, summary.text, text)
        place = editable_summary(self._scope, summary, "").place
        raise UsageError(f"Give {place} some words. It cannot be empty.")
