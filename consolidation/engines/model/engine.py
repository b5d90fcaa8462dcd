"""The engine of `claude`, `openai` and `command`, which differ only in their transport."""

from collections.abc import Iterator, Sequence

from consolidation.engines.model import ahead, check, learn
from consolidation.engines.model.forecast import Forecast, night
from consolidation.engines.model.notes import masked, note_title
from consolidation.engines.model.packing import first_pack, fit, pack, read_id, size, with_ids
from consolidation.engines.model.runner import Prepared, RequestRunner, RequestSpec
from consolidation.engines.offline.checking.check import judge_claims as check_by_proof
from consolidation.engines.protocol import (
    ExtractedFacts,
    JudgedClaims,
    LearnResult,
    MergeDecision,
    NotePair,
    NoteToCheck,
    Recurrence,
    RecurrenceAnswer,
    TextRequest,
    UnreadSession,
)
from consolidation.llm.faults import Reason
from consolidation.memory.notes import Note
from consolidation.night_context import NightContext
from consolidation.prompts.facts import MOST_OF_A_CLAIM, Facts, FactsAnswer
from consolidation.prompts.merge import Merge, MergeAnswer, Side
from consolidation.prompts.word import Task, Word, WordAnswer
from consolidation.verify.findings import Triple

MERGE = RequestSpec("Comparing notes", Merge, MergeAnswer, "judge", 8000)
WORD = RequestSpec("Wording", Word, WordAnswer, "learn", 6000)
FACTS = RequestSpec("Finding facts", Facts, FactsAnswer, "learn", 8000, optional=True)
"""It is optional because no note depends on its answers."""
MOST_PAIRS, MOST_CLAIMS = 30, 100
TASK, TASK_HEADING = 4000, 50
"""The most bytes of the notes that one title stands for, and those of their heading."""
TASK_SHARE = 700
"""A request holds a task for each so many bytes of room, so that its answer fits too."""
MOST_KEPT = 0.75
"""The largest share of the cost limit that learn must leave for check."""


class ModelEngine:
    """An `Engine` that asks a model. When money is short, checking the notes comes first."""

    has_model = True

    def __init__(self, context: NightContext) -> None:
        self._context, self._options = context, context.scope.options
        self._runner = RequestRunner(context)
        self._budget = self._runner.client.budget
        self.judge = self._runner.client.provider.judge

    def learn(self, sessions: Sequence[UnreadSession]) -> Iterator[LearnResult]:
        needed = Forecast(self._context, self._options).needed_by_check()
        with self._budget.keeping_back(min(needed, MOST_KEPT * self._options.max_cost)):
            yield from learn.learn(self._runner, sessions)

    def answer(self, recurrences: Sequence[Recurrence]) -> Sequence[RecurrenceAnswer] | None:
        forecast = Forecast(self._context, self._options, sessions=self._context.tally.sessions)
        with self._budget.keeping_back(forecast.needed_by_check()):
            return ahead.answer(self._runner, recurrences)

    def check(self, notes: Sequence[NoteToCheck]) -> Iterator[JudgedClaims]:
        needs_proof = self._context.memory.layout.needs_proof
        if provable := [due for due in notes if needs_proof(due.note.path)]:
            yield from check_by_proof(self._context, provable)
        if rest := [due for due in notes if not needs_proof(due.note.path)]:
            affordable = Forecast(self._context, self._options).affordable_claims()
            yield from check.check(self._runner, rest, affordable)

    def merge(self, pairs: Sequence[NotePair]) -> Iterator[MergeDecision]:
        """Yield a decision for each pair. One that is too long to be read whole stays apart."""
        room = self._runner.room(MERGE) // 3  # The answer may repeat it all, and has less room.
        sides = {pair: (self._side(pair.first), self._side(pair.second)) for pair in pairs}

        def weigh(pair: NotePair) -> int:
            return sum(size(text) for side in sides[pair] for text in vars(side).values())

        def prepare(some: Sequence[NotePair]) -> Prepared[dict[str, NotePair]]:
            label = f"merge {len(some)} pairs" if len(some) > 1 else some[0].first.path
            return label, Merge(with_ids("p", (sides[p] for p in some))), with_ids("p", some)

        yield from (MergeDecision(pair) for pair in pairs if weigh(pair) > room)
        packs = pack((pair for pair in pairs if weigh(pair) <= room), weigh, room, MOST_PAIRS)
        for named, answer in self._runner.ask(MERGE, packs, prepare):
            decided = {read_id(decision.pair, "p"): decision for decision in answer.decisions}
            for name, pair in named.items():
                if not (given := decided.get(name)) or given.keep == "both":
                    yield MergeDecision(pair)
                else:
                    kept = pair.first if given.keep == "a" else pair.second
                    yield MergeDecision(pair, kept, given.body.strip() or kept.text, given.reason)

    def extract(self, texts: Sequence[str]) -> Iterator[ExtractedFacts]:
        """Yield each claim's facts, unless an earlier stage still needs the time or the money."""
        if self._runner.is_stopped or Reason.WAITING in self._runner.reasons:
            return

        def prepare(some: Sequence[str]) -> Prepared[dict[str, str]]:
            named = with_ids("c", some)
            return "find the facts of claims", Facts(named), named

        room = self._runner.room(FACTS) // 3  # The answer may repeat it all, and has less room.
        for named, answer in self._runner.ask(FACTS, pack(texts, size, room, MOST_CLAIMS), prepare):
            for name, text in named.items():
                own = [fact for fact in answer.facts if read_id(fact.claim, "c") == name]
                triples = [Triple(fact.subject, fact.relation, fact.value) for fact in own]
                yield ExtractedFacts(text, tuple(dict.fromkeys(triples))[:MOST_OF_A_CLAIM])

    def generate_text(self, asked: Sequence[TextRequest]) -> Iterator[tuple[TextRequest, str]]:
        """Yield each request with its title, which is empty if the model left it out."""
        room = self._runner.room(WORD)
        each = min(room - TASK_HEADING, TASK)
        tasks = {}
        for request in asked:
            share = max(each // max(len(request.texts), 1), 200)
            texts = [fit(masked(self._context, text), share) for text in request.texts]
            tasks[request] = Task("title", request.limit, first_pack(texts, size, each))

        def weigh(request: TextRequest) -> int:
            return TASK_HEADING + sum(map(size, tasks[request].texts))

        def prepare(some: Sequence[TextRequest]) -> Prepared[dict[str, TextRequest]]:
            question = Word(with_ids("t", (tasks[request] for request in some)))
            return "name wiki pages", question, with_ids("t", some)

        packs = pack(tasks, weigh, room, max(room // TASK_SHARE, 1))
        for named, answer in self._runner.ask(WORD, packs, prepare):
            said = {read_id(words.task, "t"): words.text for words in answer.wordings}
            yield from ((request, said.get(name, "")) for name, request in named.items())

    def report(self) -> None:
        if self._context.focus.dry_run:
            self._context.tally.estimate = night(self._context, self._options)

    def _side(self, note: Note) -> Side:
        context = self._context
        described = "" if note.description in note.text else masked(context, note.description)
        return Side(note_title(context, note), described, masked(context, note.text))
