"""Tokens, sentences, values, dates and links: the only place that takes text apart."""
