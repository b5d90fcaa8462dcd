"""Work out what a note's description and index lines say after a person's edit."""

import re
from collections.abc import Mapping, Sequence

from consolidation.api.passages import Passage, masked, summary_passage
from consolidation.errors import ConflictError, UsageError
from consolidation.memory.notes import Claim, Note, Part
from consolidation.scope import Scope
from consolidation.stages.rewording import Rewording, sentences_of
from consolidation.transcripts.redaction import MASK


class SummaryError(UsageError):
    """An edit may outdate summaries that cannot follow it. Nothing was written."""

    def __init__(self, passages: Sequence[Passage]) -> None:
        self.passages = tuple(passages)
        places = " and ".join(passage.place for passage in passages)
        super().__init__(f"Nothing is saved yet. Check that {places} would still be right.")


class Summaries:
    """Collects the new text of each summary. `typed` holds a person's own, by key."""

    def __init__(self, scope: Scope, typed: Mapping[str, str]) -> None:
        self._scope, self._typed = scope, typed
        self._texts: dict[Claim, str] = {}
        self._unsettled: list[Passage] = []

    def follow(
        self, note: Note, start: Mapping[Claim, str], edited: Sequence[tuple[str, str]], body: str
    ) -> None:
        """Carry the edited texts of a note, old and new, into summaries that read as in `start`."""
        titles = " ".join([note.title, *(s.text for s in start if s.part is Part.TITLE)])
        for summary, shown in start.items():
            text: str | None = shown
            for old, new in edited:
                rewording = Rewording(old, new, body, titles)
                text = text and rewording.summary(text, is_title=summary.part is Part.TITLE)
            if summary.key in self._typed:
                text = self._own_words(summary)
            if text is None:
                self._unsettled.append(summary_passage(self._scope, summary, shown))
            else:
                self.take({summary: text}, body if note.is_file else "")

    def take(self, texts: Mapping[Claim, str], body: str) -> None:
        """Record summaries. The body's first sentence stands in for one that is empty."""
        for summary, text in texts.items():
            text = text or next(iter(sentences_of(body)), "")
            if summary.part is Part.TITLE and text != summary.text:
                text = re.sub(r"\\.|([\[\]\\])", lambda m: "\\" * bool(m[1]) + m[0], text)
            self._texts[summary] = text

    def settled(self) -> dict[Claim, str]:
        """The summaries that change. Raises `SummaryError` for those that a person must word."""
        if self._unsettled:
            raise SummaryError(self._unsettled)
        if self._typed.keys() - {summary.key for summary in self._texts}:
            raise ConflictError("The description or index line has changed since it was shown.")
        return {summary: text for summary, text in self._texts.items() if text != summary.text}

    def _own_words(self, summary: Claim) -> str:
        if text := " ".join(self._typed[summary.key].split()):
            return unmasked(self._scope, summary.text, text)
        place = summary_passage(self._scope, summary, "").place
        raise UsageError(f"Give {place} some words. It cannot be empty.")


def unmasked(scope: Scope, actual: str, typed: str) -> str:
    """What the person saw masked or decoded goes back as it was, where they left it alone."""
    shown = masked(scope, actual)
    originals = dict(zip(shown.split(), actual.split(), strict=False))
    aligned = len(shown.split()) == len(actual.split())
    if aligned and len(set(actual.split())) == len(originals):
        typed = re.sub(r"\S+", lambda word: originals.get(word[0], word[0]), typed)
    if typed.count(MASK) > actual.count(MASK):
        raise UsageError(
            f"The text has a secret shown as {MASK}. Remove it, or edit the file itself."
        )
    return typed
