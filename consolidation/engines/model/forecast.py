"""Estimate what a night with a model would cost. Every price that is shown comes from here.

Later requests depend on earlier answers, so they cannot be built ahead. The estimate goes by the
amount of work instead, at rates measured on real projects (docs/figures.md).
"""

from math import ceil

from consolidation.engines import recurrences
from consolidation.engines.fact_texts import fact_texts, unread
from consolidation.engines.judged import judge_of, judged
from consolidation.engines.model.selection import BASE, EACH_TURN, SHORT_SESSION
from consolidation.llm import prices
from consolidation.llm.calls import identity
from consolidation.llm.request import Tier
from consolidation.memory.ignoring import is_ignored
from consolidation.night_context import NightContext
from consolidation.options import Options
from consolidation.store import lessons, triples
from consolidation.store.database import open_store
from consolidation.store.usage import Usage

REQUEST = 32_000
"""Characters of data in a typical full request."""
LEARN_INSTRUCTIONS, CHECK_INSTRUCTIONS, OTHER_INSTRUCTIONS = 4000, 8000, 2000
SESSION_ANSWER = 250
"""Tokens that a model writes for each session, thinking included."""
CLAIM, CLAIM_WITH_LOOKUPS = 450, 1700
"""Characters that a claim brings into requests: its evidence, and all its rounds of look-ups."""
CLAIM_ANSWER, CLAIM_ANSWER_WITH_LOOKUPS = 50, 120
TIED = 5
"""Claims that a new session typically has judged again."""
NOTE, NOTE_ANSWER = 150, 10
"""What a new claim adds to merging and wording."""
FACT_ANSWER = 20
"""Tokens that a model writes for each claim whose facts it is asked for."""
FACTS_PER_REQUEST, NOMINATED = 100, 0.01
"""The second is the share of those claims that is then judged beside another."""
RECURRENCE, RECURRENCE_ANSWER = 22_000, 1300
"""Characters in, and tokens out, for each of the requests that answer a recurrence."""
LONGEST_CHECK = 20_000, 14_000
"""Tokens in and out that the cost limit reserves for a full request to judge."""
MOST_KEPT = 0.75
"""The share of the cost limit that learn may have to leave for check."""


def night(context: NightContext, options: Options, scale: float = 1) -> Usage:
    """What the stages that the run has chosen would use with these options.

    If the store holds a sample of the sessions, there are `scale` times as many.
    """
    stages, usage, tied = context.focus.chosen_stages, Usage(), 0
    with open_store(context.scope) as db:
        engine = "" if context.focus.again else options.engine
        sessions, sample = lessons.backlog(db, engine, options.since)
    sessions = ceil(sessions * scale)
    if "learn" in stages and sessions:
        characters = sessions * sum(_session_size(*sizes) for sizes in sample) // len(sample)
        usage += _learning(context, options, sessions, characters)
        tied = TIED * sessions
    if "learn" in stages:
        usage += _answering(context, options)
    new, changed, rest = _claims(context, options)
    if "check" in stages:
        claims = new + changed + min(tied, rest)
        usage += _checking(options, claims, bool(context.inspector.checkout))
    if "merge" in stages:
        usage += _tidying(options, "judge", new)
    if "facts" in stages:
        usage += _finding_facts(context, options)
    if "wiki" in stages or "promote" in stages:
        usage += _tidying(options, "learn", new)
    return usage


def kept_for_check(context: NightContext) -> float:
    """The dollars that learn must leave, since checking the notes comes before old sessions."""
    options = context.scope.options
    new, changed, _ = _claims(context, options)
    if "check" not in context.focus.chosen_stages or not new + changed:
        return 0.0
    return min(_needed(context, new + changed), MOST_KEPT * options.max_cost)


def all_of_check(context: NightContext) -> float:
    """The dollars that answers worked out ahead must leave: all that check is expected to need."""
    if "check" not in context.focus.chosen_stages:
        return 0.0
    new, changed, rest = _claims(context, context.scope.options)
    claims = new + changed + min(TIED * context.tally.sessions, rest)
    return _needed(context, claims) if claims else 0.0


def _needed(context: NightContext, claims: int) -> float:
    """The dollars to check so many claims, with room to reserve the last request."""
    options = context.scope.options
    reserved = prices.price_of(options, prices.model_for(options, "judge")).usage(*LONGEST_CHECK)
    return _checking(options, claims, bool(context.inspector.checkout)).cost + reserved.cost


def affordable_claims(options: Options, has_checkout: bool) -> int:
    """How many claims half the cost limit pays for."""
    cost = _checking(options, 1000, has_checkout).cost
    return max(int(500 * options.max_cost / cost), 1) if cost else 1_000_000


def _claims(context: NightContext, options: Options) -> tuple[int, int, int]:
    """How many claims are new to the model, how many the checkout has reopened, and the rest."""
    notes = context.memory.named(context.focus.note) if context.focus.note else context.memory.notes
    needs_proof = context.memory.layout.needs_proof
    keys = {claim.key for note in notes if not needs_proof(note.path) for claim in note.claims}
    if context.focus.again:
        return len(keys), 0, 0
    past = judged(context, options.engine, judge_of(context, identity(options, "judge")), keys)
    known = len(keys & past.marks.keys())
    return len(keys) - known, len(past.changed), max(known - len(past.changed), 0)


def _session_size(said: int, turns: int, other: int) -> int:
    """The characters that learn reads, from those of the user's turns and of the other events."""
    return said + 25 * turns + (other if other <= SHORT_SESSION else BASE + EACH_TURN * turns)


def _learning(context: NightContext, options: Options, sessions: int, characters: int) -> Usage:
    room = _room(options, "learn", LEARN_INSTRUCTIONS)
    notes = min(sum(len(note.text) + 60 for note in context.memory.notes), room // 4)
    calls = ceil(characters / (room - notes))
    read = characters + calls * (LEARN_INSTRUCTIONS + notes)
    return _usage(options, "learn", calls, read, sessions * SESSION_ANSWER)


def _answering(context: NightContext, options: Options) -> Usage:
    """With a checkout, a recurrence typically takes one round of look-ups."""
    asked = min(recurrences.count(context, options.engine), recurrences.MOST_ANSWERS)
    calls = asked * (1 + bool(context.inspector.checkout))
    return _usage(options, "judge", calls, calls * RECURRENCE, calls * RECURRENCE_ANSWER)


def _checking(options: Options, claims: int, has_checkout: bool) -> Usage:
    each = CLAIM_WITH_LOOKUPS if has_checkout else CLAIM
    answer = CLAIM_ANSWER_WITH_LOOKUPS if has_checkout else CLAIM_ANSWER
    full = ceil(claims * each / _room(options, "judge", CHECK_INSTRUCTIONS))
    calls = max(full, min(claims, 1 + has_checkout))
    read = claims * each + calls * CHECK_INSTRUCTIONS
    return _usage(options, "judge", calls, read, claims * answer)


def _finding_facts(context: NightContext, options: Options) -> Usage:
    with open_store(context.scope) as db:
        read = triples.spans(db)
    texts = fact_texts(context.memory, options.redact)
    judged_texts = (
        text
        for claim, text in texts.items()
        if not is_ignored(claim, context.memory.documents[claim.path].text)
        and not context.memory.layout.needs_proof(claim.path)
    )
    sizes = [len(text) + 10 for text in unread(judged_texts, read)]
    room = _room(options, "learn", OTHER_INSTRUCTIONS) // 3
    calls = ceil(max(sum(sizes) / room, len(sizes) / FACTS_PER_REQUEST))
    characters = sum(sizes) + calls * OTHER_INSTRUCTIONS
    usage = _usage(options, "learn", calls, characters, len(sizes) * FACT_ANSWER)
    return usage + _checking(options, int(len(sizes) * NOMINATED), bool(context.inspector.checkout))


def _tidying(options: Options, tier: Tier, claims: int) -> Usage:
    calls = ceil(claims * NOTE / _room(options, tier, OTHER_INSTRUCTIONS))
    read = claims * NOTE + calls * OTHER_INSTRUCTIONS
    return _usage(options, tier, calls, read, claims * NOTE_ANSWER)


def _room(options: Options, tier: Tier, instructions: int) -> int:
    limit = prices.prompt_limit(options, tier)
    return min(max(limit - instructions, limit // 3), REQUEST)


def _usage(options: Options, tier: Tier, calls: int, characters: int, output: int) -> Usage:
    if not calls:
        return Usage()
    price = prices.price_of(options, prices.model_for(options, tier))
    tokens = ceil(characters / prices.CHARACTERS_PER_TOKEN)
    one = price.usage(tokens // calls, output // calls, batch=prices.is_batched(options))
    return Usage(calls, tokens, output, one.cost * calls)
