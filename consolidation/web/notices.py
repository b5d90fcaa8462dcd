"""What the page says after a decision."""

from dataclasses import dataclass

from consolidation.api.passages import Passage
from consolidation.api.review import Outcome
from consolidation.changes.model import Change, Kind, Status
from consolidation.tally import counted
from consolidation.web.wording import subject

_DONE = {
    Status.APPLIED: "Accepted",
    Status.REJECTED: "Rejected",
    Status.UNDONE: "Undid",
    Status.PROPOSED: "Reopened",
}
_FLAG_DONE = _DONE | {Status.APPLIED: "Kept", Status.REJECTED: "Dismissed"}
_OPPOSITE = {Status.APPLIED: "undo", Status.REJECTED: "reopen"}


@dataclass(frozen=True)
class Notice:
    text: str
    refused: bool = False
    """The request was turned down as a whole, and `text` says why."""
    asked: tuple[Passage, ...] = ()
    """The summaries that the person has to check before an edit is saved."""
    failed: tuple[Change, ...] = ()
    done: tuple[str, ...] = ()
    opposite: str | None = None
    """The verb that takes back the changes with the ids in `done`."""


def notice_of(outcome: Outcome, text: str = "") -> Notice:
    """`text` stands in for the usual words, if anything was done."""
    sentences = [text or _done(outcome.done)] if outcome.done else []
    if outcome.failed:
        sentences.append(f"{counted(len(outcome.failed), 'change')} could not be carried out.")
    return Notice(
        " ".join(sentences) or "There was nothing to change.",
        failed=tuple(outcome.failed),
        done=tuple(change.id for change in outcome.done),
        opposite=_OPPOSITE.get(outcome.done[0].status) if outcome.done else None,
    )


def _done(changes: list[Change]) -> str:
    first = changes[0]
    if len(changes) > 1:
        return f"{_DONE[first.status]} {counted(len(changes), 'change')}."
    if first.kind is Kind.FLAG:
        return f"{_FLAG_DONE[first.status]} the doubt about {subject(first)}."
    return f"{_DONE[first.status]} the change to {subject(first)}."
