from consolidation.stages.promote.selection import ListCandidate  # noqa: F401  # MOVED
