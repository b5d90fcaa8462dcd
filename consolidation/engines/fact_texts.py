"""Prepare the claims from which a model extracts subjects, relations and values."""

from collections.abc import Iterable, Sequence
from functools import cache

from consolidation.memory import Memory
from consolidation.memory.notes import Claim
from consolidation.text.hashing import digest
from consolidation.text.sentences import one_line
from consolidation.text.tokens import words
from consolidation.transcripts.redaction import MASK, redact

FEWEST_WORDS, LONGEST = 2, 500


def fact_texts(memory: Memory, patterns: Sequence[str]) -> dict[Claim, str]:
    """Return each claim of a note's body, on one line and with secrets masked.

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
