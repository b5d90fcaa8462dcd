from consolidation.stages.wiki.stage import worded  # noqa: F401  # MOVED
