"""Notes and claims in Markdown, and each host's layout."""
