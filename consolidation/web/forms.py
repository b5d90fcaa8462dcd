"""The routes that write. Each takes a form, and leads back to a page with a notice."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Response
from pydantic import BaseModel

from consolidation.api import listing, review
from consolidation.api.display import subject
from consolidation.api.editing import edits
from consolidation.api.editing.summaries import SummaryError
from consolidation.api.review import ReviewOutcome
from consolidation.changes.model import Change, Kind, Status
from consolidation.errors import DreamError
from consolidation.scope import Scope
from consolidation.tally import counted
from consolidation.web.scope_request import InScope, Notice, ScopeRequest

_DECISIONS: dict[str, Callable[[Scope, list[str]], ReviewOutcome]] = {
    "accept": review.apply,
    "reject": review.reject,
    "undo": review.undo,
    "reopen": review.reopen,
}
_DONE = {
    Status.APPLIED: "Accepted",
    Status.REJECTED: "Rejected",
    Status.UNDONE: "Undid",
    Status.PROPOSED: "Reopened",
}
_FLAG_DONE = _DONE | {Status.APPLIED: "Kept", Status.REJECTED: "Dismissed"}
_OPPOSITE = {Status.APPLIED: "undo", Status.REJECTED: "reopen"}

router = APIRouter(prefix="/s/{key}")


class BaseForm(BaseModel):
    back: str = ""
    """The page to show afterwards."""


class DecisionForm(BaseForm):
    verb: Literal["accept", "reject", "undo", "reopen"]
    ids: str = ""
    """Separated by spaces, since a form may have only so many fields."""
    ticked: tuple[str, ...] = ()


class AcceptAllForm(BaseForm):
    through: int
    """The number of the newest change when the page was shown. Later ones stay pending."""
    kind: Kind | None = None


class RunForm(BaseForm):
    run: str


class EditForm(BaseForm):
    """A form with boxes for descriptions and index lines. Each box sends one of each field."""

    summary_key: tuple[str, ...] = ()
    summary_was: tuple[str, ...] = ()
    """Empty if the person was asked about the box, whose text then counts even if unchanged."""
    summary: tuple[str, ...] = ()

    @property
    def summaries(self) -> dict[str, str]:
        """The text of each box that the person changed or confirmed, by its key."""
        boxes = zip(self.summary_key, self.summary_was, self.summary, strict=False)
        return {key: text for key, was, text in boxes if not was or text.split() != was.split()}


class AmendForm(EditForm):
    change: str
    text: tuple[str, ...] = ()


class NoteForm(EditForm):
    note: str
    was: str = ""
    """The text as it was shown, so that a newer edit by the agent is not overwritten."""
    text: str = ""


class PinForm(BaseForm):
    note: str
    pinned: bool


@router.post("/decide")
def decide(request: InScope, form: Annotated[DecisionForm, Form()]) -> Response:
    ids = [*form.ids.split(), *form.ticked]
    return _respond(request, form, partial(_DECISIONS[form.verb], request.scope, ids))


@router.post("/accept-all")
def accept_all(request: InScope, form: Annotated[AcceptAllForm, Form()]) -> Response:
    accept = partial(review.apply_through, request.scope, form.kind, form.through)
    return _respond(request, form, accept)


@router.post("/amend")
def amend(request: InScope, form: Annotated[AmendForm, Form()]) -> Response:
    edit = partial(edits.amend, request.scope, form.change, form.text, form.summaries)
    return _respond(request, form, edit)


@router.post("/undo-run")
def undo_run(request: InScope, form: Annotated[RunForm, Form()]) -> Response:
    return _respond(request, form, partial(review.undo_run, request.scope, form.run))


@router.post("/edit-note")
def edit_note(request: InScope, form: Annotated[NoteForm, Form()]) -> Response:
    edit = partial(edits.edit_note, request.scope, form.note, form.text, form.was, form.summaries)
    return _respond(request, form, edit, "Saved the note.")


@router.post("/delete-note")
def delete_note(request: InScope, form: Annotated[NoteForm, Form()]) -> Response:
    delete = partial(edits.delete_note, request.scope, form.note, form.was)
    return _respond(request, form, delete, "Deleted the note.")


@router.post("/pin")
def pin(request: InScope, form: Annotated[PinForm, Form()]) -> Response:
    act, done = (listing.pin, "Pinned") if form.pinned else (listing.unpin, "Unpinned")
    try:
        changes = act(request.scope, form.note).changes
    except DreamError as error:
        return request.redirect(form.back, Notice(str(error), refused=True))
    waits = " The change to the list waits in the inbox." if changes else ""
    return request.redirect(form.back, Notice(f"{done} the note.{waits}"))


def _respond(
    request: ScopeRequest, form: BaseForm, act: Callable[[], ReviewOutcome], success: str = ""
) -> Response:
    """Carry out a form and say what came of it. `success` replaces the usual words for that."""
    try:
        outcome = act()
    except DreamError as error:
        asked = error.passages if isinstance(error, SummaryError) else ()
        return request.redirect(form.back, Notice(str(error), refused=True, asked=asked))
    sentences = [success or _describe(outcome.done)] if outcome.done else []
    if outcome.failed:
        sentences.append(f"{counted(len(outcome.failed), 'change')} could not be carried out.")
    notice = Notice(
        " ".join(sentences) or "There was nothing to change.",
        failed=tuple(outcome.failed),
        done=tuple(change.id for change in outcome.done),
        opposite=_OPPOSITE.get(outcome.done[0].status) if outcome.done else None,
    )
    return request.redirect(form.back, notice)


def _describe(done: list[Change]) -> str:
    first = done[0]
    if len(done) > 1:
        return f"{_DONE[first.status]} {counted(len(done), 'change')}."
    if first.kind is Kind.FLAG:
        return f"{_FLAG_DONE[first.status]} the doubt about {subject(first)}."
    return f"{_DONE[first.status]} the change to {subject(first)}."
