"""Have the model decide and word the nominated merges."""

from collections.abc import Iterator, Sequence

from consolidation.engines.model.evidence import tidy_id
from consolidation.engines.model.requests import (
    PreparedRequest,
    RequestRunner,
    RequestSpec,
    packed,
    size,
)
from consolidation.engines.model.shrinking import masked, note_title
from consolidation.engines.protocol import MergeDecision, Pair
from consolidation.memory.notes import Note
from consolidation.night_context import NightContext
from consolidation.prompts.merge import Decision, Merge, MergeAnswer, Side

FORM = RequestSpec(Merge, MergeAnswer, "judge", 8000)
MOST_PAIRS = 30


def merge(runner: RequestRunner, pairs: Sequence[Pair]) -> Iterator[MergeDecision]:
    room = runner.room(FORM) // 3  # The answer may repeat it all, and has less room than this.
    sides = {p: (_side(runner.context, p.first), _side(runner.context, p.second)) for p in pairs}

    def weigh(pair: Pair) -> int:
        return sum(size(text) for side in sides[pair] for text in vars(side).values())

    def pose(pack: Sequence[Pair]) -> PreparedRequest[MergeAnswer, MergeDecision]:
        named = {f"p{number}": pair for number, pair in enumerate(pack, 1)}

        def read(answer: MergeAnswer) -> Iterator[MergeDecision]:
            decided = {tidy_id(decision.pair, "p"): decision for decision in answer.decisions}
            return (_joined(pair, decided.get(name)) for name, pair in named.items())

        question = Merge({name: sides[pair] for name, pair in named.items()})
        return PreparedRequest(
            f"merge {len(pack)} pairs" if pack[1:] else pack[0].first.path, question, read
        )

    yield from (MergeDecision(pair) for pair in pairs if weigh(pair) > room)
    packs = packed((pair for pair in pairs if weigh(pair) <= room), weigh, room, MOST_PAIRS)
    yield from runner.ask(FORM, packs, pose, "Comparing notes")


def _side(context: NightContext, note: Note) -> Side:
    described = "" if note.description in note.text else masked(context, note.description)
    return Side(note_title(context, note), described, masked(context, note.text))


def _joined(pair: Pair, decision: Decision | None) -> MergeDecision:
    if not decision or decision.keep == "both":
        return MergeDecision(pair)
    survivor = pair.first if decision.keep == "a" else pair.second
    return MergeDecision(pair, survivor, decision.body.strip() or survivor.text, decision.reason)
