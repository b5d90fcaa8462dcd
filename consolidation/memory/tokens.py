from consolidation.memory.markdown import block_tokens  # noqa: F401  # MOVED
