"""Turn rulings into changes, each of which can be applied without the others."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

from consolidation.changes import edits
from consolidation.changes.model import Draft, Edit, Kind, Revision, Verdict
from consolidation.language import first_sentence, literals
from consolidation.memory import Memory
from consolidation.memory.front_matter import scalar
from consolidation.memory.notes import Claim, Document, Note, Part
from consolidation.stages.copies import substitutions, summary_after, with_bodies, with_copies
from consolidation.verify.rulings import Ruling

_ONLY_MARKERS = re.compile(r"[\s>]*(?:(?:[-*+]|\d+[.)])\s+)*")


def drafts(memory: Memory, rulings: Sequence[Ruling]) -> list[Draft]:
    """A change for each group of edits that belong together, and a flag for each doubted note."""
    rulings = with_bodies(memory, list(_sparing_summaries(memory, rulings)))
    fixes = with_copies(memory, [ruling for ruling in rulings if ruling.new is not None])
    fixed = {fix.claim.key for fix in fixes}
    doubts = defaultdict(list)
    for ruling in rulings:
        if ruling.claim.key not in fixed:
            doubts[frozenset([ruling.claim.note, *(n.id for n in ruling.related)])].append(ruling)
    return [_draft(memory, group) for group in (*_groups(memory, fixes), *doubts.values())]


def _sparing_summaries(memory: Memory, rulings: Sequence[Ruling]) -> Iterator[Ruling]:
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


def _groups(memory: Memory, fixes: Sequence[Ruling]) -> list[list[Ruling]]:
    """Fixes go together if they edit the same text, or make one correction from one quote."""
    shortened = {fix.claim.note for fix in fixes if not fix.new}
    groups: list[tuple[set[Hashable], list[Ruling]]] = []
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


def _draft(memory: Memory, rulings: list[Ruling]) -> Draft:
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
        edits=() if is_flag else tuple(_edits(memory, by_note)),
        evidence=tuple(evidence),
        revisions=tuple(_revision(memory, ruling) for ruling in rulings),
    )


def _revision(memory: Memory, ruling: Ruling) -> Revision:
    ended = min((e.time for e in ruling.evidence if e.time >= ruling.dated), default=None)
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
        held_until=ended or max((e.time for e in ruling.evidence), default=None),
    )


def _body_after(note: Note, fixes: Sequence[Ruling]) -> str:
    new = {fix.claim: fix.new for fix in fixes}
    return "\n\n".join(filter(None, (new.get(claim, claim.text) for claim in note.body_claims)))


def _edits(memory: Memory, by_note: dict[Note, list[Ruling]]) -> Iterator[Edit]:
    removed = defaultdict(list)
    for note, fixes in by_note.items():
        document, body = memory.documents[note.path], _body_after(note, fixes)
        if note.is_file and not body:
            yield edits.delete(document)
            for entry in memory.entries_to.get(note.path, ()):
                yield edits.replace_span(memory.documents[entry.path], entry.start, entry.end, "")
            continue
        for fix in (fix for fix in fixes if fix.claim.part is Part.BODY):
            if fix.new:
                yield edits.replace_span(document, fix.claim.start, fix.claim.end, fix.new)
            else:
                removed[note.path].append((fix.claim.start, fix.claim.end))
        for summary in note.summaries:
            if (text := summary_after(summary, fixes, body)) != summary.text:
                text = text or first_sentence(body)
                yield _summary_edit(memory.documents[summary.path], summary, text)
    for path, spans in removed.items():
        document = memory.documents[path]
        yield from (edits.replace_span(document, *span, "") for span in cuts(document.text, spans))
    yield from _pointer_edits(memory, by_note)


def _summary_edit(document: Document, summary: Claim, text: str) -> Edit:
    source = document.text[summary.start : summary.end]
    new = " ".join(text.split())
    if summary.part is Part.DESCRIPTION:
        new = _respelled(source, summary.text, new) or scalar(new, like=source)
    return edits.replace_span(document, summary.start, summary.end, new)


def _respelled(source: str, old: str, new: str) -> str | None:
    """The YAML with only the changed words replaced, where those need no quoting."""
    for gone, come in substitutions(old, new):
        if source.count(gone) != 1 or re.search(r"""["'#\\]|:\s""", come):
            return None
        source, old = source.replace(gone, come), old.replace(gone, come)
    return source if old == new else None


def _pointer_edits(memory: Memory, by_note: dict[Note, list[Ruling]]) -> Iterator[Edit]:
    """An index line that leads to a longer file may repeat a sentence of it."""
    fixes: dict[str, list[Ruling]] = defaultdict(list)
    for note, rulings in by_note.items():
        if not note.is_file:
            fixes[note.path] += rulings
    for path, rulings in fixes.items():
        body = "\n".join(_body_after(note, rulings) for note in memory.documents[path].notes)
        for entry in memory.entries_to.get(path, ()):
            end = entry.hook_start + len(entry.hook)
            hook = Claim("", path, entry.path, entry.hook_start, end, entry.hook, Part.HOOK)
            if entry.hook and (text := summary_after(hook, rulings, body)) != entry.hook:
                yield _summary_edit(memory.documents[entry.path], hook, text)


def cuts(text: str, spans: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    """What to delete to remove these spans, leaving no empty bullet and no stray space."""
    joined: list[tuple[int, int]] = []
    for start, end in sorted(spans):
        if joined and _ONLY_MARKERS.fullmatch(text, joined[-1][1], max(start, joined[-1][1])):
            start = joined.pop()[0]
        joined.append((start, end))
    return [_cut(text, start, end) for start, end in joined]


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
