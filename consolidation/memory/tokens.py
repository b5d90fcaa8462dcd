from consolidation.memory.blocks import block_tokens  # noqa: F401  # MOVED
