"""The words of each claim as a fact shows them, and which of them a model is asked about."""

from collections.abc import Iterable, Sequence
from functools import cache

from consolidation.memory import Memory
from consolidation.memory.encoding import readable
from consolidation.memory.notes import Claim
from consolidation.text.words import digest, words
from consolidation.transcripts.redaction import MASK, redact

FEWEST_WORDS, LONGEST = 2, 500


def fact_texts(memory: Memory, patterns: Sequence[str]) -> dict[Claim, str]:
    """Each claim of a note's body, on one line and with secrets masked.

    One that is a secret only by what stands around it, such as a line of a key, is left out.
    """
    masked_file = cache(lambda path: redact(memory.documents[path].text, patterns))
    texts = {}
    for claim in (claim for note in memory.notes for claim in note.body_claims):
        has_secret = memory.documents[claim.path].secret_line
        text = redact(claim.text, patterns) if has_secret else claim.text
        if not has_secret or text in masked_file(claim.path):
            texts[claim] = " ".join(readable(text).split())
    return texts


def unread(texts: Iterable[str], read: Iterable[str]) -> list[str]:
    """The texts to ask about, each once. `read` holds the hashes of those that were."""
    known = set(read)
    return [
        text
        for text in dict.fromkeys(texts)
        if digest(text) not in known
        and len(text) <= LONGEST
        and len(words(text)) >= FEWEST_WORDS
        and MASK not in text
    ]
