"""Read claims and instruction files as plain texts, with secrets masked."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache

from consolidation.memory import Memory
from consolidation.memory.notes import Claim
from consolidation.scope import Scope
from consolidation.text.decoding import to_text
from consolidation.text.hashing import digest
from consolidation.text.sentences import one_line, split_sentences
from consolidation.text.tokens import words
from consolidation.transcripts.redaction import MASK, redact

FEWEST_WORDS, LONGEST = 2, 500
INSTRUCTION_FILES = ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md", "AGENTS.md")
MOST_BYTES = 200_000


def fact_texts(memory: Memory, patterns: Sequence[str]) -> dict[Claim, str]:
    """Return each claim of a note's body on one line, for a model to find its facts.

    One that is a secret only by what stands around it, such as a line of a key, is left out.
    """
    masked_file = cache(lambda path: redact(memory.documents[path].text, patterns))
    texts = {}
    for claim in (claim for note in memory.notes for claim in note.body_claims):
        has_secret = memory.documents[claim.path].secret_line
        text = redact(claim.text, patterns) if has_secret else claim.text
        if not has_secret or text in masked_file(claim.path):
            texts[claim] = one_line(text)
    return texts


def unread(texts: Iterable[str], read: Iterable[str]) -> list[str]:
    """Return the texts to ask about, each once. `read` has the hashes of those asked before."""
    known = set(read)
    return [
        text
        for text in dict.fromkeys(texts)
        if digest(text) not in known
        and len(text) <= LONGEST
        and len(words(text)) >= FEWEST_WORDS
        and MASK not in text
    ]


def nearby_instructions(scope: Scope) -> list[str]:
    """Return the sentences of the instruction files nearby, which no new note may repeat.

    Files that the config names are left out, since they are read as notes.
    """
    named = {scope.memory, *(path.expanduser().resolve() for path in scope.options.instructions)}
    found: list[str] = []
    for folder in (scope.memory.parent, *scope.projects):
        for path in (folder / name for name in INSTRUCTION_FILES):
            with suppress(OSError):
                if path.is_file() and path.resolve() not in named:
                    with path.open("rb") as file:
                        text = to_text(file.read(MOST_BYTES), "replace")
                    found += split_sentences(redact(text, scope.options.redact))
    return list(dict.fromkeys(found))
