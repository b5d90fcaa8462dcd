from consolidation.api.forgetting.plan import plan_forgetting  # noqa: F401  # MOVED
