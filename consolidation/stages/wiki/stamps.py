"""The dates on a page, which follow the sessions without rewriting the page every night."""

import re
from collections.abc import Iterable
from datetime import date, timedelta

from consolidation.stages.wiki.files import unsealed

LAG = timedelta(days=30)
"""How far a page's newest date may fall behind before the page is written for that alone."""
_STAMP = re.compile(
    r"(?<=\)), (?:(?:partly )?verified|written) (\d{4}-\d\d-\d\d)(?=\)$)", re.MULTILINE
)


def unstamped(page: str) -> str:
    return _STAMP.sub("", unsealed(page))


def restamped(text: str, *pages: str) -> str:
    """The text with the stamps that its lines have in the pages. A later page wins."""
    lines = {_STAMP.sub("", line): line for page in pages for line in page.split("\n")}
    return "\n".join(lines.get(line, line) for line in text.split("\n"))


def settled(page: str, earlier: Iterable[str]) -> str:
    """An earlier text that differs from the page only a little in its dates, or else the page."""
    bare, newest = unstamped(page), _newest(page)
    same = (text for text in earlier if unstamped(text) == bare)
    return next((text for text in same if _is_recent(_newest(text), newest)), page)


def _newest(page: str) -> str:
    return max(_STAMP.findall(page), default="")


def _is_recent(shown: str, newest: str) -> bool:
    return not newest or shown > str(date.fromisoformat(newest) - LAG)
