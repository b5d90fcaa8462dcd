"""Rule 1 for an edit: it corrects the claim, from the evidence, and does nothing else."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from consolidation.language import IRREGULAR, NEGATIONS, normal, terms, words
from consolidation.memory.notes import Note
from consolidation.transcripts.redaction import MASK
from consolidation.verify.quotes import Refused
from consolidation.verify.testimony import FRAMING, Witness, subject
from consolidation.verify.values import invented, values

_NOT_PROSE = re.compile(
    r"\.\.\.|…|<!--|</?[a-z]+[ >]|\]\(|\[\[|\n\s*\n|\n\s*(?:#|---|[-*+] )|\A#|```"
    r"|[\x00-\x08\x0b-\x1f\x7f]"
    r"|\b(?:unchanged|omitted|truncated|placeholder|rest of|as (?:before|above))\b",
    re.IGNORECASE,
)
_PLAIN = terms(
    """now longer currently instead already anymore still yet done complete finish close resolve
    receive arrive paid sent move rename replace remove retire drop lift cancel end stop allow fine
    dislike enjoy interest live go went gone come came made taken got work own least about around
    close near approximately roughly total per one two three four five six seven eight nine ten
    day week month year hour minute time rather include"""
)
"""Words for a change of state or an amount, which a careful editor adds without a source."""


def require_correction(
    old: str, new: str, notes: Sequence[Note], witnesses: Sequence[Witness]
) -> None:
    """Raises `Refused` unless `new` is a small edit of `old` whose news is in the evidence."""
    if normal(new) == normal(old):
        raise Refused("its edit changes nothing")
    elided = set(_NOT_PROSE.findall(new)) - set(_NOT_PROSE.findall(old))
    unbalanced = new.count("`") % 2 != old.count("`") % 2
    cells = old.lstrip().startswith("|") and new.count("|") != old.count("|")
    if elided or unbalanced or cells or not words(new) or len(new) > 2 * len(old) + 160:
        raise Refused("its edit is more than a correction of the claim")
    if new.count(MASK) > old.count(MASK):
        raise Refused("its edit would write a mask over a secret")
    sources = [*(w.said for w in witnesses), *(note.searchable for note in notes)]
    if invented(new, sources, [witness.time for witness in witnesses]):
        raise Refused("its edit adds a value that is in neither the evidence nor the note")
    if _ungrounded(old, new, " ".join(sources), witnesses):
        raise Refused("its edit says what the evidence does not")


def drops_details(old: str, new: str, witnesses: Sequence[Witness]) -> bool:
    """Whether values go that the evidence does not mention, and that nothing new stands for."""
    said = " ".join(witness.around for witness in witnesses)
    dropped = [value for value in values(old) if not _holds(new, value)]
    added = [value for value in values(new) if not _holds(old, value)]
    unmentioned = [value for value in dropped if not _mentions(said, value)]
    replaced = max(len(added), bool(terms(new) - terms(old)))
    return len(unmentioned) > max(replaced - (len(dropped) - len(unmentioned)), 0)


def _holds(text: str, value: str) -> bool:
    return terms(value) <= terms(text) if terms(value) else normal(value) in normal(text)


def _mentions(said: str, value: str) -> bool:
    return bool(terms(value) & terms(said)) or not invented(value, [said])


def _ungrounded(old: str, new: str, sources: str, witnesses: Sequence[Witness]) -> bool:
    """A name or a command needs no capital or backtick, so plain words are checked too."""
    known = terms(sources).union(*(witness.topic for witness in witnesses))
    known |= terms(" ".join(past for past, verb in IRREGULAR.items() if terms(verb) & known))
    added = subject(new) - terms(old) - _PLAIN
    vouched = terms(" ".join(values(new)))  # In another spelling, as `invented` has found.
    unknown = {
        term
        for term in added - known - vouched
        if len(term) < 4 or not any(other.startswith(term) for other in known)
    }
    if len(unknown) > len(added - unknown):
        return True
    ours, theirs = words(old), words(new)
    swaps = (
        theirs[start]
        for tag, first, last, start, end in SequenceMatcher(None, ours, theirs).get_opcodes()
        if tag == "replace" and last - first == end - start == 1
        if terms(ours[first]) - FRAMING - NEGATIONS - _PLAIN
    )
    return any(terms(word) & unknown for word in swaps)
