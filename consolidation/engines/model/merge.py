"""Have the model decide and word the nominated merges."""

from collections.abc import Iterator, Sequence

from consolidation.engines.model.notes import masked, note_title
from consolidation.engines.model.packing import pack, read_id, size, with_ids
from consolidation.engines.model.runner import PreparedRequest, RequestRunner, RequestSpec
from consolidation.engines.protocol import MergeDecision, NotePair
from consolidation.memory.notes import Note
from consolidation.night_context import NightContext
from consolidation.prompts.merge import Decision, Merge, MergeAnswer, Side

SPEC = RequestSpec("Comparing notes", Merge, MergeAnswer, "judge", 8000)
MOST_PAIRS = 30


def merge(runner: RequestRunner, pairs: Sequence[NotePair]) -> Iterator[MergeDecision]:
    """Yield a decision for each pair. One that is too long to be read whole stays apart."""
    room = runner.room(SPEC) // 3  # The answer may repeat it all, and has less room than this.
    sides = {p: (_side(runner.context, p.first), _side(runner.context, p.second)) for p in pairs}

    def weigh(pair: NotePair) -> int:
        return sum(size(text) for side in sides[pair] for text in vars(side).values())

    def prepare(some: Sequence[NotePair]) -> PreparedRequest[MergeAnswer, MergeDecision]:
        named = with_ids("p", some)

        def read(answer: MergeAnswer) -> Iterator[MergeDecision]:
            decided = {read_id(decision.pair, "p"): decision for decision in answer.decisions}
            return (_decision(pair, decided.get(name)) for name, pair in named.items())

        label = f"merge {len(some)} pairs" if len(some) > 1 else some[0].first.path
        return PreparedRequest(label, Merge(with_ids("p", (sides[p] for p in some))), read)

    yield from (MergeDecision(pair) for pair in pairs if weigh(pair) > room)
    fitting = (pair for pair in pairs if weigh(pair) <= room)
    yield from runner.ask(SPEC, pack(fitting, weigh, room, MOST_PAIRS), prepare)


def _side(context: NightContext, note: Note) -> Side:
    described = "" if note.description in note.text else masked(context, note.description)
    return Side(note_title(context, note), described, masked(context, note.text))


def _decision(pair: NotePair, given: Decision | None) -> MergeDecision:
    if not given or given.keep == "both":
        return MergeDecision(pair)
    survivor = pair.first if given.keep == "a" else pair.second
    return MergeDecision(pair, survivor, given.body.strip() or survivor.text, given.reason)
