"""Have the model find the subject, relation and value of claims."""

from collections.abc import Iterator, Sequence

from consolidation.engines.model.evidence import tidy_id
from consolidation.engines.model.requests import (
    PreparedRequest,
    RequestRunner,
    RequestSpec,
    packed,
    size,
)
from consolidation.engines.protocol import Extracted
from consolidation.llm.request import Reason
from consolidation.prompts.facts import MOST_OF_A_CLAIM, Facts, FactsAnswer
from consolidation.verify.findings import Triple

FORM = RequestSpec(Facts, FactsAnswer, "learn", 8000)
MOST_CLAIMS = 100


def extract(runner: RequestRunner, texts: Sequence[str]) -> Iterator[Extracted]:
    if runner.reasons & {Reason.WAITING, Reason.LIMIT, Reason.FATAL}:  # Checking comes first.
        return iter(())
    room = runner.room(FORM) // 3  # The answer may repeat it all, and has less room than this.
    return runner.ask(FORM, packed(texts, size, room, MOST_CLAIMS), _pose, "Finding facts")


def _pose(pack: Sequence[str]) -> PreparedRequest[FactsAnswer, Extracted]:
    named = {f"c{number}": text for number, text in enumerate(pack, 1)}

    def read(answer: FactsAnswer) -> Iterator[Extracted]:
        for name, text in named.items():
            own = [fact for fact in answer.facts if tidy_id(fact.claim, "c") == name]
            triples = [Triple(fact.subject, fact.relation, fact.value) for fact in own]
            yield Extracted(text, tuple(dict.fromkeys(triples))[:MOST_OF_A_CLAIM])

    return PreparedRequest("find the facts of claims", Facts(named), read)
