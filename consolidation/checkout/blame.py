from consolidation.checkout.repository import line_dates  # noqa: F401  # MOVED
