from consolidation.memory.blocks import blocks


def sentences_of(markdown: str) -> list[str]:
    """Return each sentence on one line, without list markers."""
    spans = (span for block in blocks(markdown) for span in block.claims)
    return [" ".join(markdown[start:end].split()) for start, end in spans]
