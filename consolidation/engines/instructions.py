"""Read the instruction files beside a memory folder, which no new note may repeat."""

from contextlib import suppress

from consolidation.scope import Scope
from consolidation.text.decoding import to_text
from consolidation.text.sentences import split_sentences
from consolidation.transcripts.redaction import redact

NAMES = ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md", "AGENTS.md")
MOST_BYTES = 200_000


def nearby_instructions(scope: Scope) -> list[str]:
    """Return the sentences, with secrets masked, of the files by the memory or in its projects.

    Files that the config names are left out, since they are read as notes.
    """
    named = {scope.memory, *(path.expanduser().resolve() for path in scope.options.instructions)}
    found: list[str] = []
    for folder in (scope.memory.parent, *scope.projects):
        for path in (folder / name for name in NAMES):
            with suppress(OSError):
                if path.is_file() and path.resolve() not in named:
                    with path.open("rb") as file:
                        text = to_text(file.read(MOST_BYTES), "replace")
                    found += split_sentences(redact(text, scope.options.redact))
    return list(dict.fromkeys(found))
