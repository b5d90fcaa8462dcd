"""Read the instruction files beside a memory folder, which no new note may repeat."""

from contextlib import suppress

from consolidation.scope import Scope
from consolidation.text.words import sentences
from consolidation.transcripts.redaction import redact

NAMES = ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md", "AGENTS.md")
MOST_BYTES = 200_000


def nearby_instructions(scope: Scope) -> list[str]:
    """The sentences, with secrets masked, of the files next to the memory or in its projects.

    Files that the config names are left out, since they are read as notes.
    """
    named = {scope.memory, *(path.expanduser().resolve() for path in scope.options.instructions)}
    found: list[str] = []
    for folder in (scope.memory.parent, *scope.projects):
        for path in (folder / name for name in NAMES):
            with suppress(OSError):
                if path.is_file() and path.resolve() not in named:
                    with path.open("rb") as file:
                        text = file.read(MOST_BYTES).decode("utf-8-sig", "replace")
                    text = redact(text, scope.options.redact)
                    found += (" ".join(text[start:end].split()) for start, end in sentences(text))
    return list(dict.fromkeys(found))
