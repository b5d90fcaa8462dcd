"""Find the words that a rewrite exchanges, and make the same exchange in another text."""

import re
import unicodedata
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from consolidation.text.hashing import normal
from consolidation.text.phrases import phrase_pattern, smallest_edit
from consolidation.text.tokens import literals, terms, tokens

END_MARKS = ".!…。 "
_MARKUP = re.compile(r'[`*\[\]"]|\((?!\))|(?<!\()\)')


class _Token(NamedTuple):
    """A token with the signs that belong to it, as in `$20`, `5%` and `print()`."""

    before: str
    word: re.Match[str]
    after: str


def wording(text: str) -> str:
    """Return a form that is the same for each copy of a claim."""
    return normal(text).rstrip(END_MARKS)


def substitutions(old: str, new: str) -> Iterator[tuple[str, str]]:
    """Yield each run of words that a rewrite replaces, with what replaces it."""
    ours, theirs = _with_signs(old), _with_signs(new)
    spelled = [[t.before + t.word[0] + t.after for t in side] for side in (ours, theirs)]
    steps = SequenceMatcher(None, spelled[0], spelled[1], autojunk=False)
    for tag, first, last, start, end in steps.get_opcodes():
        if tag == "replace":
            gone, come = ours[first:last], theirs[start:end]
            yield _spelled(gone, come), _spelled(come, gone)


def plain_substitutions(old: str, new: str) -> Iterator[tuple[str, str]]:
    """Yield the substitutions that leave backticks, brackets and emphasis paired."""
    return (s for s in substitutions(old, new) if _MARKUP.findall(s[0]) == _MARKUP.findall(s[1]))


def substitute(text: str, old: str, new: str, body: str) -> str:
    """Make a rewrite's substitutions in a text, except of words that the new `body` still has."""
    for gone, come in plain_substitutions(old, new):
        pattern = phrase_pattern(gone)
        if terms(gone) and not pattern.search(body):
            text = pattern.sub(come.replace("\\", "\\\\"), text)
    return text


def follow_rewrite(text: str, old: str, new: str, body: str = "") -> str:
    """Return a copy or summary of the claim `old` as it should read once that claim reads `new`.

    `body` is the note's text after the rewrite. The result is empty if nothing true is left.
    """
    if copy := phrase_pattern(old.rstrip(END_MARKS)).search(text):
        before, after = text[: copy.start()], text[copy.end() :]
        if not new:
            return (before + after.lstrip(END_MARKS)).strip()
        return before + smallest_edit(copy[0], old.rstrip(END_MARKS), new.rstrip(END_MARKS)) + after
    result = substitute(text, old, new, body)
    if wording(result) in wording(old) and wording(result) not in normal(body):
        return new  # It is a part of the old claim.
    if new:
        has_old_value = literals(result) & literals(old) - literals(body)
        return new if has_old_value and terms(result) <= terms(f"{old} {new}") else result
    is_paraphrase = 2 * len(terms(result) & terms(old) - terms(body)) >= len(terms(result)) > 0
    return "" if is_paraphrase and literals(result) <= literals(f"{old} {body}") else result


def _with_signs(text: str) -> list[_Token]:
    def sign(at: int) -> str:
        char = text[at : at + 1]
        return char if char and (char in "%#" or unicodedata.category(char) == "Sc") else ""

    return [
        _Token(sign(t.start() - 1), t, "()" if text.startswith("()", t.end()) else sign(t.end()))
        for t in tokens(text)
    ]


def _spelled(run: list[_Token], other: list[_Token]) -> str:
    """Return the text of a run, with the signs at its ends that the other run does not share."""
    first, last = run[0], run[-1]
    before = first.before if first.before != other[0].before else ""
    after = last.after if last.after != other[-1].after else ""
    return before + first.word.string[first.word.start() : last.word.end()] + after
