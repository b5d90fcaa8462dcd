"""Follow each claim through the sessions, and collect what each turn and tool result says of it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

from consolidation.engines.offline.checking import commands, plain
from consolidation.engines.offline.checking.contradictions import SentenceComparison
from consolidation.engines.offline.checking.history import ClaimHistory, Signal
from consolidation.text import cues
from consolidation.text.sentences import sentences
from consolidation.text.tokens import literals, terms
from consolidation.text.values import ValueSpan, topic, values_in
from consolidation.transcripts.events import Event, EventKind, Source

LONGEST_CLAIM, LONGEST_TURN, LONGEST_PROSE_OUTPUT = 600, 600, 1500
"""A text of more characters is pasted data, a document or a log, and is not read as statements."""
MOST_CANDIDATES = 12
"""The claims that one event is held against."""
COMMON_TERM = 200
"""A term that is in more claims than this finds none of them."""
EVENTS_BEFORE, EVENTS_AFTER, TURNS_BEFORE = 8, 11, 2
"""How far around a statement the user's other turns may change what it means."""
NAMING_TERMS = 3
"""The terms of a claim by which a statement singles it out."""
OWN_SUBJECT_TERMS = 4
"""The terms by which a turn shows that it is on a subject of its own."""
OBSERVED_KINDS = ("number", "version", "direction")
"""The kinds of value that a tool's output can correct."""


_Signals = dict[ClaimHistory, Signal]


class SessionReader:
    """Reads sessions, oldest first, into the histories of claims.

    A checkout outranks a tool. With one, a tool can prove only that a command was replaced.
    """

    def __init__(self, histories: Iterable[ClaimHistory], *, has_checkout: bool) -> None:
        self._has_checkout = has_checkout
        self._by_term: dict[str, dict[ClaimHistory, None]] = defaultdict(dict)
        for history in histories:
            if len(history.claim.text) <= LONGEST_CLAIM:
                self._index(history)

    def read(self, session: Sequence[Event], after: int) -> None:
        """Read one session. Its events up to the id `after` are only context."""
        for place, event in enumerate(session):
            if event.id <= after or not event.is_evidence:
                continue
            if event.source is Source.USER:
                found = self._from_user(session, place)
            elif self._has_checkout:
                found = {h: s for h, s in self._from_failure(session, place).items() if s.text}
            else:
                found = self._from_tool(session, place)
            for history, signal in found.items():
                history.add(signal)
                self._index(history)

    def _index(self, history: ClaimHistory) -> None:
        for term in terms(history.text):
            self._by_term[term][history] = None

    def _candidates(self, text: str) -> list[ClaimHistory]:
        """Return the claims that share the most terms with the text."""
        holding = (self._by_term.get(term, ()) for term in sorted(terms(text)))
        counts = Counter(history for own in holding if len(own) <= COMMON_TERM for history in own)
        return [history for history, _ in counts.most_common(MOST_CANDIDATES)]

    def _from_user(self, session: Sequence[Event], place: int) -> _Signals:
        event, turn = session[place], session[place].text.strip()
        found = {}
        for history in self._candidates(turn) if len(event.text) <= LONGEST_TURN else ():
            texts = dict.fromkeys((history.text, history.claim.text))
            edits = filter(None, (plain.edit(text, history.note.title, turn) for text in texts))
            if edit := next(edits, None):
                found[history] = Signal.quoting(*edit, event, turn)
            elif signal := _from_sentences(history, event) or _old_value_again(history, event):
                found[history] = signal
        edited = [h for h, one in found.items() if one.text not in (None, h.claim.text, h.text)]
        if edited:  # The turn is accounted for. It doubts only claims whose value it names too.
            found = {
                history: signal
                for history, signal in found.items()
                if signal.text is not None
                or any(value.is_in(turn) for value in values_in(history.text))
            }
        for history in edited:
            if _is_qualified(session, place) or _is_ambiguous(history, edited, turn):
                found[history] = replace(found[history], text=None)
        return found

    def _from_failure(self, session: Sequence[Event], place: int) -> _Signals:
        histories = self._candidates(session[place].call) if session[place].error else []
        return {
            h: one for h in histories if (one := commands.after_failure(h.text, session, place))
        }

    def _from_tool(self, session: Sequence[Event], place: int) -> _Signals:
        event, found = session[place], self._from_failure(session, place)
        moved = [old for old, _, _ in commands.renames(event)]
        for history in (history for old in moved for history in self._candidates(old)):
            if signal := commands.after_rename(history.text, session, place):
                is_open = _is_qualified(session, place)
                found[history] = replace(signal, text=None) if is_open else signal
        for before, after, lines in commands.replaced_lines(event):
            for history in self._candidates(before):
                if reason := commands.after_diff(history.text, event.call, before, after):
                    found[history] = Signal.quoting(None, reason, event, lines)
        if not moved and len(event.text) <= LONGEST_PROSE_OUTPUT:
            for history in self._candidates(event.text):
                if history not in found and (signal := _from_sentences(history, event)):
                    found[history] = signal
        return found


def _from_sentences(history: ClaimHistory, event: Event) -> Signal | None:
    """Return the last thing that a sentence of the event says for or against the claim."""
    if history.note.text.startswith("```"):
        return None
    by_user, title, found = event.source is Source.USER, history.note.title, None
    texts = (history.claim.text, history.text)
    for sentence in _sentences(event.text, by_user):
        if not by_user and not _may_bear_on(texts, sentence):
            continue
        compared = SentenceComparison(history.text, history.note, sentence, event.text, by_user)
        if held := next((t for t in texts if plain.restates(t, title, sentence)), None):
            found = Signal.quoting(held, "It was said again.", event, sentence)
        elif not by_user and (observed := _observed(history.text, sentence, event)):
            found = observed
        elif by_user and compared.renews():
            found = Signal.quoting(history.claim.text, "It was said again.", event, sentence)
        elif what := compared.contradiction():
            reason = f"{'The user' if by_user else 'A tool'} {what}."
            found = Signal.quoting(None, reason, event, sentence)
    return found


@lru_cache(maxsize=1)
def _sentences(text: str, by_user: bool) -> list[str]:
    text = text if by_user else text.replace("\n", "\n- ")  # Each line of output is a sentence.
    return [text[start:end].removeprefix("- ") for start, end in sentences(text)]


def _may_bear_on(claims: tuple[str, str], line: str) -> bool:
    """Whether a tool's line is worth comparing with a claim, as it was and as it is now.

    Very few are. The line must say all of the claim, share one of its values, give a value of the
    same kind, or say that something is gone.
    """
    said, values, retires = _outline(line)
    if retires or topic(claims[0]) <= said or topic(claims[1]) <= said:
        return True
    return any(
        old.key == new.key or (old.kind == new.kind != "name")
        for new in values
        for old in values_in(claims[1])
    )


@lru_cache(maxsize=1000)
def _outline(line: str) -> tuple[frozenset[str], tuple[ValueSpan, ...], bool]:
    return topic(line), values_in(line), bool(cues.RETIRED.search(line))


def _observed(claim: str, sentence: str, result: Event) -> Signal | None:
    """Return a signal if a tool shows the claim's own sentence with another value.

    It is an edit if the claim names its subject, and the call worked and named no file or value.
    """
    pair = plain.other_value(claim, sentence)
    if not pair or pair[0].kind not in OBSERVED_KINDS:
        return None
    old, new = pair
    is_current = len(topic(claim[: old.start])) > 1 and not cues.PAST.search(claim)
    is_proof = is_current and not result.error and not literals(result.call)
    text = claim[: old.start] + new.text + claim[old.end :] if is_proof else None
    reason = f"A tool showed {new.text} where the note has {old.text}."
    return Signal.quoting(text, reason, result, sentence)


def _old_value_again(history: ClaimHistory, event: Event) -> Signal | None:
    """Return a doubt if, after an edit, the user speaks of the old value in other words."""
    claim, turn = history.claim.text, event.text
    if history.edits and topic(claim) & topic(turn) and not cues.NOT.search(turn):
        for old in values_in(claim):
            if old.is_in(turn) and not old.is_in(history.text):
                return Signal.quoting(None, f"Later the user gave {old.text} again.", event, turn)
    return None


def _is_qualified(session: Sequence[Event], place: int) -> bool:
    """Whether the user's turns before lead into this event, or their next may take it back."""
    event, near = session[place], session[max(place - EVENTS_BEFORE, 0) : place + 1 + EVENTS_AFTER]
    turns = [each for each in near if each.source is Source.USER]
    before = [turn.text for turn in turns if turn.position < event.position][-TURNS_BEFORE:]
    after = next((turn for turn in turns if turn.position > event.position), None)
    if any(t.rstrip().endswith(":") or cues.SETS_A_SCENE.search(t[:LONGEST_TURN]) for t in before):
        return True
    return bool(after and after.kind is EventKind.MESSAGE and _takes_back(after.text, event.text))


def _takes_back(turn: str, earlier: str) -> bool:
    """Whether a turn may withdraw the one before it.

    It does not if it is another correction, or only says "no longer" of another subject.
    """
    if not cues.TAKES_BACK.search(start := turn[:LONGEST_TURN]):
        return False
    corrects = len(values_in(start)) > 1 and cues.NOW.search(turn)
    if corrects and not cues.TAKES_BACK.search(cues.NOT.sub("", turn)):
        return False
    if len(topic(start)) < OWN_SUBJECT_TERMS or topic(start) & topic(earlier[:LONGEST_TURN]):
        return True
    rest = turn.replace("no longer", "")
    return bool(cues.TAKES_BACK.search(rest) or cues.POINTS_BACK.search(rest))


def _is_ambiguous(history: ClaimHistory, edited: Sequence[ClaimHistory], turn: str) -> bool:
    """Whether the statement fits claims on other subjects too, and does not single this one out."""
    own, said = topic(history.text), topic(turn)
    is_named = len(own & said) >= NAMING_TERMS and len(own - said) <= 1
    if is_named or any(value.kind == "path" for value in values_in(turn)):
        return False
    whole = own | topic(history.note.title)
    rivals = (topic(other.text) | topic(other.note.title) for other in edited)
    return any(rival != whole and len(rival & said) >= len(whole & said) for rival in rivals)
