"""Learn offline: make notes of the user's standing instructions, in the user's own words."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from operator import attrgetter

from consolidation.engines.protocol import LearnResult, UnreadSession
from consolidation.memory.statements import analyse
from consolidation.night_context import NightContext
from consolidation.store import events, learning
from consolidation.store.database import open_store
from consolidation.text.cues import MAY_BE_A_RULE
from consolidation.text.hashing import digest
from consolidation.text.pasted import is_sensitive, typed_sentences
from consolidation.text.sentences import clauses, first_sentence, one_line
from consolidation.text.standing_rules import LIFTS, RETRACTS, StatedRule, stated_rules
from consolidation.text.tokens import is_reordered, senses
from consolidation.transcripts.events import Event
from consolidation.verify.findings import NewNote, Quote
from consolidation.verify.vetoes import difference, may_deny

REPEATED = 3
"""The sessions in which a preference must be voiced, if the user never said that it stands."""
MOST_QUOTES = 6
"""The latest sessions that a new note quotes."""
ALIKE_TERMS = 3
"""Two wordings that share this many terms give one rule, unless a veto parts them."""
MIDDLING = range(4, 10)
"""A rule with this many terms may lose two in another wording. Any other may lose one."""
KNOWN_SHARE = 0.6
"""The share of a rule's terms at which a sentence of a note is on the same matter."""
BY_CHANCE = 3
"""This many terms may be shared by chance."""
RETRACTION_REACH = 200
"""The characters of the next turn in which the user may take a rule back."""
SUMMARY_TURNS, SUMMARY_REACH, SUMMARY_LENGTH = 3, 1000, 100
"""The opening turns that a summary comes from, the characters read of each, and its own length."""
SESSIONS_PER_READ = 500
_when = attrgetter("time", "id")


@dataclass(frozen=True)
class _Saying:
    """One time that the user gave a rule."""

    event: Event
    rule: StatedRule

    @cached_property
    def keys(self) -> set[str]:
        """Hashes of its terms with a few left out, so that two close wordings share one."""
        terms = sorted(self.rule.terms)
        fewest = max(len(terms) - (2 if len(terms) in MIDDLING else 1), 1)
        sizes = range(fewest, len(terms) + 1)
        return {digest(*chosen) for size in sizes for chosen in combinations(terms, size)}


def learn(context: NightContext, sessions: Sequence[UnreadSession]) -> Iterator[LearnResult]:
    """Yield each session's summary, with the rules in it that still stand and no note holds."""
    turns = _turns(context, sessions)
    spoken = sorted((turn for own in turns.values() for turn in own), key=_when)
    given = _sayings(context, spoken)
    later, known = _LaterTurns(spoken, turns), _KnownRules(context)
    notes = defaultdict(list)
    for group in _lasting_rules(context, given) if given else ():
        last = group[-1]
        if not later.withdraw(last) and not known.holds(last.rule.text):
            known.add(last.rule.text)
            # A rule that was last said in a session which is not read tonight goes with the first.
            notes[last.event.session if last in given else ""].append(_note(group))
    for unread in sessions:
        name = unread.session.id
        summary = unread.summary or _summary(turns[name])
        found = (*notes.pop(name, ()), *notes.pop("", ()))
        yield LearnResult(name, unread.session.last_event, summary, notes=found)


def _turns(context: NightContext, sessions: Sequence[UnreadSession]) -> dict[str, list[Event]]:
    """Return the user's unread turns, by session."""
    found: dict[str, list[Event]] = defaultdict(list)
    for start in range(0, len(sessions), SESSIONS_PER_READ):
        batch = sessions[start : start + SESSIONS_PER_READ]
        seen = {unread.session.id: unread.seen for unread in batch}
        with open_store(context.scope) as db:
            turns = events.user_turns(db, seen, min(unread.session.started for unread in batch))
        for turn in turns:
            found[turn.session].append(turn)
    return found


def _sayings(context: NightContext, turns: Iterable[Event]) -> list[_Saying]:
    """Return the rules in these turns. A customer decides only how they are spoken to."""
    found = (_Saying(turn, rule) for turn in turns for rule in stated_rules(turn.text))
    is_customer = context.scope.options.user == "customer"
    return [saying for saying in found if not is_customer or saying.rule.is_personal]


def _lasting_rules(context: NightContext, given: Sequence[_Saying]) -> Iterator[list[_Saying]]:
    """Yield the sayings, oldest first, of each rule that was said to last or was often repeated.

    The newest rule comes first. Tonight's sayings are indexed, so that later nights find them.
    """
    voiced = {(key, saying.event.id) for saying in given for key in saying.keys}
    with open_store(context.scope) as db:
        earlier = learning.preference_events(db, {key for key, _ in voiced})
        if not context.focus.dry_run:
            learning.add_preferences(db, voiced)
    tonight = {saying.event.id for saying in given}
    old = _sayings(context, (event for event in earlier if event.id not in tonight))
    by_key: dict[str, list[_Saying]] = defaultdict(list)
    for saying in sorted((*old, *given), key=lambda saying: _when(saying.event)):
        for key in saying.keys:
            by_key[key].append(saying)
    latest: dict[tuple[str, bool], _Saying] = {}
    for saying in reversed(given):
        latest.setdefault((saying.rule.text, saying.rule.standing), saying)
    for saying in latest.values():
        recent = (by_key[key][-learning.MOST_PREFERENCE_EVENTS :] for key in saying.keys)
        group = _since_last_reversal(saying.rule, {saying}.union(*recent))
        is_repeated = len({each.event.session for each in group}) >= REPEATED
        if saying in group and (saying.rule.standing or is_repeated):
            yield group


def _since_last_reversal(rule: StatedRule, alike: Iterable[_Saying]) -> list[_Saying]:
    """Return the sayings that agree with the rule, since the user last asked for the opposite."""
    group: list[_Saying] = []
    for other in sorted(alike, key=lambda saying: (*_when(saying.event), saying.rule.sentence)):
        small, large = sorted((rule.terms, other.rule.terms), key=len)
        shared = len(small & large)
        is_alike = small <= large or shared >= ALIKE_TERMS
        if shared > len(large) / 2 and may_deny(analyse(rule.text), analyse(other.rule.text)):
            group = []
        elif is_alike and not difference(rule.text, other.rule.text):
            group.append(other)
    return group


@dataclass
class _LaterTurns:
    """Tells whether the user went on to withdraw a rule."""

    spoken: Sequence[Event]
    by_session: dict[str, list[Event]]

    def withdraw(self, saying: _Saying) -> bool:
        """Whether the next words take the rule back, or a later sentence on it lifts it."""
        event, rule = saying.event, saying.rule
        following = (turn.text for turn in self.by_session[event.session] if turn.id > event.id)
        rest = event.text.partition(rule.sentence)[2], next(following, "")[:RETRACTION_REACH]
        return any(map(RETRACTS.search, rest)) or any(
            _when(turn) > _when(event) and _lifts(sentence, rule)
            for term in rule.terms
            for turn, sentence in self._lifting.get(term, ())
        )

    @cached_property
    def _lifting(self) -> dict[str, list[tuple[Event, str]]]:
        """The sentences that may lift some rule, by each of their terms."""
        found = defaultdict(list)
        for turn in self.spoken:
            for said in typed_sentences(turn.text):
                if not said.endswith("?") and (LIFTS.search(said) or RETRACTS.search(said)):
                    for term in senses(said):
                        found[term].append((turn, said))
        return found


def _lifts(sentence: str, rule: StatedRule) -> bool:
    """Whether it shares half its terms with the rule. "Stop using npm" lifts no ban on npm."""
    said = senses(sentence)
    if len(said & rule.terms) < min(len(rule.terms), len(said)) / 2:
        return False
    banned, again = (
        {term for clause in clauses(text) if clause.negative for term in clause.terms}
        for text in (rule.text, sentence)
    )
    return not banned & again or bool(again & (rule.terms - banned))


@dataclass
class _KnownRules:
    """Tells whether a note is already on a rule's matter. If it disagrees, check corrects it."""

    context: NightContext

    def holds(self, rule: str) -> bool:
        """Whether some text is about the whole rule, or about its first clause."""
        first = [clause.terms for clause in clauses(rule)[:1] if len(clause.terms) >= ALIKE_TERMS]
        return any(
            len(terms & held) >= KNOWN_SHARE * len(terms) and _is_about(text, rule, terms & held)
            for terms in (senses(rule), *first)
            for term in terms
            for held, text in self._by_term.get(term, ())
        )

    def add(self, rule: str) -> None:
        for term in (terms := senses(rule)):
            self._by_term[term].append((terms, rule))

    @cached_property
    def _by_term(self) -> dict[str, list[tuple[frozenset[str], str]]]:
        """Each claim, and each note of two or three claims, by its terms and its title's."""
        found = defaultdict(list)
        for note in self.context.memory.notes:
            title = senses(note.title)
            whole = [note.text] if len(note.body_claims) in (2, 3) else []
            for text in (*whole, *(claim.text for claim in note.claims)):
                for term in (terms := senses(text) | title):
                    found[term].append((terms, text))
        return found


def _is_about(text: str, rule: str, shared: frozenset[str]) -> bool:
    """Whether the shared terms are many, stand in a rule, or make up most of a clause."""
    if len(shared) > BY_CHANCE or (shared == senses(rule) and MAY_BE_A_RULE.search(text)):
        return True
    if is_reordered(rule, text):
        return False
    parts = (senses(text), *(clause.terms for clause in clauses(text)))
    return any(len(part & shared) >= KNOWN_SHARE * max(len(part), len(shared)) for part in parts)


def _note(group: Sequence[_Saying]) -> NewNote:
    """Return a note in the words of the last saying that declared the rule, or else the first."""
    chosen = next((saying for saying in reversed(group) if saying.rule.standing), group[0])
    by_session = {saying.event.session: saying for saying in (*group, chosen)}
    reason = "You gave this as a standing instruction, and no note holds it."
    if not chosen.rule.standing:
        reason = f"You asked for this in {len(by_session)} sessions, and no note holds it."
    quoted = dict.fromkeys([chosen, *list(by_session.values())[-MOST_QUOTES:]])
    quotes = tuple(Quote(saying.event.id, saying.rule.sentence) for saying in quoted)
    return NewNote(chosen.rule.title, chosen.rule.as_note, "feedback", reason, quotes)


def _summary(turns: Sequence[Event]) -> str:
    """Return the first thing that the user asked for, past any greeting of one word."""
    texts = [turn.text[:SUMMARY_REACH] for turn in turns[:SUMMARY_TURNS]]
    openings = list(map(first_sentence, texts))
    typed = (sentence for text in texts for sentence in typed_sentences(text))
    text = next((s for s in (*typed, *openings) if len(senses(s)) > 1), "".join(openings[:1]))
    text = "" if is_sensitive(text) else one_line(text)
    if len(text) > SUMMARY_LENGTH:
        text = (text[:SUMMARY_LENGTH].rpartition(" ")[0] or text[:SUMMARY_LENGTH]) + "…"
    return text
