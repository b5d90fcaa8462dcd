from consolidation.verify.evidence import changed_on as changed_on  # MOVED
