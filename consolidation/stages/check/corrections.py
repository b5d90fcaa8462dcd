"""Turn verified findings into independent changes that cover every copy of a claim (rule 7)."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace

from consolidation.changes import edits
from consolidation.changes.model import Draft, Edit, Kind, Revision, Verdict
from consolidation.memory import Memory
from consolidation.memory.notes import Claim, Note, Part, claim_of
from consolidation.stages.check import removals, summaries
from consolidation.text import phrases
from consolidation.text.cues import HISTORY, OPENING_PRONOUN
from consolidation.text.dates import dates_in
from consolidation.text.phrases import phrase_pattern, substitutions
from consolidation.text.sentences import one_line
from consolidation.text.tokens import literals, terms
from consolidation.text.wordlists import NEGATIONS
from consolidation.transcripts.events import Source
from consolidation.verify.evidence import changed_on
from consolidation.verify.verdicts import VerifiedFinding


def drafts(memory: Memory, findings: Sequence[VerifiedFinding]) -> list[Draft]:
    """Return a change for each group of edits that belong together, and a flag for each doubt."""
    findings = with_bodies(memory, list(_sparing_summaries(memory, findings)))
    fixes = with_copies(memory, [finding for finding in findings if finding.new is not None])
    fixed = {fix.claim.key for fix in fixes}
    doubts = defaultdict(list)
    for flag in (finding for finding in findings if finding.claim.key not in fixed):
        doubts[frozenset([flag.claim.note, *(note.id for note in flag.related)])].append(flag)
    return [draft(memory, group) for group in (*_groups(memory, fixes), *doubts.values())]


def draft(
    memory: Memory,
    findings: Sequence[VerifiedFinding],
    new_summaries: Mapping[Claim, str] | None = None,
) -> Draft:
    """Return one change for these findings. Summaries follow them, unless their texts are given."""
    notes = [memory.by_id[finding.claim.note] for finding in findings]
    if findings[0].new is None:
        kind, changed = Kind.FLAG, []
        notes += [note for finding in findings for note in finding.related]
    else:
        stays = any(fix.new for fix in findings) or any(note.instruction for note in notes)
        kind = Kind.REWRITE if stays else Kind.RETIRE
        if new_summaries is None:
            new_summaries = summaries.summaries_after(memory, findings)
        changed = list(_body_edits(memory, findings))
        changed += summaries.summary_edits(memory.documents, new_summaries)
    evidence = {item for finding in findings for item in finding.evidence}
    return Draft(
        kind=kind,
        slot=f"claim:{min(finding.claim.key for finding in findings)}",
        reason=" ".join(dict.fromkeys(finding.reason for finding in findings)),
        notes=tuple(dict.fromkeys(note.path for note in notes)),
        edits=tuple(changed),
        evidence=tuple(sorted(evidence, key=lambda e: (e.time, e.event, e.file, e.line, e.quote))),
        revisions=tuple(_revision(memory, finding) for finding in findings),
    )


def part_of(revision: Revision) -> Part:
    """Return where in its note a revised claim stood. Its key tells, so no file is read."""
    note = Note(revision.path, revision.path, 0, 0, "", "", ())
    keys = {claim_of(note, note.path, (0, 0), revision.old, part).key: part for part in Part}
    return keys.get(revision.claim, Part.BODY)


def _sparing_summaries(
    memory: Memory, findings: Sequence[VerifiedFinding]
) -> Iterator[VerifiedFinding]:
    """Yield the findings, but as flags if they delete a file whose summary has its own detail."""
    withdrawn = {finding.claim.key for finding in findings if finding.new == ""}
    for finding in findings:
        note = memory.by_id[finding.claim.note]
        left = [claim for claim in note.claims if claim.key not in withdrawn]
        is_emptied = finding.new == "" and all(claim.part is not Part.BODY for claim in left)
        if is_emptied and any(literals(claim.text) - literals(note.text) for claim in left):
            yield finding.as_flag("Its summary holds a detail of its own")
        else:
            yield finding


def _groups(memory: Memory, fixes: Sequence[VerifiedFinding]) -> list[list[VerifiedFinding]]:
    """Group the fixes that make one correction from one quote, or that touch the same text."""
    shortened = {fix.claim.note for fix in fixes if not fix.new}
    groups: list[tuple[set[Hashable], list[VerifiedFinding]]] = []
    for fix in fixes:
        note = memory.by_id[fix.claim.note]
        body = summaries.body_after(note, [fix])
        swaps = tuple(dict.fromkeys(substitutions(fix.claim.text, fix.new or ""))) or fix.claim.text
        keys: set[Hashable] = {(swaps, note.instruction, e.event, e.file) for e in fix.evidence}
        keys |= {s for s in note.summaries if summaries.summary_after(s, [fix], body) != s.text}
        keys |= {fix.claim.key, *({note.id} & shortened)}
        members = []
        for group in [group for group in groups if group[0] & keys]:
            groups.remove(group)
            keys |= group[0]
            members += group[1]
        groups.append((keys, [*members, fix]))
    return [members for _, members in groups]


def _body_edits(memory: Memory, fixes: Sequence[VerifiedFinding]) -> Iterator[Edit]:
    """Yield the edits to the notes' bodies. A file with no claim left is deleted."""
    withdrawn = defaultdict(list)
    for note in dict.fromkeys(memory.by_id[fix.claim.note] for fix in fixes):
        if note.is_file and not summaries.body_after(note, fixes):
            yield from removals.remove_note(memory, note)
            continue
        for fix in (f for f in fixes if f.claim.note == note.id and f.claim.part is Part.BODY):
            span = fix.claim.start, fix.claim.end
            if fix.new:
                yield edits.replace_span(memory.documents[note.path], *span, fix.new)
            else:
                withdrawn[note.path].append(span)
    for path, spans in withdrawn.items():
        yield from removals.remove_spans(memory.documents[path], spans)


def _revision(memory: Memory, finding: VerifiedFinding) -> Revision:
    """Return the record of what the finding says of its claim, and of when that claim held."""
    claim, times = finding.claim, [item.time for item in finding.evidence]
    stated = changed_on(finding.evidence, claim.text, finding.new or "")
    first_doubted = min((time for time in times if time >= finding.dated), default=None)
    note = memory.by_id[claim.note]
    start = claim.start if claim.path == note.path else note.start
    return Revision(
        path=note.path,
        line=memory.documents[note.path].text.count("\n", 0, start) + 1,
        claim=claim.key,
        old=one_line(claim.text),
        new=finding.new and one_line(finding.new),
        verdict=finding.verdict,
        held_from=None if finding.verdict is Verdict.WRONG else finding.dated,
        held_until=stated or first_doubted or max(times, default=None),
    )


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
            alike[phrases.wording(claim.text)].append(claim)
    found = {(fix.claim.path, fix.claim.start): fix for fix in fixes}
    for fix in fixes:
        for copy in alike[phrases.wording(fix.claim.text)]:
            if _may_edit(memory, copy, fix) and _has_same_subject(memory, copy, fix):
                found.setdefault((copy.path, copy.start), _carried_to(copy, fix))
    return list(found.values())


def _carried_to(claim: Claim, fix: VerifiedFinding) -> VerifiedFinding:
    new = phrases.follow_rewrite(claim.text, fix.claim.text, fix.new or "")
    return replace(fix, claim=claim, new=new)


def _sums_up(summary: str, new: str, claim: str) -> bool:
    """Whether the claim says what the summary does, with each word to be replaced just once."""
    own, said = terms(summary), terms(claim)
    if HISTORY.search(claim) or dates_in(claim) or (own ^ said) & NEGATIONS:
        return False
    swaps = list(phrases.substitutions(summary, new))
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
