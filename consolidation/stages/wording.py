from consolidation.stages.wiki.titles import worded as worded  # MOVED
