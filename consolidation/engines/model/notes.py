"""Give the text of notes and claims as a model may read it, with secrets masked."""

from collections.abc import Iterable

from consolidation.changes.model import Change
from consolidation.engines.model.packing import fit
from consolidation.memory.notes import Claim, Note, Part
from consolidation.night_context import NightContext
from consolidation.search.notes import NoteSearch
from consolidation.text.shortening import abridge
from consolidation.transcripts.redaction import redact


def masked(context: NightContext, text: str) -> str:
    return redact(text, context.scope.options.redact)


def masked_span(context: NightContext, path: str, start: int, end: int) -> str:
    """Return a part of a file, masked also where only the text around it shows it to be secret."""
    text = context.memory.documents[path].text
    low = max(start - 4000, 0)
    around = masked(context, text[low : end + 4000])
    if (alone := masked(context, text[start:end])) in around:
        return alone
    first = text.count("\n", low, start)
    return "\n".join(around.split("\n")[first : first + text.count("\n", start, end) + 1])


def claim_text(context: NightContext, claim: Claim) -> str:
    if claim.part is Part.DESCRIPTION:
        return masked(context, claim.text)
    return masked_span(context, claim.path, claim.start, claim.end)


def note_title(context: NightContext, note: Note) -> str:
    return abridge(masked(context, " > ".join(note.headings) or note.title), 120)


def note_line(context: NightContext, note: Note, room: int, wanted: Iterable[str] = ()) -> str:
    """Return a note's title and text in at most `room` bytes."""
    body = masked_span(context, note.path, note.start, note.end)
    return fit(f"{note_title(context, note)}: {body}", room, set(wanted))


def proposed_texts(context: NightContext, changes: Iterable[Change]) -> list[str]:
    """Return the bodies, without front matter, of the notes that these changes would add."""
    files = (edit.new or "" for change in changes for edit in change.edits)
    return [masked(context, text.rpartition("---\n")[2].strip()) for text in files]


def note_search(context: NightContext) -> NoteSearch:
    return NoteSearch(context.memory, context.tally, scope=context.scope)
