"""Have the model give the wiki's pages their titles."""

from collections.abc import Iterator, Sequence

from consolidation.engines.model.notes import masked
from consolidation.engines.model.packing import first_pack, fit, pack, read_id, size, with_ids
from consolidation.engines.model.runner import PreparedRequest, RequestRunner, RequestSpec
from consolidation.engines.protocol import TextRequest
from consolidation.prompts.word import Task, Word, WordAnswer

SPEC = RequestSpec("Wording", Word, WordAnswer, "learn", 6000)
TASK, HEADING = 4000, 50
"""The most bytes of one task's notes, and those of its heading."""
TASK_SHARE = 700
"""A request holds a task for each so many bytes of room, so that its answer fits too."""


def generate_text(
    runner: RequestRunner, asked: Sequence[TextRequest]
) -> Iterator[tuple[TextRequest, str]]:
    """Yield each request with its title, which is empty if the model left it out."""
    room = runner.room(SPEC)
    each = min(room - HEADING, TASK)
    tasks = {}
    for request in asked:
        share = max(each // max(len(request.texts), 1), 200)
        texts = [fit(masked(runner.context, text), share) for text in request.texts]
        tasks[request] = Task(request.kind, request.limit, first_pack(texts, size, each))

    def weigh(request: TextRequest) -> int:
        return HEADING + sum(map(size, tasks[request].texts))

    def prepare(
        some: Sequence[TextRequest],
    ) -> PreparedRequest[WordAnswer, tuple[TextRequest, str]]:
        named = with_ids("t", some)

        def read(answer: WordAnswer) -> Iterator[tuple[TextRequest, str]]:
            said = {read_id(words.task, "t"): words.text for words in answer.wordings}
            return ((request, said.get(name, "")) for name, request in named.items())

        question = Word({name: tasks[request] for name, request in named.items()})
        return PreparedRequest("name wiki pages", question, read)

    return runner.ask(SPEC, pack(tasks, weigh, room, max(room // TASK_SHARE, 1)), prepare)
