"""Dated facts: what the claims say of each thing, from when and until when."""
