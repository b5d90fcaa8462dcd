"""Merge offline: join two notes if one covers or restates the other.

The survivor keeps, word for word, each sentence of the other that it does not already hold.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from consolidation.engines.offline.agreement import agree, restates
from consolidation.engines.protocol import MergeDecision, NotePair
from consolidation.memory.blocks import blocks
from consolidation.memory.notes import Note
from consolidation.memory.statements import Analysis, Statement, analyse, statement
from consolidation.night_context import NightContext
from consolidation.text import cues
from consolidation.text.sentences import one_line
from consolidation.text.tokens import CODE_SPAN, plain_words, sense, senses, words
from consolidation.text.values import keeps_code
from consolidation.text.wordlists import LIMITS, SMALL_WORDS

MOST_TIMES_FULLER = 6
"""A note with over this many times the shared terms has them by chance."""
SHARED_OPENING = 3
"""The terms that an opening sentence needs, for two notes that share it to be one."""
_NOT_PROSE = re.compile(r"\n\s*(?:\n|[-*+|>#]|\d+[.)])|```|~~~|<!--|^\s*[|>#]|^ {4}")
"""Markdown that is more than one paragraph or bullet, so that no sentence can be added to it."""


def merge(context: NightContext, pairs: Sequence[NotePair]) -> Iterator[MergeDecision]:
    """Decide each pair. The note with more terms survives."""
    for pair in pairs:
        lesser, fuller = sorted((pair.second, pair.first), key=_fullness)
        if _are_duplicates(context, fuller, lesser) and (text := _joined(lesser, fuller)):
            yield MergeDecision(pair, fuller, text, _reason(lesser, fuller, text))
        else:
            yield MergeDecision(pair)


def _fullness(note: Note) -> tuple[int, int]:
    said = analyse(note.text)
    return len(said.terms), len(said.values)


def _are_duplicates(context: NightContext, fuller: Note, lesser: Note) -> bool:
    if not agree(fuller.text, lesser.text) or _named_apart(lesser, fuller):
        return False
    if _covers(fuller.text, lesser.text):
        return True
    # In notes that were written side by side, other words mean another point.
    together = lesser.path == fuller.path or (lesser.origin and lesser.origin == fuller.origin)
    return not together and restates(context.embedder, fuller.text, lesser.text)


def _named_apart(one: Note, other: Note) -> bool:
    """Whether only their names give their subjects, as with `staging-db` and `prod-db`."""
    said = analyse(one.text).terms
    ours, theirs = (
        {term for term in senses(note.title) - cues.COPY_MARKS if len(term) > 1 and term.isalpha()}
        for note in (one, other)
    )
    differ = all(len(own) == 1 and not own & said for own in (ours - theirs, theirs - ours))
    return differ and said == analyse(other.text).terms


def _covers(fuller: str, lesser: str) -> bool:
    """Whether the fuller text has all the terms of the lesser, or opens with the same ones."""
    ours, theirs = analyse(lesser), analyse(fuller)
    if plain_words(lesser) == plain_words(fuller):
        return True
    if len(theirs.terms) > MOST_TIMES_FULLER * len(ours.terms & theirs.terms):
        return False
    if ours.terms <= theirs.terms:
        # One term, or a command by itself, names a subject and says nothing of it.
        states = len(ours.terms) > 1 and bool(senses(CODE_SPAN.sub("", lesser)))
        return states and all(_stands_in(one, theirs) for one in ours.statements)
    lead = ours.statements[0].terms
    return len(lead) >= SHARED_OPENING and lead == theirs.statements[0].terms


def _stands_in(one: Statement, theirs: Analysis) -> bool:
    """Whether the text says the sentence, as "Ann's brother is ill" does not say "Ann is ill"."""
    other = theirs.counterpart(one)
    if not other or other.terms <= one.terms:
        return True
    meant = [sense(word) for word in other.words]
    if among := _intruders(one, other):
        # A sentence that is put in another order may gain one adjective.
        is_reworded = [term for term in meant if term in one.terms] != one.in_order
        adjectives = {term for term, following in pairwise(meant) if following in one.terms}
        if not (is_reworded and len(among) == 1 and among <= adjectives):
            return False
    end = max(map(meant.index, one.terms & other.terms))
    after = "".join(other.words[end + 1 : end + 2])
    is_compound = sense(after) and f"{other.words[end]} {after}" in other.text
    return not is_compound and after not in LIMITS


def _intruders(one: Statement, other: Statement) -> frozenset[str]:
    """Return the other's own terms that come before it has used all the terms of `one`."""
    order = other.in_order
    end = max((order.index(term) for term in one.terms if term in order), default=0)
    return frozenset(order[:end]) - one.terms


def _joined(lesser: Note, fuller: Note) -> str:
    """Return the fuller note with what only the other says. Empty if that has no safe place."""
    text = fuller.text
    for block in blocks(lesser.text):
        whole = lesser.text[block.start : block.end]
        said = (lesser.text[start:end] for start, end in block.claims)
        extra = [sentence for sentence in said if not _is_held(sentence, fuller.text)]
        if not extra:
            continue
        is_prose = not _NOT_PROSE.search(whole)
        if is_prose and not _NOT_PROSE.search(text) and not extra[0].startswith("**"):
            opens = lesser.text.startswith(extra[0]) and not re.match(r"[-*+]\s", text)
            text = _with_sentences(text, list(map(one_line, extra)), opens)
        elif fuller.is_file:
            text += "\n\n" + (" ".join(extra) if is_prose else whole)
        else:
            return ""
    return text


def _with_sentences(text: str, sentences: Sequence[str], opens: bool) -> str:
    """Add sentences to a paragraph, each in place of one that it holds if there is such a one.

    The rest go last, or first if they opened their own note.
    """
    rest = []
    for sentence in sentences:
        twin = analyse(text).counterpart(statement(sentence))
        if twin and text.count(twin.text) == 1 and _is_held(twin.text, sentence):
            text = text.replace(twin.text, _with_full_stop(sentence))
        else:
            rest.append(sentence)
    parts = [*rest, text] if opens and rest[:1] == sentences[:1] else [text, *rest]
    return " ".join(map(_with_full_stop, parts)) if rest else text


def _is_held(sentence: str, text: str) -> bool:
    """Whether the text has every value and limit of the sentence, and each clause in one place."""
    ours, theirs = statement(sentence), analyse(text)
    if theirs.lacks(ours.values) or not keeps_code(sentence, text):
        return False
    twin = theirs.counterpart(ours)
    if not twin:
        return any(ours.words == other.words for other in theirs.statements)
    if _intruders(ours, twin) or SMALL_WORDS.intersection(ours.words).difference(twin.words):
        return False  # The text may say it of something narrower, or wider.
    return all(
        any(
            clause.terms <= other.terms
            and (not clause.negative or any(c.negative for c in other.clauses))
            for other in theirs.statements
        )
        for clause in ours.clauses
    )


def _with_full_stop(text: str) -> str:
    return text if re.search(r"[.!?:。！？][\"')*_”’]*$", text) else f"{text}."


def _reason(lesser: Note, fuller: Note, text: str) -> str:
    if words(lesser.text) == words(fuller.text):
        return "The notes have the same words."
    if text == fuller.text:
        return "One note says all that the other does, wording aside."
    return "The notes state the same thing. A sentence with words of its own is kept."
