"""Have the model find the subject, relation and value of claims."""

from collections.abc import Iterator, Sequence

from consolidation.engines.model.packing import pack, read_id, size, with_ids
from consolidation.engines.model.runner import PreparedRequest, RequestRunner, RequestSpec
from consolidation.engines.protocol import ExtractedFacts
from consolidation.llm.faults import Reason
from consolidation.prompts.facts import MOST_OF_A_CLAIM, Facts, FactsAnswer
from consolidation.verify.findings import Triple

SPEC = RequestSpec("Finding facts", Facts, FactsAnswer, "learn", 8000, optional=True)
"""It is optional because no note depends on its answers."""
MOST_CLAIMS = 100


def extract(runner: RequestRunner, texts: Sequence[str]) -> Iterator[ExtractedFacts]:
    """Yield each claim's facts, unless an earlier stage still needs the time or the money."""
    if not runner.is_stopped and Reason.WAITING not in runner.reasons:
        room = runner.room(SPEC) // 3  # The answer may repeat it all, and has less room than this.
        yield from runner.ask(SPEC, pack(texts, size, room, MOST_CLAIMS), _prepare)


def _prepare(texts: Sequence[str]) -> PreparedRequest[FactsAnswer, ExtractedFacts]:
    named = with_ids("c", texts)

    def read(answer: FactsAnswer) -> Iterator[ExtractedFacts]:
        for name, text in named.items():
            own = [fact for fact in answer.facts if read_id(fact.claim, "c") == name]
            triples = [Triple(fact.subject, fact.relation, fact.value) for fact in own]
            yield ExtractedFacts(text, tuple(dict.fromkeys(triples))[:MOST_OF_A_CLAIM])

    return PreparedRequest("find the facts of claims", Facts(named), read)
