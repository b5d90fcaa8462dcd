"""Fit the injected list to its budget."""
