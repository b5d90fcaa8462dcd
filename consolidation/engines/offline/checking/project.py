"""Hold claims against the checkout, and make each mismatch an edit, a flag or nothing."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from consolidation.changes.model import Verdict
from consolidation.checkout.names import whole_word
from consolidation.checkout.queries import Inspector
from consolidation.engines.offline.checking.mismatches import (
    Mismatch,
    MismatchFinder,
    Predates,
    references_of,
)
from consolidation.memory.notes import Claim, Note
from consolidation.text import cues
from consolidation.text.dates import dates_in
from consolidation.verify.findings import Finding

OPENING_DATE_REACH = 25
"""The characters in which a claim that starts with "On" must have its date, to tell of an event."""


def mismatches(
    inspector: Inspector, claims: Sequence[tuple[Note, Claim]], predates: Predates
) -> Iterator[tuple[Claim, list[Mismatch]]]:
    """Yield each claim that the checkout contradicts. A daily log is history, and is left out."""
    current = [pair for pair in claims if inspector.checkout and not dates_in(pair[0].path)]
    inspector.resolver.resolve(r for _, claim in current for r in references_of(claim))
    for note, claim in current:
        found: dict[str, Mismatch] = {}
        for one in MismatchFinder(inspector, note, claim, predates).find():
            if one.said not in found and _is_asserted(claim.text, one):
                # A claim that is dated, or was written after the change, may be telling its story.
                is_later = one.commit and not predates(claim, one.said, one.commit)
                is_story = is_later or note.dated or dates_in(claim.text)
                found[one.said] = replace(one, is_editable=False) if is_story else one
        if found:
            yield claim, list(found.values())


def finding(claim: Claim, found: Sequence[Mismatch]) -> Finding:
    """Return an edit if each of the claim's mismatches allows one, and otherwise a flag."""
    new = claim.text
    for one in found:
        whole = rf"(?<![\w./-]){re.escape(one.said)}(?![\w/-]|\.\w)"
        new = re.sub(whole, one.now.replace("\\", r"\\"), new) if one.now else ""
    is_edit = all(one.is_editable for one in found) and new != claim.text
    return Finding(
        claim,
        Verdict.OUTDATED if any(one.commit for one in found) else Verdict.WRONG,
        " ".join(dict.fromkeys(one.reason for one in found)),
        replacement=new if is_edit else None,
        lines=tuple(quote for one in found for quote in one.quotes),
    )


def _is_asserted(claim: str, mismatch: Mismatch) -> bool:
    """Whether the claim says that the thing holds now.

    It does not if it tells of the past, gives an example, warns against it or has both values.
    """
    before, _, after = claim.partition(mismatch.said)
    prose = re.sub(r"`[^`]*`", " ", before + re.split(r"[,;] ", after)[0])
    has_both = mismatch.now and whole_word(mismatch.now).search(f"{before} {after}")
    is_denied = cues.NEGATION.search(re.split(r"[,;] ", before)[-1])
    is_unreal = cues.NOT_CURRENT.search(prose) or cues.EXAMPLE.search(before)
    is_event = claim.startswith("On ") and dates_in(claim[:OPENING_DATE_REACH])
    return not (has_both or is_denied or is_unreal or is_event)
