"""Put packs of work to the model, and halve a pack whose content it cannot answer."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from pydantic import BaseModel

from consolidation.llm.client import ModelClient
from consolidation.llm.faults import ModelFault, Reason
from consolidation.llm.request import Request, Tier
from consolidation.night_context import NightContext
from consolidation.prompts.questions import Question

T = TypeVar("T")
S = TypeVar("S")
A = TypeVar("A", bound=BaseModel)
Prepared = tuple[str, Question, S]
"""A request's label, its question, and whatever the caller needs to read the answer."""

LARGEST_PROMPT = 40_000
"""In bytes. More would fit, but a model overlooks more in a longer prompt."""
SMALL_PROMPT = 12_000
"""A model that reads fewer characters than this gets neither examples nor look-ups."""
HEADINGS = 200
"""Bytes for a prompt's headings."""
SPARE_SPLITS = 8
"""Packs that may be halved beyond one for each answer, so that a hopeless model costs little."""


@dataclass(frozen=True)
class RequestSpec(Generic[A]):
    activity: str
    """What the progress bar says."""
    question: type[Question]
    answer: type[A]
    tier: Tier
    max_output: int
    optional: bool = False
    """Whether the night counts as finished even if such a request fails."""


class RequestRunner:
    """Asks the model on behalf of one run, and remembers why anything went unanswered."""

    def __init__(self, context: NightContext) -> None:
        self.context = context
        self.client = ModelClient(context.scope, context.run, context.tally, context.focus)
        self.reasons: set[Reason] = set()
        self._splits = SPARE_SPLITS

    @property
    def is_stopped(self) -> bool:
        """Whether the cost limit or a fatal fault has made further requests pointless."""
        return bool(self.reasons & {Reason.LIMIT, Reason.FATAL})

    def room(self, spec: RequestSpec[A]) -> int:
        """Return the bytes of data that fit in one request."""
        left = self.client.provider.prompt_limit(spec.tier) - len(self._system(spec))
        return min(left, LARGEST_PROMPT) - HEADINGS

    def has_large_context(self, spec: RequestSpec[A]) -> bool:
        return self.client.provider.prompt_limit(spec.tier) >= SMALL_PROMPT

    def ask(
        self,
        spec: RequestSpec[A],
        packs: Sequence[Sequence[T]],
        prepare: Callable[[Sequence[T]], Prepared[S]],
        prepare_half: Callable[[Sequence[T]], Prepared[S]] | None = None,
    ) -> Iterator[tuple[S, A]]:
        """Make a request of each pack, and yield the answers in the packs' order.

        A pack whose content may be why it failed is asked again in halves. Any other fault is
        reported, and its pack gives nothing.
        """
        while packs:
            system, prepared = self._system(spec), [prepare(pack) for pack in packs]
            prompts = [(label, one.prompt(), one.bounds()) for label, one, _ in prepared]
            requests = [
                Request(label, system, prompt, spec.answer, spec.tier, spec.max_output, bounds)
                for label, prompt, bounds in prompts
            ]
            answers = self.client.ask(requests, spec.activity)
            self._splits += sum(not isinstance(answer, ModelFault) for answer in answers)
            halves: list[Sequence[T]] = []
            for pack, (label, _, shown), answer in zip(packs, prepared, answers, strict=True):
                if not isinstance(answer, ModelFault):
                    yield shown, answer
                elif len(pack) > 1 and answer.reason.splittable and self._splits > 0:
                    self._splits -= 1
                    halves += [pack[: len(pack) // 2], pack[len(pack) // 2 :]]
                else:
                    self.client.report(label, answer, optional=spec.optional)
                    self.reasons.add(answer.reason)
            packs, prepare = halves, prepare_half or prepare

    def _system(self, spec: RequestSpec[A]) -> str:
        return spec.question.system(
            examples=self.has_large_context(spec),
            checkout=bool(self.context.inspector.checkout),
            customer=self.context.scope.options.user == "customer",
        )
