"""Keyword index and embeddings. Both are caches that can be rebuilt."""
