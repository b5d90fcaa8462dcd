from consolidation.stages.forgetting_pages import refresh as refresh  # MOVED
