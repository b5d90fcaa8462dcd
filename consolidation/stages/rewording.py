"""Split Markdown into sentences."""

from consolidation.memory.blocks import blocks
from consolidation.text.sentences import one_line


def sentences_of(markdown: str) -> list[str]:
    """Return each sentence on one line, without list markers."""
    return [one_line(markdown[slice(*span)]) for block in blocks(markdown) for span in block.claims]
