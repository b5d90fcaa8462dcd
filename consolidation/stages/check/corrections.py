"""Turn rulings into changes, each of which can be applied without the others."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence

from consolidation.changes import edits
from consolidation.changes.model import Draft, Edit, Kind, Revision, Verdict
from consolidation.memory import Memory
from consolidation.memory.front_matter import scalar
from consolidation.memory.hermes import entry_cuts
from consolidation.memory.notes import Claim, Document, Note, Part
from consolidation.memory.parsing import claim_of
from consolidation.stages.check.copies import substitutions, summary_after, with_bodies, with_copies
from consolidation.text.words import digest, first_sentence, literals
from consolidation.verify.change_dates import changed_on
from consolidation.verify.verdicts import VerifiedFinding

_ONLY_MARKERS = re.compile(r"[\s>]*(?:(?:[-*+]|\d+[.)])\s+)*")


def drafts(memory: Memory, rulings: Sequence[VerifiedFinding]) -> list[Draft]:
    """A change for each group of edits that belong together, and a flag for each doubted note."""
    rulings = with_bodies(memory, list(_sparing_summaries(memory, rulings)))
    fixes = with_copies(memory, [ruling for ruling in rulings if ruling.new is not None])
    fixed = {fix.claim.key for fix in fixes}
    doubts = defaultdict(list)
    for ruling in rulings:
        if ruling.claim.key not in fixed:
            doubts[frozenset([ruling.claim.note, *(n.id for n in ruling.related)])].append(ruling)
    return [draft(memory, group) for group in (*_groups(memory, fixes), *doubts.values())]


def _sparing_summaries(
    memory: Memory, rulings: Sequence[VerifiedFinding]
) -> Iterator[VerifiedFinding]:
    """A file is not deleted while its description or index line holds a detail of its own."""
    withdrawn = {ruling.claim.key for ruling in rulings if ruling.new == ""}
    for ruling in rulings:
        note = memory.by_id[ruling.claim.note]
        left = [claim for claim in note.claims if claim.key not in withdrawn]
        emptied = ruling.new == "" and all(claim.part is not Part.BODY for claim in left)
        if emptied and any(literals(claim.text) - literals(note.text) for claim in left):
            yield ruling.as_flag("Its summary holds a detail of its own, so this is a flag.")
        else:
            yield ruling


def _groups(memory: Memory, fixes: Sequence[VerifiedFinding]) -> list[list[VerifiedFinding]]:
    """Fixes go together if they edit the same text, or make one correction from one quote."""
    shortened = {fix.claim.note for fix in fixes if not fix.new}
    groups: list[tuple[set[Hashable], list[VerifiedFinding]]] = []
    for fix in fixes:
        note = memory.by_id[fix.claim.note]
        body = _body_after(note, [fix])
        swaps = tuple(dict.fromkeys(substitutions(fix.claim.text, fix.new or ""))) or fix.claim.text
        bonds: set[Hashable] = {(swaps, note.instruction, e.event, e.file) for e in fix.evidence}
        bonds |= {s for s in note.summaries if summary_after(s, [fix], body) != s.text}
        bonds |= {fix.claim.key, *({note.id} & shortened)}
        members = []
        for group in [group for group in groups if group[0] & bonds]:
            groups.remove(group)
            bonds |= group[0]
            members += group[1]
        groups.append((bonds, [*members, fix]))
    return [members for _, members in groups]


def draft(
    memory: Memory, rulings: Sequence[VerifiedFinding], summaries: Mapping[Claim, str] | None = None
) -> Draft:
    """One change for these rulings. Summaries follow them, unless their new texts are given."""
    by_note = defaultdict(list)
    for ruling in rulings:
        by_note[memory.by_id[ruling.claim.note]].append(ruling)
    is_flag = rulings[0].new is None
    rewrites = any(r.new for r in rulings) or any(note.instruction for note in by_note)
    kind = Kind.FLAG if is_flag else Kind.REWRITE if rewrites else Kind.RETIRE
    evidence = sorted(
        {e for r in rulings for e in r.evidence},
        key=lambda e: (e.time, e.event, e.file, e.line, e.quote),
    )
    related = [note for ruling in rulings for note in ruling.related] if is_flag else []
    return Draft(
        kind=kind,
        slot=f"claim:{min(ruling.claim.key for ruling in rulings)}",
        reason=" ".join(dict.fromkeys(ruling.reason for ruling in rulings)),
        notes=tuple(dict.fromkeys(note.path for note in (*by_note, *related))),
        edits=() if is_flag else tuple(_edits(memory, by_note, summaries)),
        evidence=tuple(evidence),
        revisions=tuple(_revision(memory, ruling) for ruling in rulings),
    )


def _revision(memory: Memory, ruling: VerifiedFinding) -> Revision:
    ended = min((e.time for e in ruling.evidence if e.time >= ruling.dated), default=None)
    stated = changed_on(ruling.evidence, ruling.claim.text, ruling.new or "")
    note = memory.by_id[ruling.claim.note]
    start = ruling.claim.start if ruling.claim.path == note.path else note.start
    return Revision(
        path=note.path,
        line=memory.documents[note.path].text.count("\n", 0, start) + 1,
        claim=ruling.claim.key,
        old=" ".join(ruling.claim.text.split()),
        new=ruling.new and " ".join(ruling.new.split()),
        verdict=ruling.verdict,
        held_from=None if ruling.verdict is Verdict.WRONG else ruling.dated,
        held_until=stated or ended or max((e.time for e in ruling.evidence), default=None),
    )


def part_of(revision: Revision) -> Part:
    """Where in its note the claim stands, told from its key so that no file has to be read."""
    note = Note(revision.path, revision.path, 0, 0, "", "", ())
    keys = {claim_of(note, note.path, (0, 0), revision.old, part).key: part for part in Part}
    return keys.get(revision.claim, Part.BODY)


def _body_after(note: Note, fixes: Sequence[VerifiedFinding]) -> str:
    new = {fix.claim: fix.new for fix in fixes}
    return "\n\n".join(filter(None, (new.get(claim, claim.text) for claim in note.body_claims)))


def file_after(memory: Memory, note: Note, fixes: Sequence[VerifiedFinding]) -> str:
    """The claims of the note's file once the fixes are carried out."""
    bodies = (_body_after(other, fixes) for other in memory.documents[note.path].notes)
    return "\n\n".join(filter(None, bodies))


def summaries_of(memory: Memory, note: Note) -> list[Claim]:
    """The description and index lines that may repeat a note. A `[[name]]` is an address."""
    if note.is_file:
        return [
            summary
            for summary in note.summaries
            if not memory.documents[summary.path].text.endswith("[[", 0, summary.start)
        ]
    return [
        Claim(digest(e.path, e.target, e.hook), note.path, e.path, *span, e.hook, Part.HOOK)
        for e in memory.entries_to.get(note.path, ())
        if e.hook
        for span in [(e.hook_start, e.hook_start + len(e.hook))]
    ]


def _edits(
    memory: Memory,
    by_note: dict[Note, list[VerifiedFinding]],
    summaries: Mapping[Claim, str] | None,
) -> Iterator[Edit]:
    removed = defaultdict(list)
    for note, fixes in by_note.items():
        document, body = memory.documents[note.path], _body_after(note, fixes)
        if note.is_file and not body:
            yield from removal(memory, note)
            continue
        for fix in (fix for fix in fixes if fix.claim.part is Part.BODY):
            if fix.new:
                yield edits.replace_span(document, fix.claim.start, fix.claim.end, fix.new)
            else:
                removed[note.path].append((fix.claim.start, fix.claim.end))
    for path, spans in removed.items():
        document = memory.documents[path]
        yield from (edits.replace_span(document, *span, "") for span in cuts(document.text, spans))
    texts = _summaries_after(memory, by_note) if summaries is None else summaries
    yield from summary_edits(memory.documents, texts)


def _summaries_after(
    memory: Memory, by_note: dict[Note, list[VerifiedFinding]]
) -> dict[Claim, str]:
    """The summaries that change. Those of a file that is deleted go with it."""
    texts = {}
    for note in {note.path: note for note in by_note}.values():
        fixes = [fix for other, own in by_note.items() if other.path == note.path for fix in own]
        summaries = summaries_of(memory, note)
        body = file_after(memory, note, fixes) if summaries else ""
        for summary in summaries if body or not note.is_file else ():
            if (text := summary_after(summary, fixes, body)) != summary.text:
                texts[summary] = text or (first_sentence(body) if note.is_file else "")
    return texts


def summary_edits(documents: Mapping[str, Document], texts: Mapping[Claim, str]) -> Iterator[Edit]:
    """The edits that give these summaries these texts."""
    for summary, text in texts.items():
        document = documents[summary.path]
        source = summary_source(document, summary, text)
        yield edits.replace_span(document, summary.start, summary.end, source)


def summary_source(document: Document, summary: Claim, text: str) -> str:
    """The text as it is written in the summary's place: on one line, and as YAML if need be."""
    source, new = document.text[summary.start : summary.end], " ".join(text.split())
    if summary.part is Part.DESCRIPTION:
        return _respelled(source, summary.text, new) or scalar(new, like=source)
    return new


def _respelled(source: str, old: str, new: str) -> str | None:
    """The YAML with only the changed words replaced, where those need no quoting."""
    for gone, come in substitutions(old, new):
        if source.count(gone) != 1 or re.search(r"""["'#\\]|:\s""", come):
            return None
        source, old = source.replace(gone, come), old.replace(gone, come)
    return source if old == new else None


def cuts(text: str, spans: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    """What to delete to remove these spans, leaving no empty bullet and no stray space."""
    joined: list[tuple[int, int]] = []
    for start, end in sorted(spans):
        if joined and _ONLY_MARKERS.fullmatch(text, joined[-1][1], max(start, joined[-1][1])):
            start = joined.pop()[0]
        joined.append((start, end))
    return entry_cuts(text, [_cut(text, start, end) for start, end in joined])


def _cut(text: str, start: int, end: int) -> tuple[int, int]:
    line_start = text.rfind("\n", 0, start) + 1
    line_end = text.find("\n", end) + 1 or len(text)
    if text[end:line_end].strip():
        return start, line_end - len(text[end:line_end].lstrip())
    if not _ONLY_MARKERS.fullmatch(text, line_start, start):
        return len(text[:start].rstrip()), end
    if text[:line_start].endswith("\n\n") and text[line_end : line_end + 1] in ("", "\n"):
        return line_start - 1, line_end
    return line_start, line_end


def removal(memory: Memory, note: Note) -> Iterator[Edit]:
    """The edits that take a whole note away, with its index lines."""
    document = memory.documents[note.path]
    if note.is_file:
        yield edits.delete(document)
        for entry in memory.entries_to.get(note.path, ()):
            yield edits.replace_span(memory.documents[entry.path], entry.start, entry.end, "")
    else:
        for span in cuts(document.text, [(note.start, note.end)]):
            yield edits.replace_span(document, *span, "")
