"""Write Markdown for Prefect's UI, in which names and users' text stay text."""

import os
import re
from collections.abc import Iterable, Sequence

from consolidation.config.settings import Schedule

REVIEW_ADDRESS = "DREAM_REVIEW_ADDRESS"
"""`dream serve` tells its runs where the review page is. The address has no token."""


def review_address(schedule: Schedule) -> str:
    port = schedule.review_port or Schedule().review_port
    return os.environ.get(REVIEW_ADDRESS) or f"http://127.0.0.1:{port}/"


def review_link(schedule: Schedule) -> str:
    link = f"[Open the review page]({review_address(schedule)})"
    return link if os.environ.get(REVIEW_ADDRESS) else f"{link} (`dream review --web` starts it)"


def escaped(text: object) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~#!])", r"\\\1", " ".join(str(text).split()))


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [headings, ["---"] * len(headings), *([escaped(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
