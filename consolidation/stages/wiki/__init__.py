"""Render the wiki from the notes."""
