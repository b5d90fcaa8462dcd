"""Placeholder until the review page lands."""

from pathlib import Path


def serve_review_page(memory: Path | None, name: str | None, port: int) -> None:
    raise NotImplementedError
