"""Carry a correction into a note's summaries: its description, and its lines in the index."""

import re
from collections.abc import Iterator, Mapping, Sequence

from consolidation.changes import edits
from consolidation.changes.model import Edit
from consolidation.memory import Memory
from consolidation.memory.front_matter import scalar
from consolidation.memory.notes import Claim, Document, Note, Part
from consolidation.text.hashing import digest
from consolidation.text.phrases import follow_rewrite, substitute, substitutions
from consolidation.text.sentences import first_sentence, one_line
from consolidation.text.tokens import literals
from consolidation.verify.verdicts import VerifiedFinding


def summaries_after(memory: Memory, fixes: Sequence[VerifiedFinding]) -> dict[Claim, str]:
    """Return the new text of each summary that changes. Those of a deleted file go with it."""
    texts = {}
    notes = [memory.by_id[fix.claim.note] for fix in fixes]
    for note in {note.path: note for note in notes}.values():
        own = [fix for fix in fixes if memory.by_id[fix.claim.note].path == note.path]
        summaries = summaries_of(memory, note)
        body = file_after(memory, note, own) if summaries else ""
        for summary in summaries if body or not note.is_file else ():
            if (text := summary_after(summary, own, body)) != summary.text:
                texts[summary] = text or (first_sentence(body) if note.is_file else "")
    return texts


def summaries_of(memory: Memory, note: Note) -> list[Claim]:
    """Return the summaries that may repeat a note. A `[[name]]` is an address, and is left out."""
    if note.is_file:
        texts = {summary: memory.documents[summary.path].text for summary in note.summaries}
        return [s for s, text in texts.items() if not text.endswith("[[", 0, s.start)]
    return [
        Claim(digest(e.path, e.target, e.hook), note.path, e.path, *span, e.hook, Part.HOOK)
        for e in memory.entries_to.get(note.path, ())
        if e.hook
        for span in [(e.hook_start, e.hook_start + len(e.hook))]
    ]


def summary_after(summary: Claim, fixes: Sequence[VerifiedFinding], body: str) -> str:
    """Return a summary's text once the fixes have turned its note into `body`."""
    if own := next((fix for fix in fixes if fix.claim == summary), None):
        return own.new or ""
    text = summary.text
    for fix in fixes:
        old, new = fix.claim.text, fix.new or ""
        if summary.part is not Part.TITLE:
            text = follow_rewrite(text, old, new, body)
        elif any(literals(gone) & literals(text) for gone, _ in substitutions(old, new)):
            text = substitute(text, old, new, body)
    return text


def body_after(note: Note, fixes: Sequence[VerifiedFinding]) -> str:
    """Return the claims of a note's body once the fixes are carried out."""
    new = {fix.claim: fix.new for fix in fixes}
    return "\n\n".join(filter(None, (new.get(claim, claim.text) for claim in note.body_claims)))


def file_after(memory: Memory, note: Note, fixes: Sequence[VerifiedFinding]) -> str:
    """Return the claims of the note's whole file once the fixes are carried out."""
    bodies = (body_after(other, fixes) for other in memory.documents[note.path].notes)
    return "\n\n".join(filter(None, bodies))


def summary_edits(documents: Mapping[str, Document], texts: Mapping[Claim, str]) -> Iterator[Edit]:
    for summary, text in texts.items():
        document = documents[summary.path]
        source = summary_source(document, summary, text)
        yield edits.replace_span(document, summary.start, summary.end, source)


def summary_source(document: Document, summary: Claim, text: str) -> str:
    """Return the text as it is written in the summary's place: on one line, and perhaps as YAML."""
    source, new = document.text[summary.start : summary.end], one_line(text)
    if summary.part is Part.DESCRIPTION:
        return _edited_yaml(source, summary.text, new) or scalar(new, like=source)
    return new


def _edited_yaml(source: str, old: str, new: str) -> str | None:
    """Return the YAML with only the changed words replaced, if those need no quoting."""
    for gone, come in substitutions(old, new):
        if source.count(gone) != 1 or re.search(r"""["'#\\]|:\s""", come):
            return None
        source, old = source.replace(gone, come), old.replace(gone, come)
    return source if old == new else None
