"""The forms: everything on the page that writes. Each leads back to a page, with a notice."""

from collections.abc import Callable
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Response
from pydantic import BaseModel

from consolidation.api import curate, inbox, review
from consolidation.api.review import Outcome
from consolidation.changes.model import Kind
from consolidation.errors import DreamError
from consolidation.web.notices import Notice, notice_of
from consolidation.web.visits import InScope, Visit

_DECISIONS = {"accept": review.apply, "reject": review.reject, "undo": review.undo}

router = APIRouter(prefix="/s/{key}")


class Sent(BaseModel):
    back: str = ""
    """The page to show afterwards."""


class Decision(Sent):
    verb: Literal["accept", "reject", "undo"]
    ids: str = ""
    """Separated by spaces, since a form may have only so many fields."""
    ticked: tuple[str, ...] = ()


class Everything(Sent):
    through: int
    kind: Kind | None = None


class Amendment(Sent):
    change: str
    text: tuple[str, ...] = ()


class WholeRun(Sent):
    run: str


def _carry_out(visit: Visit, back: str, decide: Callable[[], Outcome], text: str = "") -> Response:
    try:
        return visit.go_back(back, notice_of(decide(), text))
    except DreamError as error:
        return visit.go_back(back, Notice(str(error), refused=True))


@router.post("/decide")
def decide(visit: InScope, form: Annotated[Decision, Form()]) -> Response:
    ids = [*form.ids.split(), *form.ticked]
    return _carry_out(visit, form.back, lambda: _DECISIONS[form.verb](visit.scope, ids))


@router.post("/accept-all")
def accept_all(visit: InScope, form: Annotated[Everything, Form()]) -> Response:
    return _carry_out(visit, form.back, lambda: inbox.accept(visit.scope, form.kind, form.through))


@router.post("/amend")
def amend(visit: InScope, form: Annotated[Amendment, Form()]) -> Response:
    return _carry_out(visit, form.back, lambda: curate.amend(visit.scope, form.change, form.text))


@router.post("/undo-run")
def undo_run(visit: InScope, form: Annotated[WholeRun, Form()]) -> Response:
    return _carry_out(visit, form.back, lambda: review.undo_run(visit.scope, form.run))
