"""Have the model give the wiki's pages their titles."""

from collections.abc import Iterator, Sequence

from consolidation.engines.model.evidence import tidy_id
from consolidation.engines.model.requests import (
    PreparedRequest,
    RequestRunner,
    RequestSpec,
    packed,
    size,
)
from consolidation.engines.model.shrinking import fitted, masked
from consolidation.engines.protocol import Wording
from consolidation.prompts.word import Task, Word, WordAnswer

FORM = RequestSpec(Word, WordAnswer, "learn", 6000)
TASK, HEADING = 4000, 50
"""The most bytes of one task's notes, and those of its heading."""
TASK_SHARE = 700
"""A request holds a task for each so many bytes of room, so that its answer fits too."""


def generate_text(runner: RequestRunner, asked: Sequence[Wording]) -> Iterator[tuple[Wording, str]]:
    room = runner.room(FORM)
    each = min(room - HEADING, TASK)
    tasks = {}
    for wording in asked:
        share = max(each // max(len(wording.texts), 1), 200)
        texts = [fitted(masked(runner.context, text), share) for text in wording.texts]
        fitting = next(iter(packed(texts, size, each, len(texts))), [])
        tasks[wording] = Task(wording.kind, wording.limit, fitting)

    def pose(pack: Sequence[Wording]) -> PreparedRequest[WordAnswer, tuple[Wording, str]]:
        named = {f"t{number}": wording for number, wording in enumerate(pack, 1)}

        def read(answer: WordAnswer) -> Iterator[tuple[Wording, str]]:
            said = {tidy_id(words.task, "t"): words.text for words in answer.wordings}
            return ((wording, said.get(name, "")) for name, wording in named.items())

        question = Word({name: tasks[wording] for name, wording in named.items()})
        return PreparedRequest("name wiki pages", question, read)

    def weigh(wording: Wording) -> int:
        return HEADING + sum(map(size, tasks[wording].texts))

    packs = packed(tasks, weigh, room, max(room // TASK_SHARE, 1))
    return runner.ask(FORM, packs, pose, "Wording")
