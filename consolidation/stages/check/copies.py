"""Find the copies of a claim, so that one correction covers them all."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher

from consolidation.memory import Memory
from consolidation.memory.dates import dates_in
from consolidation.memory.notes import Claim, Note, Part
from consolidation.text.words import (
    NEGATIONS,
    literals,
    normal,
    phrase_pattern,
    smallest_edit,
    terms,
    tokens,
)
from consolidation.transcripts.events import Source
from consolidation.verify.verdicts import VerifiedFinding

_LEANS_ON_CONTEXT = re.compile(r"\W*(?:it|its|this|that|they|their|these|he|she|his|her)\b", re.I)
_HISTORY = re.compile(r"\b(?:was|were|had|used to|formerly|previously|originally)\b", re.I)
_MARKUP = re.compile(r'[`*\[\]"]|\((?!\))|(?<!\()\)')
ENDING = ".!…。 "


def with_bodies(memory: Memory, rulings: Sequence[VerifiedFinding]) -> list[VerifiedFinding]:
    """The rulings, and each rewrite of a summary carried to the sentence that it sums up."""
    ruled, found = {ruling.claim.key for ruling in rulings}, list(rulings)
    for ruling in rulings:
        if ruling.claim.part is Part.BODY or not ruling.new:
            continue
        swaps = list(substitutions(ruling.claim.text, ruling.new))
        note = memory.by_id[ruling.claim.note]
        summed = [claim for claim in note.body_claims if _sums_up(ruling.claim, claim, swaps)]
        if len(summed) == 1 and summed[0].key not in ruled:
            ruled.add(summed[0].key)
            new = followed(summed[0].text, ruling.claim.text, ruling.new, "")
            found.append(replace(ruling, claim=summed[0], new=new))
    return found


def _sums_up(summary: Claim, claim: Claim, swaps: Sequence[tuple[str, str]]) -> bool:
    """It says what the summary does, with the old words once, and is no history or exception."""
    own, said = terms(summary.text), terms(claim.text)
    if _HISTORY.search(claim.text) or dates_in(claim.text) or (own ^ said) & NEGATIONS:
        return False
    return (
        bool(swaps)
        and 4 * len(own & said) >= 3 * len(own)
        and all(len(phrase_pattern(gone).findall(claim.text)) == 1 for gone, _ in swaps)
        and not any(phrase_pattern(come).search(claim.text) for _, come in swaps)
    )


def with_copies(memory: Memory, rulings: Sequence[VerifiedFinding]) -> list[VerifiedFinding]:
    """The rulings, and the same ruling for each other sentence that makes the same claim."""
    alike = defaultdict(list)
    for note in memory.notes if rulings else ():
        for claim in note.body_claims:
            alike[wording(claim.text)].append(claim)
    found = {(ruling.claim.path, ruling.claim.start): ruling for ruling in rulings}
    for ruling in rulings:
        note = memory.by_id[ruling.claim.note]
        for copy in alike[wording(ruling.claim.text)]:
            other = memory.by_id[copy.note]
            removes_instruction = other.instruction and not ruling.new
            is_barred = other.path in memory.layout.shared and any(
                item.source is Source.PROJECT for item in ruling.evidence
            )
            if not (removes_instruction or is_barred) and _same_subject(ruling, note, copy, other):
                new = followed(copy.text, ruling.claim.text, ruling.new or "", "")
                found.setdefault((copy.path, copy.start), replace(ruling, claim=copy, new=new))
    return list(found.values())


def wording(text: str) -> str:
    """The same for each copy of a claim."""
    return normal(text).rstrip(ENDING)


def _same_subject(ruling: VerifiedFinding, note: Note, copy: Claim, other: Note) -> bool:
    """The same words under another title or heading may be about something else."""
    if copy.key == ruling.claim.key:
        return True
    if other.path == note.path or _LEANS_ON_CONTEXT.match(copy.text) or len(terms(copy.text)) < 3:
        return False
    quoted = terms(" ".join(evidence.quote for evidence in ruling.evidence))
    subject = terms(" ".join([note.title, *note.headings])) & quoted
    return subject <= terms(other.searchable)


def substitutions(old: str, new: str) -> Iterator[tuple[str, str]]:
    """Each run of words that a rewrite replaces, with what replaces it."""
    ours, theirs = _signed_tokens(old), _signed_tokens(new)
    spelled = [[before + t[0] + after for before, t, after in side] for side in (ours, theirs)]
    steps = SequenceMatcher(None, spelled[0], spelled[1], autojunk=False)
    for tag, first, last, start, end in steps.get_opcodes():
        if tag == "replace":
            gone = old[ours[first][1].start() : ours[last - 1][1].end()]
            come = new[theirs[start][1].start() : theirs[end - 1][1].end()]
            if ours[first][0] != theirs[start][0]:
                gone, come = ours[first][0] + gone, theirs[start][0] + come
            if ours[last - 1][2] != theirs[end - 1][2]:
                gone, come = gone + ours[last - 1][2], come + theirs[end - 1][2]
            yield gone, come


def _signed_tokens(text: str) -> list[tuple[str, re.Match[str], str]]:
    """Each token between what belongs to it, as in `$20`, `5%` and `print()`."""

    def sign(char: str) -> str:
        return char if char and (char in "%#" or unicodedata.category(char) == "Sc") else ""

    def after(end: int) -> str:
        return "()" if text.startswith("()", end) else sign(text[end : end + 1])

    return [(sign(text[t.start() - 1 : t.start()]), t, after(t.end())) for t in tokens(text)]


def plain_substitutions(old: str, new: str) -> Iterator[tuple[str, str]]:
    """Those that leave backticks, brackets and emphasis as they are, wherever they are made."""
    return (s for s in substitutions(old, new) if _MARKUP.findall(s[0]) == _MARKUP.findall(s[1]))


def followed(summary: str, old: str, new: str, body: str) -> str:
    """A summary once the claim `old` reads `new` in a note whose body is now `body`.

    Empty if nothing true is left of it.
    """
    if copy := phrase_pattern(old.rstrip(ENDING)).search(summary):
        rest = summary[copy.end() :]
        if not new:
            return (summary[: copy.start()] + rest.lstrip(ENDING)).strip()
        return (
            summary[: copy.start()]
            + smallest_edit(copy[0], old.rstrip(ENDING), new.rstrip(ENDING))
            + rest
        )
    result = _substituted(summary, old, new, body)
    lost = terms(result) & terms(old) - terms(body)
    shortened = wording(result) in wording(old) and wording(result) not in normal(body)
    paraphrase = not new and 2 * len(lost) >= len(terms(result)) > 0
    outdated = new and literals(result) & literals(old) - literals(body)
    if outdated and terms(result) <= terms(f"{old} {new}"):
        return new
    if shortened or (paraphrase and literals(result) <= literals(f"{old} {body}")):
        return new
    return result


def _substituted(summary: str, old: str, new: str, body: str) -> str:
    for gone, come in plain_substitutions(old, new):
        pattern = phrase_pattern(gone)
        if terms(gone) and not pattern.search(body):  # If it still stands there, it is still true.
            summary = pattern.sub(come.replace("\\", "\\\\"), summary)
    return summary


def summary_after(summary: Claim, rulings: Sequence[VerifiedFinding], body: str) -> str:
    """A description, hook or title once all these rulings on its note are carried out."""
    if own := next((ruling for ruling in rulings if ruling.claim == summary), None):
        return own.new or ""
    text = summary.text
    for ruling in rulings:
        old, new = ruling.claim.text, ruling.new or ""
        if summary.part is not Part.TITLE:
            text = followed(text, old, new, body)
        elif any(literals(gone) & literals(text) for gone, _ in substitutions(old, new)):
            text = _substituted(text, old, new, body)
    return text
