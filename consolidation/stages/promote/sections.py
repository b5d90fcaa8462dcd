"""The file that takes the passages of each section of an index, and the pointer to it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import PurePosixPath

from consolidation.memory.compose import free_path, index_line, slug
from consolidation.memory.encoding import readable
from consolidation.stages.promote import hooks
from consolidation.stages.promote.choice import Item, Role
from consolidation.stages.promote.outline import Piece
from consolidation.stages.promote.pending import Pending
from consolidation.stages.promote.sheet import TAIL_HEADING, Sheet
from consolidation.stages.promote.survey import Survey
from consolidation.transcripts.redaction import redact

_UNTITLED = "Other notes"
_AHEAD = 0.1


def with_pointers(
    survey: Survey, index: Sheet, pending: Pending, passages: Iterable[Item], before: Piece | None
) -> Iterator[Item]:
    """The passages, and a pointer for each section, which ranks as its best one would as a line."""
    depth, sections = len(index.title), defaultdict(list)
    for passage in passages:
        headings = [heading.title for heading in passage.piece.under[depth:]]
        title = _fit_to_show(survey, headings[0]) if headings else ""
        sections[title if title not in ("", TAIL_HEADING) else _UNTITLED].append(passage)
    taken = set(pending.files)
    for title in sections:
        members = sections[title]
        path = _earlier_file(survey, title, taken) or free_path(survey.memory, title, taken)
        taken.add(path)
        subjects = [h.title for member in members for h in member.piece.under[depth + 1 :][:1]]
        labels = subjects or [hooks.label_of(member.text) for member in members]
        room = hooks.room_beside(f"- [{title}]({path}) — ")
        hook = hooks.contents((_fit_to_show(survey, label) for label in labels), room)
        hook = hooks.inert(hook) if len(members) > 1 else ""
        line = index_line(index.path, title, path, hook)
        if path in survey.memory.entries_to:
            line = ""
        if sum(len(member.text) for member in members) < 2 * len(line):  # Moving saves little.
            members = [replace(member, bonus=max(member.bonus, _AHEAD)) for member in members]
        yield from members
        best = max(members, key=lambda member: member.rank.score)
        piece = index.new_piece(line, before)
        yield Item(
            Role.POINTER, piece, line, best.rank, title, path, path, hook, passages=tuple(members)
        )


def _fit_to_show(survey: Survey, text: str) -> str:
    """Without links, and empty if it holds a secret."""
    text = re.sub(r"\[([^\]]*)\]\([^)]*\)", r"\1", readable(text))
    return text if redact(text, survey.scope.options.redact) == text else ""


def _earlier_file(survey: Survey, title: str, taken: set[str]) -> str | None:
    name = re.compile(rf"{re.escape(slug(title))}(?:-\d+)?")
    ours = sorted(survey.section_files & survey.memory.documents.keys() - taken)
    return next((path for path in ours if name.fullmatch(PurePosixPath(path).stem)), None)
