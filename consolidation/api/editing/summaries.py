"""Work out what a note's summaries, its description and index lines, say after a person's edit.

Nobody reviews the result, so a summary only takes a word for a word, or the person's own sentence.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property

from consolidation.api.editing.editable import EditableText, editable_summary, unmasked
from consolidation.errors import ConflictError, UsageError
from consolidation.memory.blocks import sentences_of
from consolidation.memory.notes import Claim, Note, Part
from consolidation.scope import Scope
from consolidation.text.hashing import normal
from consolidation.text.phrases import (
    END_MARKS,
    capitalised_words,
    follow_rewrite,
    inflections,
    phrase_pattern,
    plain_substitutions,
    statements,
    unit_after,
)
from consolidation.text.sentences import one_line
from consolidation.text.tokens import is_literal, literals, stem, terms, tokens, words
from consolidation.text.wordlists import NEGATIONS, STOP_WORDS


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


def reword_summary(
    text: str, old: str, new: str, body: str, titles: str, *, is_title: bool
) -> str | None:
    """Return a summary as it reads after `old` became `new`, in a note whose body is now `body`.

    The result is empty if nothing of it is left, and None if a person must word it.
    """
    for gone, come in _changed_sentences(old, new):
        edit = _SentenceEdit(gone, come, body, titles)
        result = edit.title(text) if is_title else edit.summary(text)
        if result is None:
            return None
        text = result
    return text


def _changed_sentences(old: str, new: str) -> Iterator[tuple[str, str]]:
    """Yield each sentence that has gone, with the new one most like it, or else an empty one."""
    ours, theirs = sentences_of(old), sentences_of(new)
    steps = SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes()
    for _, first, last, start, end in (step for step in steps if step[0] != "equal"):
        for gone in (sentence for sentence in ours[first:last] if sentence not in theirs):
            shared = {come: len(terms(gone) & terms(come)) for come in theirs[start:end]}
            yield gone, max(shared, key=shared.__getitem__, default="")


@dataclass(frozen=True)
class _SentenceEdit:
    """The edit of one sentence, in a note with this body and these titles."""

    old: str
    new: str
    body: str
    titles: str

    def summary(self, text: str) -> str | None:
        """Replace the clause that the edit outdates. None if that clause said anything more."""
        if self._is_copied_in(text):
            return follow_rewrite(text, self.old, self.new, self.body)
        kept, replacement = "", self.new.rstrip(END_MARKS)
        for clause, end in statements(self._swapped(text)):
            if not self._outdates(clause):
                kept += clause + end
                continue
            said = terms(clause) - NEGATIONS
            names_subject = said <= terms(self.titles) - self._values
            if names_subject or not said <= terms(f"{self.old} {self.new} {self.titles}"):
                return None
            kept += replacement and replacement + (end or "." * clause.endswith("."))
            replacement = ""
        return text if kept == text else kept.rstrip("; ；")

    def title(self, text: str) -> str | None:
        """Swap the title's words as the edit did. None if it still states something outdated."""
        if self._is_copied_in(text):
            return follow_rewrite(text, self.old, self.new, self.body) or None
        text = self._swapped(text)
        is_statement = not (STOP_WORDS | NEGATIONS).isdisjoint(words(text))
        if is_statement and terms(text) & terms(self.old):
            outdated = terms(text) & self._lost or (self._flips_negation and _is_negated(text))
        else:
            outdated = terms(text) & self._lost & self._values
        return None if outdated else text

    def _is_copied_in(self, text: str) -> bool:
        return bool(phrase_pattern(self.old.rstrip(END_MARKS)).search(text))

    def _outdates(self, clause: str) -> bool:
        """Whether the clause restates something that the edit removed or negated."""
        if not terms(clause) & terms(self.old) - NEGATIONS:
            return False
        stands = normal(self.body.replace(self.new, "") if self._flips_negation else self.body)
        if phrase_pattern(clause.rstrip(END_MARKS)).search(stands):
            return False
        return self._flips_negation or not self._lost.isdisjoint(_stems(clause))

    @cached_property
    def _flips_negation(self) -> bool:
        return bool(self.new) and _is_negated(self.old) != _is_negated(self.new)

    @cached_property
    def _values(self) -> set[str]:
        """The terms of the old sentence's numbers, code and names."""
        return terms(" ".join([*literals(self.old), *capitalised_words(self.old)]))

    @cached_property
    def _lost(self) -> set[str]:
        """The stems that the edit removes. An ordinary word counts if the whole note lacks it."""
        removed = Counter(_stems(self.old)) - Counter(_stems(self.new))
        return removed.keys() - NEGATIONS - (terms(self.body) - self._values)

    def _swapped(self, text: str) -> str:
        """Exchange in the text each value or word that the edit exchanged for one of its kind."""
        if SequenceMatcher(None, words(self.old), words(self.new), False).ratio() < 0.5:
            return text
        swaps, places = Counter(plain_substitutions(self.old, self.new)), {}
        for (gone, come), count in swaps.items():
            alike = len(gone.split()) == len(come.split()) or (literals(gone) and literals(come))
            if alike and len(phrase_pattern(gone).findall(self.old)) == count:
                for old, new in inflections(gone, come):
                    found = list(phrase_pattern(old).finditer(text))
                    if len(found) == 1 and self._means_the_same(found[0]):
                        places[found[0].span()] = new
        done = len(text)
        for (start, end), new in sorted(places.items(), reverse=True):
            if end <= done:
                text, done = text[:start] + new + text[end:], start
        return text

    def _means_the_same(self, found: re.Match[str]) -> bool:
        """Whether these words of a summary refer to the edited sentence, and do not just match."""
        text, (start, end) = found.string, found.span()
        around = (t for t in tokens(text) if t.start() < end and t.end() > start)
        if not is_literal(found[0]) and any(t.start() < start or t.end() > end for t in around):
            return False
        if not terms(unit_after(found)) <= terms(self.old):
            return False
        own, said = _stems(found[0]), f" {' '.join(_stems(self.old))} "
        phrases = [[*_stems(text[:start])[-1:], *own], [*own, *_stems(text[end:])[:1]]]
        if any(phrase != own and f" {' '.join(phrase)} " in said for phrase in phrases):
            return True
        return bool(terms(found[0])) and not phrase_pattern(found[0]).search(self.body)


def _stems(text: str) -> list[str]:
    return [stem(word) for word in words(text)]


def _is_negated(text: str) -> bool:
    return not NEGATIONS.isdisjoint(words(text))
