"""Rule 1 for an edit: it corrects the claim, from the evidence, and does nothing else."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from consolidation.memory.notes import Claim, Note
from consolidation.text.words import FRAMING, IRREGULAR, NEGATIONS, normal, terms, words
from consolidation.transcripts.redaction import MASK
from consolidation.verify.evidence import CitedEvent, subject
from consolidation.verify.quotes import Refused
from consolidation.verify.values import invented, numbers, values

_NOT_PROSE = re.compile(
    r"…|<!--|\]\(|\[\[|\n\s*\n|\n\s*(?:#|---|[-*+] )|\A#|```"
    r"|[\x00-\x08\x0b-\x1f\x7f]"
    r"|\b(?:unchanged|omitted|truncated|placeholder|rest of|as (?:before|above))\b",
    re.IGNORECASE,
)
_TAG = re.compile(r"</?[a-z]+[ >]", re.IGNORECASE)
_SEPARATOR = re.compile(r",? (?:and|or) |[,;] | \| ")
_ITEM_LEAD = re.compile(r"[ \t]*(?:[-*+] +)?")
MOST_ITEMS = 10
"""That one edit may add to a list."""
_PLAIN = terms(
    """now longer currently instead already anymore still yet done complete finish close resolve
    receive arrive paid sent move rename replace remove retire drop lift cancel end stop allow fine
    dislike enjoy interest live go went gone come came made taken got work own least about around
    close near approximately roughly total per one two three four five six seven eight nine ten
    day week month year hour minute time rather include place exist implement either neither"""
)
"""Words for a change of state or an amount, which a careful editor adds without a source."""


def split_items(claim: Claim, text: str, new: str) -> tuple[str, list[str]]:
    """Split an edit of a bullet, a row or a line of code into that line and those added below.

    `text` is the claim's file. Each added line starts as the claim's own does.
    """
    lead = text[text.rfind("\n", 0, claim.start) + 1 : claim.start]
    rest = text[claim.end :].partition("\n")[0]
    is_code = text.count("```", 0, claim.start) % 2
    is_item = _ITEM_LEAD.fullmatch(lead) and (lead.strip() or claim.text[0] == "|" or is_code)
    first, *more = new.split("\n")
    if not is_item or rest.strip() or "\n" in claim.text or len(more) > MOST_ITEMS:
        return new, []
    return first, [lead + _ITEM_LEAD.sub("", line, 1) for line in more if line.strip()]


def only_extends(old: str, new: str) -> bool:
    """Whether the edit puts a second value beside a claim's one, which leaves the claim true."""
    steps = SequenceMatcher(None, words(old), theirs := words(new), autojunk=False).get_opcodes()
    changes = [(tag, theirs[start:end]) for tag, _, _, start, end in steps if tag != "equal"]
    is_joined = all(tag == "insert" and added[0] in ("and", "or") for tag, added in changes)
    return bool(changes) and is_joined and not _SEPARATOR.search(old)


def require_correction(
    old: str, new: str, notes: Sequence[Note], witnesses: Sequence[CitedEvent]
) -> None:
    """Raises `Refused` unless `new` is a small edit of `old` whose news is in the evidence."""
    if normal(new) == normal(old):
        raise Refused("its edit changes nothing")
    is_cut = new.count("...") > old.count("...") and len(terms(old) - terms(new)) > 2
    elided = _markup(new) - _markup(old) or is_cut or new.endswith("...") > old.endswith("...")
    longest = 2 * len(old) + 160 + sum(map(len, values(new)))
    unbalanced = new.count("`") % 2 != old.count("`") % 2
    cells = old.lstrip().startswith("|") and new.count("|") != old.count("|")
    if elided or unbalanced or cells or not words(new) or len(new) > longest:
        raise Refused("its edit is more than a correction of the claim")
    if new.count(MASK) > old.count(MASK):
        raise Refused("its edit would write a mask over a secret")
    sources = [*(w.said for w in witnesses), *(note.searchable for note in notes)]
    if invented(new, [*sources, *_recounts(old, new)], [witness.time for witness in witnesses]):
        raise Refused("its edit adds a value that is in neither the evidence nor the note")
    if _ungrounded(old, new, " ".join(sources), witnesses):
        raise Refused("its edit says what the evidence does not")


def _markup(text: str) -> set[str]:
    """Elisions and markup. In backticks, `<name>` is a placeholder and no tag."""
    return {*_NOT_PROSE.findall(text), *_TAG.findall(" ".join(text.split("`")[::2]))}


def _recounts(old: str, new: str) -> list[str]:
    """A claim that counts the items which it lists gets a new count when items come or go."""
    more = len(_SEPARATOR.findall(new)) - len(_SEPARATOR.findall(old))
    return [str(count + more) for count in numbers(old.casefold()) if more]


def drops_details(old: str, new: str, witnesses: Sequence[CitedEvent]) -> bool:
    """Whether values go that the evidence does not mention, and that nothing new stands for."""
    said = " ".join(witness.around for witness in witnesses)
    # The details of a status go with it, where the project speaks to their clause.
    shown = {term for witness in witnesses if witness.query for term in subject(witness.said)}
    rest = ", ".join(clause for clause in re.split("[,;] ", old) if not shown & subject(clause))
    dropped = [value for value in values(rest) if not _holds(new, value)]
    added = [value for value in values(new) if not _holds(old, value)]
    unmentioned = [value for value in dropped if not _mentions(said, value)]
    replaced = max(len(added), bool(terms(new) - terms(old)))
    return len(unmentioned) > max(replaced - (len(dropped) - len(unmentioned)), 0)


def _holds(text: str, value: str) -> bool:
    return terms(value) <= terms(text) if terms(value) else normal(value) in normal(text)


def _mentions(said: str, value: str) -> bool:
    return bool(terms(value) & terms(said)) or not invented(value, [said])


def _ungrounded(old: str, new: str, sources: str, witnesses: Sequence[CitedEvent]) -> bool:
    """A name or a command needs no capital or backtick, so plain words are checked too."""
    known = terms(sources).union(*(witness.topic for witness in witnesses))
    known |= terms(" ".join(past for past, verb in IRREGULAR.items() if terms(verb) & known))
    added = subject(new) - terms(old) - _PLAIN
    vouched = terms(" ".join(values(new)))  # In another spelling, as `invented` has found.
    unknown = {
        term
        for term in added - known - vouched
        if len(term) < 4
        or not any(
            other.startswith(term) or (len(other) > 3 and term.startswith(other)) for other in known
        )
    }
    # Prose about code needs words that the quoted lines lack, but that stand elsewhere in the file.
    foreign = unknown - terms(" ".join({witness.file_text for witness in witnesses}))
    if len(foreign) > len(added - foreign):
        return True
    ours, theirs = words(old), words(new)
    swaps = (
        theirs[start]
        for tag, first, last, start, end in SequenceMatcher(None, ours, theirs).get_opcodes()
        if tag == "replace" and last - first == end - start == 1
        if terms(ours[first]) - FRAMING - NEGATIONS - _PLAIN
    )
    return any(terms(word) & unknown for word in swaps)
