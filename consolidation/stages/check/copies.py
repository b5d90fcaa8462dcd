"""Find the copies of a claim, so that one correction covers them all (rule 7)."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from consolidation.memory import Memory
from consolidation.memory.notes import Claim, Part
from consolidation.text import word_diff
from consolidation.text.dates import dates_in
from consolidation.text.markers import HISTORY, OPENING_PRONOUN
from consolidation.text.phrases import phrase_pattern
from consolidation.text.tokens import terms
from consolidation.text.wordlists import NEGATIONS
from consolidation.transcripts.events import Source
from consolidation.verify.verdicts import VerifiedFinding


def with_bodies(memory: Memory, findings: Sequence[VerifiedFinding]) -> list[VerifiedFinding]:
    """Return the findings, and each rewrite of a summary carried to the sentence it sums up."""
    judged, found = {finding.claim.key for finding in findings}, list(findings)
    for fix in findings:
        if fix.claim.part is Part.BODY or not fix.new:
            continue
        body = memory.by_id[fix.claim.note].body_claims
        summed = [claim for claim in body if _sums_up(fix.claim.text, fix.new, claim.text)]
        if len(summed) == 1 and summed[0].key not in judged:
            judged.add(summed[0].key)
            found.append(_carried_to(summed[0], fix))
    return found


def with_copies(memory: Memory, fixes: Sequence[VerifiedFinding]) -> list[VerifiedFinding]:
    """Return the fixes, and the same fix for each other sentence that makes the same claim."""
    alike = defaultdict(list)
    for note in memory.notes if fixes else ():
        for claim in note.body_claims:
            alike[word_diff.wording(claim.text)].append(claim)
    found = {(fix.claim.path, fix.claim.start): fix for fix in fixes}
    for fix in fixes:
        for copy in alike[word_diff.wording(fix.claim.text)]:
            if _may_edit(memory, copy, fix) and _has_same_subject(memory, copy, fix):
                found.setdefault((copy.path, copy.start), _carried_to(copy, fix))
    return list(found.values())


def _carried_to(claim: Claim, fix: VerifiedFinding) -> VerifiedFinding:
    new = word_diff.follow_rewrite(claim.text, fix.claim.text, fix.new or "")
    return replace(fix, claim=claim, new=new)


def _sums_up(summary: str, new: str, claim: str) -> bool:
    """Whether the claim says what the summary does, with each word to be replaced just once."""
    own, said = terms(summary), terms(claim)
    if HISTORY.search(claim) or dates_in(claim) or (own ^ said) & NEGATIONS:
        return False
    swaps = list(word_diff.substitutions(summary, new))
    return (
        bool(swaps)
        and 4 * len(own & said) >= 3 * len(own)
        and all(len(phrase_pattern(gone).findall(claim)) == 1 for gone, _ in swaps)
        and not any(phrase_pattern(come).search(claim) for _, come in swaps)
    )


def _may_edit(memory: Memory, copy: Claim, fix: VerifiedFinding) -> bool:
    """Whether the copy's file can take the fix.

    An instruction file loses no line, and one checkout does not correct a file that projects share.
    """
    note = memory.by_id[copy.note]
    if note.instruction and not fix.new:
        return False
    from_checkout = any(item.source is Source.PROJECT for item in fix.evidence)
    return not (from_checkout and note.path in memory.layout.shared)


def _has_same_subject(memory: Memory, copy: Claim, fix: VerifiedFinding) -> bool:
    """Whether the same words are about the same thing. Under another title they may not be."""
    if copy.key == fix.claim.key:
        return True
    note, other = memory.by_id[fix.claim.note], memory.by_id[copy.note]
    if other.path == note.path or OPENING_PRONOUN.match(copy.text) or len(terms(copy.text)) < 3:
        return False
    quoted = terms(" ".join(item.quote for item in fix.evidence))
    return terms(" ".join([note.title, *note.headings])) & quoted <= terms(other.searchable)
