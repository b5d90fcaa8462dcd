"""Rule 1 for an edit: it corrects the claim, from the evidence, and does nothing else."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from consolidation.memory.notes import Claim, Note
from consolidation.night_context import NightContext
from consolidation.text.hashing import normal
from consolidation.text.phrases import smallest_edit
from consolidation.text.tokens import terms, topic_terms, words
from consolidation.text.values import numbers, written_values
from consolidation.text.wordlists import EDITORS_WORDS, IRREGULAR
from consolidation.transcripts.redaction import MASK, redact
from consolidation.verify.evidence import Witness
from consolidation.verify.findings import Finding
from consolidation.verify.refusals import Refused
from consolidation.verify.values import invented

MOST_ITEMS = 10
"""The items that one edit may add to a list."""
_NOT_PROSE = re.compile(
    r"…|<!--|\]\(|\[\[|\n\s*\n|\n\s*(?:#|---|[-*+] )|\A#|```"
    r"|[\x00-\x08\x0b-\x1f\x7f]"
    r"|\b(?:unchanged|omitted|truncated|placeholder|rest of|as (?:before|above))\b",
    re.IGNORECASE,
)
_TAG = re.compile(r"</?[a-z]+[ >]", re.IGNORECASE)
_ITEM_SEPARATOR = re.compile(r",? (?:and|or) |[,;] | \| ")
_ITEM_MARKER = re.compile(r"[ \t]*(?:[-*+] +)?")
_EDITORS_TERMS = terms(" ".join(EDITORS_WORDS))


def verify_rewrite(
    context: NightContext, finding: Finding, new: str, witnesses: Sequence[Witness]
) -> str:
    """Return the claim's new text, with any list items that it adds, or raise `Refused`.

    The engine saw the claim with its secrets masked. Words that stay keep their own spelling.
    """
    claim, memory = finding.claim, context.memory
    new, items = _split_items(claim, memory.documents[claim.path].text, new)
    seen = redact(claim.text, context.scope.options.redact) if MASK in new else claim.text
    new = smallest_edit(claim.text, seen, new)
    if _only_extends(claim.text, new) and not any(witness.query for witness in witnesses):
        raise Refused("a second value beside the first leaves the claim true")
    notes = [memory.by_id[claim.note], *finding.related]
    for line in items if items and new == claim.text else [new, *items]:
        _require_small_edit(claim.text, line)
        _require_sources(claim.text, line, notes, witnesses)
    return "\n".join([new, *items])


def drops_details(old: str, new: str, witnesses: Sequence[Witness]) -> bool:
    """Whether values go that the evidence does not mention, and that nothing new stands for."""
    said = " ".join(witness.around for witness in witnesses)
    # The details of a status go with it, where the checkout speaks to their clause.
    shown = {term for witness in witnesses if witness.query for term in topic_terms(witness.said)}
    rest = ", ".join(clause for clause in re.split("[,;] ", old) if not shown & topic_terms(clause))
    dropped = [value for value in written_values(rest) if not _has_value(new, value)]
    added = [value for value in written_values(new) if not _has_value(old, value)]
    is_unmentioned = any(not terms(v) & terms(said) and invented(v, [said]) for v in dropped)
    return is_unmentioned and len(dropped) > max(len(added), bool(terms(new) - terms(old)))


def _has_value(text: str, value: str) -> bool:
    return terms(value) <= terms(text) if terms(value) else normal(value) in normal(text)


def _split_items(claim: Claim, file_text: str, new: str) -> tuple[str, list[str]]:
    """Split an edit of a bullet, a row or a line of code into that line and those added below.

    Each added line starts as the claim's own does.
    """
    lead = file_text[file_text.rfind("\n", 0, claim.start) + 1 : claim.start]
    rest = file_text[claim.end :].partition("\n")[0]
    is_code = file_text.count("```", 0, claim.start) % 2
    is_item = _ITEM_MARKER.fullmatch(lead) and (lead.strip() or claim.text[0] == "|" or is_code)
    first, *more = new.split("\n")
    if not is_item or rest.strip() or "\n" in claim.text or len(more) > MOST_ITEMS:
        return new, []
    return first, [lead + _ITEM_MARKER.sub("", line, 1) for line in more if line.strip()]


def _only_extends(old: str, new: str) -> bool:
    """Whether the edit puts a second value beside a claim's one, which leaves the claim true."""
    steps = SequenceMatcher(None, words(old), theirs := words(new), autojunk=False).get_opcodes()
    changes = [(tag, theirs[start:end]) for tag, _, _, start, end in steps if tag != "equal"]
    is_joined = all(tag == "insert" and added[0] in ("and", "or") for tag, added in changes)
    return bool(changes) and is_joined and not _ITEM_SEPARATOR.search(old)


def _require_small_edit(old: str, new: str) -> None:
    """Raise `Refused` unless `new` has the shape of `old`, with no new markup or elision."""
    if normal(new) == normal(old):
        raise Refused("its edit changes nothing")
    if (
        not words(new)
        or len(new) > 2 * len(old) + 160 + sum(map(len, written_values(new)))
        or _markup(new) - _markup(old)
        or (new.count("...") > old.count("...") and len(terms(old) - terms(new)) > 2)
        or (new.endswith("...") and not old.endswith("..."))
        or new.count("`") % 2 != old.count("`") % 2
        or (old.lstrip().startswith("|") and new.count("|") != old.count("|"))
    ):
        raise Refused("its edit is more than a correction of the claim")
    if new.count(MASK) > old.count(MASK):
        raise Refused("its edit would write a mask over a secret")


def _markup(text: str) -> set[str]:
    """Return the elisions and markup of a text. In backticks, `<name>` is no tag."""
    return {*_NOT_PROSE.findall(text), *_TAG.findall(" ".join(text.split("`")[::2]))}


def _require_sources(
    old: str, new: str, notes: Sequence[Note], witnesses: Sequence[Witness]
) -> None:
    """Raise `Refused` unless the values and words that the edit adds have a source."""
    sources = [*(witness.said for witness in witnesses), *(note.searchable for note in notes)]
    # A claim that counts the items which it lists gets a new count when items come or go.
    more = len(_ITEM_SEPARATOR.findall(new)) - len(_ITEM_SEPARATOR.findall(old))
    recounts = [str(count + more) for count in numbers(old.casefold()) if more]
    if invented(new, [*sources, *recounts], [witness.time for witness in witnesses]):
        raise Refused("its edit adds a value that is in neither the evidence nor the note")
    if _adds_unsourced_words(old, new, " ".join(sources), witnesses):
        raise Refused("its edit says what the evidence does not")


def _adds_unsourced_words(old: str, new: str, sources: str, witnesses: Sequence[Witness]) -> bool:
    """Whether most of the new words have no source, or one such takes the place of another word.

    Plain words are checked because a name or a command may have no capital or backtick.
    """
    known = terms(sources).union(*(witness.topic for witness in witnesses))
    known |= terms(" ".join(past for past, verb in IRREGULAR.items() if terms(verb) & known))
    added = topic_terms(new) - terms(old) - _EDITORS_TERMS
    checked = terms(" ".join(written_values(new)))  # `invented` has passed these, in any spelling.
    unknown = {term for term in added - known - checked if not _shares_a_prefix(term, known)}
    # Prose about code needs words that the quoted lines lack, but that stand elsewhere in the file.
    foreign = unknown - terms(" ".join({witness.file_text for witness in witnesses}))
    if len(foreign) > len(added - foreign):
        return True
    ours, theirs = words(old), words(new)
    return any(
        topic_terms(ours[first]) - _EDITORS_TERMS and terms(theirs[start]) & unknown
        for tag, first, last, start, end in SequenceMatcher(None, ours, theirs).get_opcodes()
        if tag == "replace" and last - first == end - start == 1
    )


def _shares_a_prefix(term: str, known: set[str]) -> bool:
    """Whether a term is a longer or a shorter form of a known one, as "config" is."""
    return len(term) > 3 and any(
        other.startswith(term) or (len(other) > 3 and term.startswith(other)) for other in known
    )
