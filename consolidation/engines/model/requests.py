"""Put work to the model in packs, and halve a pack whose content it cannot answer."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from pydantic import BaseModel

from consolidation.llm.client import ModelClient
from consolidation.llm.request import Reason, Request, Tier
from consolidation.night_context import NightContext
from consolidation.prompts.questions import Question, as_data
from consolidation.store import lessons
from consolidation.store.database import open_store

T = TypeVar("T")
R = TypeVar("R")
A = TypeVar("A", bound=BaseModel)

LARGEST = 40_000
"""Bytes in a prompt. More would fit, but a model overlooks more in a longer one."""
ROOMY = 12_000
"""A request that must be smaller than this has instructions without examples or look-ups."""
FRAME = 200
"""Bytes for a prompt's headings."""
SPARE_SPLITS = 8
"""Packs that may be halved beyond one for each answer, so a hopeless model costs little."""


@dataclass(frozen=True)
class RequestSpec(Generic[A]):
    """A kind of request."""

    question: type[Question]
    answer: type[A]
    tier: Tier
    max_output: int


@dataclass(frozen=True)
class PreparedRequest(Generic[A, R]):
    """A question, and the way to turn its answer back into the stage's terms."""

    label: str
    question: Question
    read: Callable[[A], Iterable[R]]


def size(text: str) -> int:
    """The bytes that a text takes in a prompt, with its id. Bytes track tokens in any script."""
    return len(as_data(text).encode()) + 18


def packed(items: Iterable[T], weigh: Callable[[T], int], room: int, most: int) -> list[list[T]]:
    """Runs of at most `most` items that weigh at most `room`. A heavier item goes alone."""
    packs: list[list[T]] = []
    used = 0
    for item in items:
        weight = weigh(item)
        if not packs or used + weight > room or len(packs[-1]) >= most:
            packs.append([])
            used = 0
        packs[-1].append(item)
        used += weight
    return packs


class RequestRunner:
    """One run's dealings with the model."""

    def __init__(self, context: NightContext) -> None:
        focus = context.focus
        self.context = context
        self.client = ModelClient(
            context.scope,
            context.run,
            context.tally,
            dry_run=focus.dry_run,
            dump=focus.dump,
            fresh=focus.again,
            purse=context.run,
        )
        self.reasons: set[Reason] = set()
        """Why requests were left unanswered."""
        self._splits = SPARE_SPLITS

    def room(self, form: RequestSpec[A]) -> int:
        """The bytes of data that fit in one request."""
        return min(self.client.limit(form.tier) - len(self._system(form)), LARGEST) - FRAME

    def is_roomy(self, form: RequestSpec[A]) -> bool:
        return self.client.limit(form.tier) >= ROOMY

    def ask(
        self,
        form: RequestSpec[A],
        packs: Sequence[Sequence[T]],
        pose: Callable[[Sequence[T]], PreparedRequest[A, R]],
        activity: str,
        pose_half: Callable[[Sequence[T]], PreparedRequest[A, R]] | None = None,
    ) -> Iterator[R]:
        """What the answers give, in the order of the packs. Unanswered packs give nothing."""
        system = self._system(form)
        while packs:
            posed = [pose(pack) for pack in packs]
            requests = [
                Request(
                    item.label,
                    system,
                    item.question.prompt(),
                    form.answer,
                    form.tier,
                    form.max_output,
                    divisible=len(pack) > 1,
                    bounds=tuple(item.question.bounds().items()),
                )
                for item, pack in zip(posed, packs, strict=True)
            ]
            answers = self._answers(requests, activity)
            halves: list[Sequence[T]] = []
            for pack, item, request in zip(packs, posed, requests, strict=True):
                if (answer := answers[request]) is not None:
                    yield from item.read(answer)
                elif self._may_split(request):
                    halves += [pack[: len(pack) // 2], pack[len(pack) // 2 :]]
            packs, pose = halves, pose_half or pose

    def refuse(self, label: str, cause: str) -> None:
        """Record a part of an answer that is about nothing that was asked."""
        with open_store(self.context.scope) as db:
            lessons.add_refusal(db, self.context.run, label, cause, "")

    def _system(self, form: RequestSpec[A]) -> str:
        return form.question.system(
            examples=self.is_roomy(form),
            checkout=bool(self.context.inspector.checkout),
            customer=self.context.scope.options.user == "customer",
        )

    def _answers(self, requests: list[Request[A]], activity: str) -> dict[Request[A], A | None]:
        answers = {}
        self.context.tally.progress(activity, 0, len(requests))
        for done, (request, answer) in enumerate(self.client.ask(requests), 1):
            answers[request] = answer
            self._splits += answer is not None
            self.context.tally.progress(activity, done, len(requests))
        return answers

    def _may_split(self, request: Request[A]) -> bool:
        reason = self.client.reason(request)
        assert reason is not None
        if request.divisible and reason.splittable and self._splits > 0:
            self._splits -= 1
            return True
        self.client.give_up(request)
        self.reasons.add(reason)
        return False
