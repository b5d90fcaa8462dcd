"""Score an engine on labelled scenarios."""
