"""A question set: one agent's notes and sessions, and what a later session should know."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints

from consolidation.evaluation.scenario import AgentHistory
from consolidation.text.hashing import normal

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
FactWordings = Annotated[
    tuple[Text, ...],
    BeforeValidator(lambda given: tuple(given) if isinstance(given, list) else (given,)),
    Field(min_length=1),
]
"""The wordings of one fact. Showing any of them shows it."""


class LabelledQuestion(BaseModel):
    """A question, with the facts that memory should and should not show for it."""

    model_config = ConfigDict(frozen=True, hide_input_in_errors=True, extra="forbid")

    question: Text
    answer: Text | None = None
    """The right answer. Without one, no model is asked."""
    evidence: tuple[FactWordings, ...] = ()
    stale: tuple[FactWordings, ...] = ()


class QuestionSet(AgentHistory):
    """The content of one file of questions. docs/schema.md describes it."""

    questions: Annotated[tuple[LabelledQuestion, ...], Field(min_length=1)]

    def faults(self) -> Iterator[str]:
        """Yield each thing that would make this set score wrongly."""
        if not (self.notes or self.sessions):
            yield "it has neither notes nor sessions"
        yield from super().faults()
        known = normal("\n".join([self.evidence(), *(note.text for note in self.notes)]))
        for number, asked in enumerate(self.questions):
            if not (asked.answer or asked.evidence or asked.stale):
                yield f"questions.{number}: it needs an answer, evidence or a stale fact"
            for fact in (*asked.evidence, *asked.stale):
                if not any(normal(wording) in known for wording in fact):
                    yield f"questions.{number}: {fact[0]!r} is in no note, session or file"
