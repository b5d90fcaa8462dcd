"""Fill the templates. Every value is escaped, unless it is `Markup` that this package built."""

import re
from collections.abc import Iterator
from datetime import datetime
from itertools import islice

from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from consolidation.changes.diff import DiffLine, marked_lines
from consolidation.changes.edits import paths_of
from consolidation.changes.model import Change, citation
from consolidation.scope import Scope
from consolidation.tally import counted
from consolidation.text.hashing import digest

_BRIEF_DIFF_LINES = 30
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_STANDS_ALONE = re.compile(r"\s*(?:$|---$|[-*+] |\d+[.)] |[a-z_]+:(?: |$))")
"""A blank line, a list item or front matter, none of which helps to read the line beside it."""


def render(template: str, status_code: int = 200, /, **context: object) -> HTMLResponse:
    page = _templates.get_template(f"{template}.html").render(context)
    return HTMLResponse(page.encode("utf-8", "replace"), status_code)


def message_page(status_code: int, title: str, text: str) -> HTMLResponse:
    return render("message", status_code, title=title, text=text)


def visible(text: str) -> str:
    """Replace control characters, which could hide or reorder words that a person approves."""
    return _CONTROL.sub("\ufffd", text)


def scope_name(scope: Scope) -> str:
    """Return the scope's name, or else the end of its path."""
    return scope.name or "/".join(scope.memory.parts[-2:])


def subject(change: Change) -> str:
    """Name the first files that a change is about."""
    edited = paths_of(change.edits)
    files = (edited if change.derived else change.notes) or edited or ["the notes"]
    return ", ".join(files[:2]) + (f" and {len(files) - 2:,} more" if len(files) > 2 else "")


def dollars(amount: float) -> str:
    return f"${amount:.4f}" if 0 < amount < 0.01 else f"${amount:,.2f}"


def _day(time: datetime) -> str:
    """Spell a day in the machine's time zone, which on loopback is the reader's."""
    return f"{time.astimezone():%d %b %Y}".lstrip("0")


def _moment(time: datetime) -> str:
    return f"{_day(time)}, {time.astimezone():%H:%M}"


def _diff_lines(diff: str, whole: bool) -> tuple[list[DiffLine], bool]:
    """Return the lines of a diff that a card shows, and whether they stop before its end."""
    if whole:
        return list(marked_lines(diff)), False
    lines = list(islice(_brief_lines(diff), _BRIEF_DIFF_LINES + 1))
    return lines[:_BRIEF_DIFF_LINES], len(lines) > _BRIEF_DIFF_LINES


def _brief_lines(diff: str) -> Iterator[DiffLine]:
    """Yield a diff without needless context. A `hunk` line marks each gap within a file."""
    previous, skipped = "file", False
    for line in marked_lines(diff):
        is_needless = line.role == "context" and _STANDS_ALONE.match(line.parts[0][0])
        if is_needless or line.role == "hunk":
            skipped = True
            continue
        if skipped and "file" not in (previous, line.role):
            yield DiffLine("hunk", ())
        yield line
        previous, skipped = line.role, False


def _finalize(value: object) -> object:
    return visible(value) if isinstance(value, str) and not isinstance(value, Markup) else value


_templates = Environment(
    loader=PackageLoader("consolidation.web"),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=_finalize,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.filters.update(
    counted=counted,
    day=_day,
    diff_lines=_diff_lines,
    digest=digest,
    dollars=dollars,
    moment=_moment,
    number="{:,}".format,
    place=citation,
    scope_name=scope_name,
    subject=subject,
)
