"""Verify a merged text: it must keep every detail of both notes, and add none (rules 1 and 5)."""

import re

from consolidation.engines.protocol import NotePair
from consolidation.memory.notes import Note
from consolidation.memory.statements import analyse
from consolidation.text.clauses import Clause
from consolidation.text.links import links
from consolidation.text.note_kinds import has_condition, has_exception
from consolidation.text.senses import senses
from consolidation.text.steps import loses_a_step
from consolidation.text.values import keeps_code
from consolidation.verify.refusals import Refused
from consolidation.verify.values import invented
from consolidation.verify.vetoes import difference, may_deny

_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_HEADING = re.compile(r"^#+ +(.+)", re.MULTILINE)


def check_details(pair: NotePair, text: str) -> None:
    """Raise `Refused` unless `text` can stand for both notes."""
    notes = (pair.first, pair.second)
    merged = analyse(text)
    if not merged.statements:
        raise Refused("the merged note is empty")
    for note, other in (notes, notes[::-1]):
        if merged.lacks(analyse(note.text).values) or _marks(note.text, note) - _marks(text, note):
            raise Refused("the merged note loses a name, value or link")
        if not keeps_code(note.text, text):
            raise Refused("the merged note loses or changes a command")
        if _loses_words(note, other, text):
            raise Refused("the merged note leaves out something that a note says")
        if loses_a_step(note.text, text):
            raise Refused("the merged note drops or reorders a step")
    if _reverses(pair, text):
        raise Refused("the merged note turns a statement round")
    sources = [note.searchable for note in notes]
    new = merged.terms - senses("\n".join(sources))
    if (
        invented(_without_openers(text), sources)
        or len(new) > 1 + len(merged.terms) // 8
        or any(len(clause.terms & new) > len(clause.terms) / 2 for clause in merged.clauses)
    ):
        raise Refused("the merged note has something that neither note says")


def _marks(text: str, note: Note) -> set[str]:
    """Return the text's links and comments, which must be kept although they state nothing."""
    return {link.target for link in links(text, note.path)} | set(_COMMENT.findall(text))


def _loses_words(note: Note, other: Note, text: str) -> bool:
    """Whether the merged text leaves out a shared term, a heading, an exception or a clause.

    A clause may go only if the other note words it differently, and that wording stays.
    """
    ours, theirs, kept = analyse(note.text), analyse(other.text), senses(text)
    if (ours.terms & theirs.terms) - kept or senses(" ".join(_HEADING.findall(note.text))) - kept:
        return True
    if has_exception(note.text) and not has_condition(text):
        return True
    rewordings = [c for c in theirs.clauses if c.terms - ours.terms and _is_kept(c, kept)]
    return any(
        not _is_kept(clause, kept) and not any(clause.terms & c.terms for c in rewordings)
        for clause in ours.clauses
    )


def _is_kept(clause: Clause, kept: frozenset[str]) -> bool:
    return len(clause.terms - kept) <= len(clause.terms) // 3


def _reverses(pair: NotePair, text: str) -> bool:
    """Whether the text drops or adds a negation. It may take either note's way of forbidding."""
    notes = (pair.first.text, pair.second.text)
    both = "\n\n".join(notes)
    denied = all(may_deny(analyse(text), analyse(source)) for source in (both, *notes))
    return denied or difference(text, both) is not None


def _without_openers(text: str) -> str:
    """Lower-case the first word of each sentence, so that a new one is not taken for a name."""
    said = (statement.text for statement in analyse(text).statements)
    return "\n".join(re.sub(r"^[A-Z][a-z]+\b", lambda word: word[0].lower(), s) for s in said)
