"""The forms: everything on the page that writes. Each leads back to a page, with a notice."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Response
from pydantic import BaseModel

from consolidation.api import curate, inbox, listing, review
from consolidation.api.review import Outcome
from consolidation.api.summaries import SummaryError
from consolidation.changes.model import Kind
from consolidation.errors import DreamError
from consolidation.scope import Scope
from consolidation.web.notices import Notice, notice_of
from consolidation.web.visits import InScope, Visit

_DECISIONS: dict[str, Callable[[Scope, list[str]], Outcome]] = {
    "accept": review.apply,
    "reject": review.reject,
    "undo": review.undo,
    "reopen": inbox.reopen,
}

router = APIRouter(prefix="/s/{key}")


class Sent(BaseModel):
    back: str = ""
    """The page to show afterwards."""


class Decision(Sent):
    verb: Literal["accept", "reject", "undo", "reopen"]
    ids: str = ""
    """Separated by spaces, since a form may have only so many fields."""
    ticked: tuple[str, ...] = ()


class Everything(Sent):
    through: int
    kind: Kind | None = None


class Edited(Sent):
    """Each box for a description or a part of an index line sends one of each."""

    summary_key: tuple[str, ...] = ()
    summary_was: tuple[str, ...] = ()
    """Empty if the person was asked about it, and so means its text even if it is unchanged."""
    summary: tuple[str, ...] = ()

    @property
    def summaries(self) -> dict[str, str]:
        boxes = zip(self.summary_key, self.summary_was, self.summary, strict=False)
        return {key: text for key, was, text in boxes if not was or text.split() != was.split()}


class Amendment(Edited):
    change: str
    text: tuple[str, ...] = ()


class WholeRun(Sent):
    run: str


class NoteEdit(Edited):
    note: str
    was: str = ""
    """The text as it was shown, so that a newer edit by the agent is not overwritten."""
    text: str = ""


class Pin(Sent):
    note: str
    pinned: bool


def _answer(visit: Visit, form: Sent, act: Callable[[], Notice]) -> Response:
    try:
        return visit.go_back(form.back, act())
    except SummaryError as error:
        return visit.go_back(form.back, Notice(str(error), refused=True, asked=error.passages))
    except DreamError as error:
        return visit.go_back(form.back, Notice(str(error), refused=True))


def _carry_out(visit: Visit, form: Sent, act: Callable[[], Outcome], text: str = "") -> Response:
    return _answer(visit, form, lambda: notice_of(act(), text))


@router.post("/decide")
def decide(visit: InScope, form: Annotated[Decision, Form()]) -> Response:
    ids = [*form.ids.split(), *form.ticked]
    return _carry_out(visit, form, lambda: _DECISIONS[form.verb](visit.scope, ids))


@router.post("/accept-all")
def accept_all(visit: InScope, form: Annotated[Everything, Form()]) -> Response:
    return _carry_out(visit, form, lambda: inbox.accept(visit.scope, form.kind, form.through))


@router.post("/amend")
def amend(visit: InScope, form: Annotated[Amendment, Form()]) -> Response:
    edit = partial(curate.amend, visit.scope, form.change, form.text, form.summaries)
    return _carry_out(visit, form, edit)


@router.post("/undo-run")
def undo_run(visit: InScope, form: Annotated[WholeRun, Form()]) -> Response:
    return _carry_out(visit, form, lambda: review.undo_run(visit.scope, form.run))


@router.post("/edit-note")
def edit_note(visit: InScope, form: Annotated[NoteEdit, Form()]) -> Response:
    edit = partial(curate.edit_note, visit.scope, form.note, form.text, form.was, form.summaries)
    return _carry_out(visit, form, edit, "Saved the note.")


@router.post("/delete-note")
def delete_note(visit: InScope, form: Annotated[NoteEdit, Form()]) -> Response:
    delete = partial(curate.delete_note, visit.scope, form.note, form.was)
    return _carry_out(visit, form, delete, "Deleted the note.")


@router.post("/pin")
def pin(visit: InScope, form: Annotated[Pin, Form()]) -> Response:
    def act() -> Notice:
        pinning = (listing.pin if form.pinned else listing.unpin)(visit.scope, form.note)
        follows = " The change to the list waits in the inbox." if pinning.changes else ""
        return Notice(f"{'Pinned' if form.pinned else 'Unpinned'} the note.{follows}")

    return _answer(visit, form, act)
