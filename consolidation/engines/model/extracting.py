"""Have the model find the subject, relation and value of claims."""

from collections.abc import Iterator, Sequence

from consolidation.engines.model.exhibit import tidy_id
from consolidation.engines.model.inquiry import Form, Inquiry, Posed, packed, size
from consolidation.engines.protocol import Extracted, Triple
from consolidation.engines.transports.request import Reason
from consolidation.prompts.facts import MOST_OF_A_CLAIM, Facts, FactsAnswer

FORM = Form(Facts, FactsAnswer, "learn", 8000)
MOST_CLAIMS = 100


def extract(inquiry: Inquiry, texts: Sequence[str]) -> Iterator[Extracted]:
    if inquiry.reasons & {Reason.WAITING, Reason.LIMIT, Reason.FATAL}:  # Checking comes first.
        return iter(())
    room = inquiry.room(FORM) // 3  # The answer may repeat it all, and has less room than this.
    return inquiry.ask(FORM, packed(texts, size, room, MOST_CLAIMS), _pose, "Finding facts")


def _pose(pack: Sequence[str]) -> Posed[FactsAnswer, Extracted]:
    named = {f"c{number}": text for number, text in enumerate(pack, 1)}

    def read(answer: FactsAnswer) -> Iterator[Extracted]:
        for name, text in named.items():
            own = [fact for fact in answer.facts if tidy_id(fact.claim, "c") == name]
            triples = [Triple(fact.subject, fact.relation, fact.value) for fact in own]
            yield Extracted(text, tuple(dict.fromkeys(triples))[:MOST_OF_A_CLAIM])

    return Posed("find the facts of claims", Facts(named), read)
