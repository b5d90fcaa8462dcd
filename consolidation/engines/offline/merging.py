"""Offline merge: one note is covered by the other. Words that are not covered are kept."""

import re
from collections.abc import Iterator, Sequence

from consolidation.engines.offline.coverage import LIMITS, agree, covers, intruders
from consolidation.engines.offline.paraphrases import restates
from consolidation.engines.protocol import MergeDecision, Pair
from consolidation.memory.blocks import blocks
from consolidation.memory.notes import Note
from consolidation.night_context import NightContext
from consolidation.text.statements import keeps_code, read, senses, statement
from consolidation.text.words import words

_COPY_MARKS = senses("copy duplicate dup original old new second third fourth fifth last later")
_SMALL_WORDS = LIMITS | {"before", "after", "first", "over", "under", "above", "below", "within"}
"""They are no terms, and yet a sentence is another without them."""


def merge(context: NightContext, pairs: Sequence[Pair]) -> Iterator[MergeDecision]:
    for pair in pairs:
        lesser, fuller = sorted((pair.second, pair.first), key=_fullness)
        same = (
            agree(fuller.text, lesser.text)
            and not _named_apart(lesser, fuller)
            and (covers(fuller.text, lesser.text) or _paraphrases(context, fuller, lesser))
        )
        if same and (text := _joined(lesser, fuller)):
            yield MergeDecision(pair, fuller, text, _reason(lesser, fuller, text))
        else:
            yield MergeDecision(pair)


def _paraphrases(context: NightContext, fuller: Note, lesser: Note) -> bool:
    """In notes that were written side by side, other words mean another point."""
    together = lesser.path == fuller.path or (lesser.origin and lesser.origin == fuller.origin)
    return not together and restates(context.embedder, fuller.text, lesser.text)


def _fullness(note: Note) -> tuple[int, int]:
    reading = read(note.text)
    return len(reading.terms), len(reading.values)


def _named_apart(one: Note, other: Note) -> bool:
    """`staging-db` and `prod-db` may hold the same words, and only their names tell them apart."""
    titles = [
        {term for term in senses(note.title) - _COPY_MARKS if len(term) > 1 and term.isalpha()}
        for note in (one, other)
    ]
    said = read(one.text).terms | read(other.text).terms
    own = [titles[0] - titles[1], titles[1] - titles[0]]
    parallel = bool(titles[0] & titles[1]) or not (titles[0] | titles[1]) & said
    nameless = not any(value.kind == "name" for value in read(one.text).values)
    alike = read(one.text).terms == read(other.text).terms
    return parallel and nameless and alike and all(len(o) == 1 and not o & said for o in own)


def _joined(lesser: Note, fuller: Note) -> str:
    """The fuller note with what only the other says. Empty if there is no safe place for that."""
    text = fuller.text
    for block in blocks(lesser.text):
        whole = lesser.text[block.start : block.end]
        said = (lesser.text[start:end] for start, end in block.claims)
        extra = [sentence for sentence in said if not _is_held(sentence, fuller.text)]
        if not extra:
            continue
        if _is_prose(whole) and _is_prose(text) and not extra[0].startswith("**"):
            opens = lesser.text.startswith(extra[0]) and not re.match(r"[-*+]\s", text)
            text = _with_sentences(text, [" ".join(each.split()) for each in extra], opens)
        elif fuller.is_file:
            text += "\n\n" + (" ".join(extra) if _is_prose(whole) else whole)
        else:
            return ""
    return text


def _with_sentences(text: str, sentences: Sequence[str], opens: bool) -> str:
    """Each takes the place of a sentence that it holds. The rest stay together, first or last."""
    rest = []
    for sentence in sentences:
        twin = read(text).counterpart(statement(sentence))
        if twin and text.count(twin.text) == 1 and _is_held(twin.text, sentence):
            text = text.replace(twin.text, _closed(sentence))
        else:
            rest.append(sentence)
    leads = opens and rest[:1] == sentences[:1]
    return " ".join(map(_closed, [*rest, text] if leads else [text, *rest])) if rest else text


def _is_held(sentence: str, text: str) -> bool:
    """Every term, value, command and limit is there, and each clause within one sentence."""
    ours, theirs = statement(sentence), read(text)
    if theirs.lacks(ours.values) or not keeps_code(sentence, text):
        return False
    twin = theirs.counterpart(ours)
    if not twin:
        return any(ours.words == other.words for other in theirs.statements)
    if intruders(ours, twin) or _SMALL_WORDS.intersection(ours.words).difference(twin.words):
        return False  # The text may say it of something narrower, or wider.
    return all(
        any(
            clause.terms <= other.terms
            and clause.negative <= any(c.negative for c in other.clauses)
            for other in theirs.statements
        )
        for clause in ours.clauses
    )


def _is_prose(text: str) -> bool:
    """One paragraph or bullet, which a further sentence can follow."""
    return not re.search(r"\n\s*(?:\n|[-*+|>#]|\d+[.)])|```|~~~|<!--|^\s*[|>#]|^ {4}", text)


def _closed(text: str) -> str:
    return text if re.search(r"[.!?:。！？][\"')*_”’]*$", text) else f"{text}."


def _reason(lesser: Note, fuller: Note, text: str) -> str:
    if words(lesser.text) == words(fuller.text):
        return "The notes have the same words."
    if text == fuller.text:
        return "One note says all that the other does, wording aside."
    return "The notes state the same thing. A sentence with words of its own is kept."
