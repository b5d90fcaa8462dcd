"""Have the model decide and word the nominated merges."""

from collections.abc import Iterator, Sequence

from consolidation.engines.desk import Desk
from consolidation.engines.model.exhibit import tidy_id
from consolidation.engines.model.inquiry import Form, Inquiry, Posed, packed, size
from consolidation.engines.model.shrinking import masked, note_title
from consolidation.engines.protocol import Joined, Pair
from consolidation.memory.notes import Note
from consolidation.prompts.merge import Decision, Merge, MergeAnswer, Side

FORM = Form(Merge, MergeAnswer, "judge", 8000)
MOST_PAIRS = 30


def merge(inquiry: Inquiry, pairs: Sequence[Pair]) -> Iterator[Joined]:
    room = inquiry.room(FORM) // 3  # The answer may repeat it all, and has less room than this.
    sides = {p: (_side(inquiry.desk, p.first), _side(inquiry.desk, p.second)) for p in pairs}

    def weigh(pair: Pair) -> int:
        return sum(size(text) for side in sides[pair] for text in vars(side).values())

    def pose(pack: Sequence[Pair]) -> Posed[MergeAnswer, Joined]:
        named = {f"p{number}": pair for number, pair in enumerate(pack, 1)}

        def read(answer: MergeAnswer) -> Iterator[Joined]:
            decided = {tidy_id(decision.pair, "p"): decision for decision in answer.decisions}
            return (_joined(pair, decided.get(name)) for name, pair in named.items())

        question = Merge({name: sides[pair] for name, pair in named.items()})
        return Posed(f"merge {len(pack)} pairs" if pack[1:] else pack[0].first.path, question, read)

    yield from (Joined(pair) for pair in pairs if weigh(pair) > room)
    packs = packed((pair for pair in pairs if weigh(pair) <= room), weigh, room, MOST_PAIRS)
    yield from inquiry.ask(FORM, packs, pose, "Comparing notes")


def _side(desk: Desk, note: Note) -> Side:
    described = "" if note.description in note.text else masked(desk, note.description)
    return Side(note_title(desk, note), described, masked(desk, note.text))


def _joined(pair: Pair, decision: Decision | None) -> Joined:
    if not decision or decision.keep == "both":
        return Joined(pair)
    survivor = pair.first if decision.keep == "a" else pair.second
    return Joined(pair, survivor, decision.body.strip() or survivor.text, decision.reason)
