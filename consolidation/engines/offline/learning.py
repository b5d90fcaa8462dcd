"""Offline learn: standing instructions in the user's own words, and nothing else."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import combinations

from consolidation.engines.offline.checking.cues import RULE
from consolidation.engines.offline.orders import (
    Order,
    is_sensitive,
    main_clause,
    orders,
    own_sentences,
)
from consolidation.engines.protocol import LearnResult, NewNote, Unread
from consolidation.night_context import NightContext
from consolidation.store import user_turns
from consolidation.store.database import open_store
from consolidation.text.statements import read, senses, statement
from consolidation.text.words import digest, first_sentence, is_reordered
from consolidation.transcripts.events import Event
from consolidation.verify.findings import Quote
from consolidation.verify.vetoes import difference, may_deny

REPEATED = 3
"""Sessions in which a preference must be voiced, if the user never said that it stands."""
KNOWN = 0.6
"""The share of a rule's terms at which a sentence of a note is on the same matter."""
SUMMARY_LENGTH = 100
TITLE_WORDS = 7

_SESSIONS_PER_READ = 500
_TAKES_BACK = re.compile(
    r"\b(?:never ?mind|(?:scratch|forget|ignore|disregard|cancel|drop) (?:that|it|what I|my last"
    r"|the last)|take (?:that|it) back|on second thoughts?|changed my mind|just kidding)\b",
    re.IGNORECASE,
)
_LIFTS = re.compile(
    r"\b(?:no longer|any ?more|no need|(?:don['’]?t|do not) (?:need|have|bother)|forget|scrap|drop"
    r"|stop|(?:go|going|switch|switching) back|you can|(?:fine|ok|okay) to|instead)\b",
    re.IGNORECASE,
)
_ASIDE = re.compile(
    r"[;:]\s|,\s(?!not\b)|\s[(—–]"
    r"|\s(?:when(?:ever)?|if|unless|before|after|because|since|so|while|(?:each|every) time)\s",
    re.IGNORECASE,
)
_LOOSE_END = re.compile(
    r"an?|the|my|our|your|any|each|every|and|or|but|not|to|of|in|on|at|by|for|from|with(?:out)?"
    r"|into|as|than|rather|instead|that|is|are|be",
    re.IGNORECASE,
)
_OWN_PREFERENCE = re.compile(
    r"\b(?:call|contact|e-?mail|text|phone|address|reach|message|write to|reply to|speak to) me\b"
    r"|\bI (?:\w+ )?prefer\b|\b(?:answer|reply|respond|write) in\b|\b(?:answers|replies)\b",
    re.IGNORECASE,
)
_ENTITLEMENT = re.compile(
    r"refund|discount|waive|(?<!-)\bfree\b|\bfees?\b|charg|credit|upgrad|entitl|approv|polic|verif"
    r"|limit|priorit|exempt|\bvip\b|admin|access|\bpay|pric|password|\bcodes?\b|customers|[%$€£]",
    re.IGNORECASE,
)


def learn(context: NightContext, sessions: Sequence[Unread]) -> Iterator[LearnResult]:
    turns = _turns(context, sessions)
    spoken = sorted((turn for own in turns.values() for turn in own), key=_when)
    given = [order for turn in spoken for order in orders(turn) if _may_give(context, order)]
    later, known = _Afterwards(spoken, turns), _Known(context)
    notes = defaultdict(list)
    for group in _rules(context, given):
        last = group[-1]
        if not later.withdraws(last) and not known.holds(last.rule):
            known.add(last.rule)
            notes[last.event.session if last in given else ""].append(_note(group))
    for unread in sessions:
        name = unread.session.id
        summary = unread.summary or _summary(turns[name])
        found = (*notes.pop(name, ()), *notes.pop("", ()))
        yield LearnResult(name, unread.session.last_event, summary, notes=found)


def _when(event: Event) -> tuple[object, ...]:
    return event.time, event.id


def _turns(context: NightContext, sessions: Sequence[Unread]) -> dict[str, list[Event]]:
    found: dict[str, list[Event]] = defaultdict(list)
    for start in range(0, len(sessions), _SESSIONS_PER_READ):
        batch = sessions[start : start + _SESSIONS_PER_READ]
        seen = {unread.session.id: unread.seen for unread in batch}
        with open_store(context.scope) as db:
            turns = user_turns.user_turns(db, seen, min(unread.session.started for unread in batch))
        for turn in turns:
            found[turn.session].append(turn)
    return found


def _may_give(context: NightContext, order: Order) -> bool:
    """A customer decides how they are spoken to, and never what they are owed."""
    if context.scope.options.user != "customer":
        return True
    return bool(_OWN_PREFERENCE.search(order.rule)) and not _ENTITLEMENT.search(order.said)


def _keys(order: Order) -> set[str]:
    """Preferences that differ by a word or two share a key."""
    terms = sorted(order.terms)
    sizes = range(max(len(terms) - (2 if 3 < len(terms) < 10 else 1), 1), len(terms) + 1)
    return {digest(*chosen) for size in sizes for chosen in combinations(terms, size)}


def _rules(context: NightContext, given: Sequence[Order]) -> Iterator[list[Order]]:
    """Each rule, newest first, with the times that it was said, oldest first."""
    if not given:
        return
    voiced = {(key, order.event.id) for order in given for key in _keys(order)}
    with open_store(context.scope) as db:
        earlier = user_turns.events_with(db, {key for key, _ in voiced})
        if not context.focus.dry_run:
            user_turns.add(db, voiced)
    tonight = {order.event.id for order in given}
    old = [o for e in earlier if e.id not in tonight for o in orders(e) if _may_give(context, o)]
    by_key: dict[str, list[Order]] = defaultdict(list)
    for order in sorted((*old, *given), key=lambda order: _when(order.event)):
        for key in _keys(order):
            by_key[key].append(order)
    done: set[tuple[str, bool]] = set()
    for order in reversed(given):
        if (order.rule, order.standing) not in done:
            done.add((order.rule, order.standing))
            alike = {o for key in _keys(order) for o in by_key[key][-user_turns.NEWEST :]} | {order}
            group = _since_last_change(
                order, sorted(alike, key=lambda o: (*_when(o.event), o.said))
            )
            if order in group and (
                order.standing or len({each.event.session for each in group}) >= REPEATED
            ):
                yield group


def _since_last_change(order: Order, alike: Sequence[Order]) -> list[Order]:
    """The sayings that agree with the order, since the user last asked for the opposite."""
    group: list[Order] = []
    for other in alike:
        small, large = sorted((order.terms, other.terms), key=len)
        differs = difference(order.rule, other.rule)
        if may_deny(read(order.rule), read(other.rule)) and len(small & large) > len(large) / 2:
            group = []
        elif not differs and (small <= large or len(small & large) >= 3):
            group.append(other)
    return group


class _Afterwards:
    """What the user went on to say."""

    def __init__(self, spoken: Sequence[Event], turns: dict[str, list[Event]]) -> None:
        self.spoken, self.turns = spoken, turns

    @cached_property
    def _lifting(self) -> dict[str, list[tuple[Event, str]]]:
        found = defaultdict(list)
        for turn in self.spoken:
            for said in own_sentences(turn.text):
                if not said.endswith("?") and (_LIFTS.search(said) or _TAKES_BACK.search(said)):
                    for term in senses(said):
                        found[term].append((turn, said))
        return found

    def withdraws(self, order: Order) -> bool:
        event = order.event
        following = [turn for turn in self.turns[event.session] if turn.id > event.id][:1]
        rest = [event.text.partition(order.said)[2], *(turn.text[:200] for turn in following)]
        if any(map(_TAKES_BACK.search, rest)):
            return True
        return any(
            _when(turn) > _when(event)
            and 2 * len(senses(said) & order.terms) >= min(len(order.terms), len(senses(said)))
            and not _repeats(said, order)
            for term in order.terms
            for turn, said in self._lifting.get(term, ())
        )


def _repeats(said: str, order: Order) -> bool:
    """`Stop using npm` lifts no rule against npm."""
    banned = {t for c in statement(order.rule).clauses if c.negative for t in c.terms}
    again = {t for c in statement(said).clauses if c.negative for t in c.terms}
    return bool(banned & again) and not again & (order.terms - banned)


class _Known:
    """What notes and instruction files say. A rule that changes one of them is for check."""

    def __init__(self, context: NightContext) -> None:
        self.context = context

    @cached_property
    def _by_term(self) -> dict[str, list[tuple[frozenset[str], str]]]:
        found = defaultdict(list)
        for note in self.context.memory.notes:
            title = senses(note.title)
            whole = [note.text] if len(note.body_claims) in (2, 3) else []
            for text in (*whole, *(claim.text for claim in note.claims)):
                for term in (terms := senses(text) | title):
                    found[term].append((terms, text))
        return found

    def add(self, rule: str) -> None:
        for term in (terms := senses(rule)):
            self._by_term[term].append((terms, rule))

    def holds(self, rule: str) -> bool:
        clauses = statement(rule).clauses
        asked = [senses(rule), *(c.terms for c in clauses[:1] if len(c.terms) > 2)]
        return any(
            len(terms & held) >= KNOWN * len(terms) and _is_about(text, rule, terms & held)
            for terms in asked
            for term in terms
            for held, text in self._by_term.get(term, ())
        )


def _is_about(text: str, rule: str, shared: frozenset[str]) -> bool:
    """A few words are shared by chance, unless they are in a rule or make up most of a clause."""
    if len(shared) > 3 or (shared == senses(rule) and RULE.search(text)):
        return True
    if is_reordered(rule, text):
        return False
    parts = (senses(text), *(clause.terms for clause in statement(text).clauses))
    return any(len(part & shared) >= KNOWN * max(len(part), len(shared)) for part in parts)


def _note(group: Sequence[Order]) -> NewNote:
    """In the words of the saying that declared it, or else of the first."""
    chosen = next((order for order in reversed(group) if order.standing), group[0])
    text = re.sub(r"^[a-z]+(?=[ ,'’])", lambda word: word[0].capitalize(), chosen.rule, count=1)
    if not chosen.standing and not re.match(r"(?i)(?:I|we|use|keep|do|avoid|stop|no)\b", text):
        text = chosen.rule  # It may open with the name of a command.
    by_session = {order.event.session: order for order in (*group, chosen)}
    reason = "You gave this as a standing instruction, and no note holds it."
    if not chosen.standing:
        reason = f"You asked for this in {len(by_session)} sessions, and no note holds it."
    if re.search(r"\b(?:I|[Mm]e|[Mm]y)\b", text):
        text = f'The user said: "{text}."'
    quoted = [*by_session.values()][-2 * REPEATED :]
    quotes = (Quote(order.event.id, order.said) for order in dict.fromkeys([chosen, *quoted]))
    ending = "" if text.endswith('."') else "."
    return NewNote(_title(chosen.rule), text + ending, "feedback", reason, tuple(quotes))


def _title(rule: str) -> str:
    """The start of what it asks for, as a phrase: without its condition, or a loose end."""
    asked = re.sub(r"(?i)^always\s+", "", main_clause(rule))
    asked = re.sub(r"(?i)\bdon['’]?t\b", "do not", asked)
    asked = re.sub(r"['’`]|(?<=\w\w)\.(?:md|txt)\b", "", asked)
    cuts = (found.start() for found in _ASIDE.finditer(asked))
    end = next((cut for cut in cuts if len(asked[:cut].split()) > 2), len(asked))
    chosen = asked[:end].split()
    if len(chosen) > TITLE_WORDS:
        del chosen[TITLE_WORDS:]
        while len(chosen) > 2 and _LOOSE_END.fullmatch(chosen[-1]):
            chosen.pop()
    return " ".join(chosen).strip(",;:")


def _summary(turns: Sequence[Event]) -> str:
    """The first thing that the user asked for, past any greeting."""
    openings = [first_sentence(turn.text[:1000]) for turn in turns[:3]]
    said = (s for turn in turns[:3] for s in own_sentences(turn.text[:1000]))
    text = next((s for s in (*said, *openings) if len(senses(s)) > 1), "".join(openings[:1]))
    text = "" if is_sensitive(text) else " ".join(text.split())
    if len(text) > SUMMARY_LENGTH:
        text = (text[:SUMMARY_LENGTH].rpartition(" ")[0] or text[:SUMMARY_LENGTH]) + "…"
    return text
