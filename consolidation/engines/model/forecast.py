"""Estimate what a night with a model would cost. Every price that is shown comes from here.

Later requests depend on earlier answers, so they cannot be built ahead. The estimate goes by the
amount of work instead, at rates measured on real projects (docs/figures.md).
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from math import ceil
from typing import NamedTuple

from consolidation.engines import recurrences
from consolidation.engines.masked_texts import fact_texts, unread
from consolidation.engines.model.events import BASE, EACH_TURN, SHORT_SESSION
from consolidation.engines.past_verdicts import judge_key, past_verdicts
from consolidation.llm.providers import provider_for
from consolidation.llm.request import Tier
from consolidation.memory.parsing import is_ignored
from consolidation.night_context import NightContext
from consolidation.options import Options
from consolidation.store import answers
from consolidation.store.database import open_store
from consolidation.store.learning import backlog
from consolidation.tally import Usage
from consolidation.text.shortening import CHARACTERS_PER_TOKEN

REQUEST = 32_000
"""Characters of data in a typical full request."""
LEARN_INSTRUCTIONS, CHECK_INSTRUCTIONS, OTHER_INSTRUCTIONS = 4000, 8000, 2000
SESSION_ANSWER = 250
"""Tokens that a model writes for each session, thinking included."""
CLAIM, CLAIM_WITH_LOOKUPS = (450, 50), (1700, 120)
"""Characters in and tokens out for each claim that is judged, with its evidence and all rounds."""
TIED = 5
"""Claims that are typically judged again because of one new session."""
NOTE, NOTE_ANSWER = 150, 10
"""Characters in and tokens out that a new claim adds to merging, and again to wording."""
FACT_ANSWER = 20
"""Tokens that a model writes for each claim whose facts it is asked for."""
FACTS_PER_REQUEST, NOMINATED = 100, 0.01
"""The second is the share of those claims that is then judged beside another."""
RECURRENCE, RECURRENCE_ANSWER = 22_000, 1300
"""Characters in and tokens out for each of the requests that answer a recurrence."""
LONGEST_CHECK = 20_000, 14_000
"""Tokens in and out that the cost limit reserves for a full request to judge."""


def night(context: NightContext, options: Options, scale: float = 1) -> Usage:
    """Estimate what the run's stages would use with these options.

    If the store holds only a sample of the sessions, there are really `scale` times as many.
    """
    forecast = Forecast(context, options, scale)
    return sum(map(forecast.stage, _ESTIMATES), Usage())


_ESTIMATES: dict[str, Callable[["Forecast"], Usage]] = {
    "learn": lambda work: work.learning() + work.answering(),
    "check": lambda work: work.checking(work.claims.due),
    "merge": lambda work: work.tidying("judge", work.claims.new),
    "wiki": lambda work: work.finding_facts() + work.tidying("learn", work.claims.new),
}
"""The estimate of each stage that asks a model, in order, since learn's sessions add to check."""


class _Claims(NamedTuple):
    new: int
    due: int


@dataclass
class Forecast:
    """Estimates each kind of work on a scope, with options that need not be the scope's own."""

    context: NightContext
    options: Options
    scale: float = 1
    sessions: int = 0
    """The new sessions that make claims due again. `learning` counts them."""

    def __post_init__(self) -> None:
        self._provider = provider_for(self.options)

    def stage(self, name: str) -> Usage:
        """Estimate a stage, which uses nothing if the run leaves it out."""
        return _ESTIMATES[name](self) if name in self.context.focus.chosen_stages else Usage()

    def needed_by_check(self) -> float:
        """Return the dollars that check will need, with room to reserve its last request."""
        if not (usage := self.stage("check")).calls:
            return 0.0
        reserved = self._provider.price(self._provider.model("judge")).usage(*LONGEST_CHECK)
        return usage.cost + reserved.cost

    def affordable_claims(self) -> int:
        """Return how many claims half the cost limit pays for."""
        cost = self.checking(1000).cost
        return max(int(500 * self.options.max_cost / cost), 1) if cost else 1_000_000

    @cached_property
    def claims(self) -> _Claims:
        """Count the claims that are new to the model, and all that are due after new sessions."""
        context, focus, memory = self.context, self.context.focus, self.context.memory
        notes = memory.named(focus.note) if focus.note else memory.notes
        keys = {c.key for n in notes if not memory.layout.needs_proof(n.path) for c in n.claims}
        if focus.again:
            return _Claims(len(keys), len(keys))
        judge = judge_key(context, self._provider.judge)
        past = past_verdicts(context, self.options.engine, judge, keys)
        new = len(keys - past.marks.keys())
        unchanged = max(len(keys) - new - len(past.changed), 0)
        return _Claims(new, new + len(past.changed) + min(TIED * self.sessions, unchanged))

    def learning(self) -> Usage:
        """Count the unread sessions, and estimate reading them."""
        context, options = self.context, self.options
        with open_store(context.scope) as db:
            engine = "" if context.focus.again else options.engine
            unread_sessions, sample = backlog(db, engine, options.since)
        self.sessions = sessions = ceil(unread_sessions * self.scale)
        if not sessions:
            return Usage()
        characters = sessions * sum(_session_size(*sizes) for sizes in sample) // len(sample)
        room = self._room("learn", LEARN_INSTRUCTIONS)
        notes = min(sum(len(note.text) + 60 for note in context.memory.notes), room // 4)
        calls = ceil(characters / (room - notes))
        read = characters + calls * (LEARN_INSTRUCTIONS + notes)
        return self._usage("learn", calls, read, sessions * SESSION_ANSWER)

    def answering(self) -> Usage:
        """Estimate answering recurrences. With a checkout, each takes one round of look-ups."""
        found = recurrences.count(self.context, self.options.engine)
        calls = min(found, recurrences.MOST_ANSWERS) * (1 + self._has_checkout)
        return self._usage("judge", calls, calls * RECURRENCE, calls * RECURRENCE_ANSWER)

    def checking(self, claims: int) -> Usage:
        each, answer = CLAIM_WITH_LOOKUPS if self._has_checkout else CLAIM
        full = ceil(claims * each / self._room("judge", CHECK_INSTRUCTIONS))
        calls = max(full, min(claims, 1 + self._has_checkout))
        read = claims * each + calls * CHECK_INSTRUCTIONS
        return self._usage("judge", calls, read, claims * answer)

    def finding_facts(self) -> Usage:
        memory = self.context.memory
        with open_store(self.context.scope) as db:
            read = answers.triples(db)
        texts = (
            text
            for claim, text in fact_texts(memory, self.options.redact).items()
            if not is_ignored(claim, memory.documents[claim.path].text)
            and not memory.layout.needs_proof(claim.path)
        )
        sizes = [len(text) + 10 for text in unread(texts, read)]
        room = self._room("learn", OTHER_INSTRUCTIONS) // 3
        calls = ceil(max(sum(sizes) / room, len(sizes) / FACTS_PER_REQUEST))
        characters = sum(sizes) + calls * OTHER_INSTRUCTIONS
        usage = self._usage("learn", calls, characters, len(sizes) * FACT_ANSWER)
        return usage + self.checking(int(len(sizes) * NOMINATED))

    def tidying(self, tier: Tier, claims: int) -> Usage:
        """Estimate what so many new claims add to merging, or to wording."""
        calls = ceil(claims * NOTE / self._room(tier, OTHER_INSTRUCTIONS))
        read = claims * NOTE + calls * OTHER_INSTRUCTIONS
        return self._usage(tier, calls, read, claims * NOTE_ANSWER)

    @property
    def _has_checkout(self) -> bool:
        return bool(self.context.inspector.checkout)

    def _room(self, tier: Tier, instructions: int) -> int:
        limit = self._provider.prompt_limit(tier)
        return min(max(limit - instructions, limit // 3), REQUEST)

    def _usage(self, tier: Tier, calls: int, characters: int, output: int) -> Usage:
        if not calls:
            return Usage()
        price = self._provider.price(self._provider.model(tier))
        tokens = ceil(characters / CHARACTERS_PER_TOKEN)
        one = price.usage(tokens // calls, output // calls, batch=self._provider.is_batched)
        return Usage(calls, tokens, output, one.cost * calls)


def _session_size(said: int, turns: int, other: int) -> int:
    """Estimate the characters that learn reads, from those of the user's turns and of the rest."""
    return said + 25 * turns + (other if other <= SHORT_SESSION else BASE + EACH_TURN * turns)
