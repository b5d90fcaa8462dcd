from consolidation.web.rendering import page_html  # noqa: F401  # MOVED
