"""Fill the templates. Whatever is put into one is text, unless it is `Markup` built here."""

import re

from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from consolidation.changes.citations import place_of
from consolidation.tally import counted
from consolidation.text.words import digest
from consolidation.web import wording
from consolidation.web.diffs import shown_lines

_MISLEADING = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def visible(text: str) -> str:
    """Control characters could hide or reorder the words that a person is asked to approve."""
    return _MISLEADING.sub("\ufffd", text)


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
    place=place_of,
    day=wording.day,
    digest=digest,
    dollars=wording.dollars,
    moment=wording.moment,
    number="{:,}".format,
    scope_name=wording.scope_name,
    shown_lines=shown_lines,
    subject=wording.subject,
)


def render(template: str, status_code: int = 200, /, **context: object) -> HTMLResponse:
    page = _templates.get_template(f"{template}.html").render(context)
    return HTMLResponse(page.encode("utf-8", "replace"), status_code)


def message_page(status_code: int, title: str, text: str) -> HTMLResponse:
    return render("message", status_code, title=title, text=text)
