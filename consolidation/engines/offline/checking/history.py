"""Follow each claim through the sessions, in order of time. The last word wins."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from consolidation.changes.model import Verdict
from consolidation.engines.offline.checking import commands, cues, plain
from consolidation.engines.offline.checking.contradictions import Comparison
from consolidation.engines.offline.checking.signals import Signal, signal
from consolidation.engines.offline.checking.values import topic, values_in
from consolidation.memory.notes import Claim, Note
from consolidation.text.words import literals, sentences, terms
from consolidation.transcripts.events import Event, EventKind, Source
from consolidation.verify.findings import ClaimDate, Finding

LONGEST_CLAIM, LONGEST_TURN, LONGEST_OUTPUT = 600, 600, 1500
"""Characters. What is longer is pasted data, a document or a log."""
CANDIDATES, COMMON = 12, 200
"""The claims that an event is held against, and the claims that a term may be in to find them."""


@dataclass(eq=False)
class History:
    note: Note
    claim: Claim
    dated: ClaimDate | None
    """None if the claim is not to be judged tonight."""
    edits: list[Signal] = field(default_factory=list)
    doubt: Signal | None = None
    confirmations: list[Signal] = field(default_factory=list)

    @property
    def text(self) -> str:
        """The claim with the edits so far."""
        return (self.edits[-1].text if self.edits else None) or self.claim.text

    def add(self, new: Signal) -> None:
        if new.text == self.claim.text:
            self.edits, self.doubt = [], None
            self.confirmations.append(new)
        elif self.dated and self.dated.yields_to(new.event):
            self.doubt = new if new.text is None else None
            self.edits += [new] * (new.text is not None and new.text != self.text)

    def findings(self) -> Iterator[Finding]:
        signals = [*self.edits, *filter(None, [self.doubt])]
        if not signals:
            for one in self.confirmations:
                yield Finding(self.claim, Verdict.SUPPORTED, quotes=one.quotes)
            return
        verdict = Verdict.DISPUTED if self.doubt else Verdict.OUTDATED
        reason = " ".join(dict.fromkeys(one.reason for one in signals))
        quotes = tuple(quote for one in signals for quote in one.quotes)
        yield Finding(self.claim, verdict, reason, quotes, signals[-1].text)


class SessionReader:
    """A checkout outranks a tool. With one, a tool can prove only that a command was replaced."""

    def __init__(self, histories: Sequence[History], *, has_checkout: bool) -> None:
        self.has_checkout = has_checkout
        self._holding: dict[str, dict[History, None]] = defaultdict(dict)
        for history in histories:
            if len(history.claim.text) <= LONGEST_CLAIM:
                self._index(history)

    def read(self, session: Sequence[Event], after: int) -> None:
        """Events up to the id `after` are only context."""
        for place, event in enumerate(session):
            if event.id <= after or not event.is_evidence:
                continue
            if event.source is Source.USER:
                found = self._of_user(session, place)
            else:
                found = (self._of_failure if self.has_checkout else self._of_tool)(session, place)
            for history, new in found.items():
                history.add(new)
                self._index(history)

    def _index(self, history: History) -> None:
        for term in terms(history.text):
            self._holding[term][history] = None

    def _candidates(self, text: str) -> list[History]:
        holding = (self._holding.get(term, ()) for term in sorted(terms(text)))
        counts = Counter(history for own in holding if len(own) <= COMMON for history in own)
        return [history for history, _ in counts.most_common(CANDIDATES)]

    def _of_user(self, session: Sequence[Event], place: int) -> dict[History, Signal]:
        event = session[place]
        if len(event.text) > LONGEST_TURN:
            return {}
        found, turn = {}, event.text.strip()
        for history in self._candidates(turn):
            texts = dict.fromkeys((history.text, history.claim.text))
            if edit := next(
                filter(None, (plain.edit(t, history.note.title, turn) for t in texts)), None
            ):
                found[history] = signal(*edit, event, turn)
            elif worded := _worded(history, event) or _mentioned(history, event):
                found[history] = worded
        edited = [h for h, one in found.items() if one.text not in (None, h.claim.text, h.text)]
        if edited:  # The turn is accounted for. It doubts only those whose value it names too.
            said = values_in(turn)
            found = {
                h: one
                for h, one in found.items()
                if one.text is not None or any(a.equals(b) for a in values_in(h.text) for b in said)
            }
        for history in edited:
            if _is_qualified(session, place) or _is_ambiguous(history, edited, turn):
                found[history] = replace(found[history], text=None)
        return found

    def _of_failure(self, session: Sequence[Event], place: int) -> dict[History, Signal]:
        histories = self._candidates(session[place].call) if session[place].error else []
        found = {h: commands.after_failure(h.text, session, place) for h in histories}
        return {history: new for history, new in found.items() if new and new.text}

    def _of_tool(self, session: Sequence[Event], place: int) -> dict[History, Signal]:
        event, found = session[place], {}
        moved = [old for old, _, _ in commands.renames(event)]
        for subject in moved or [event.call] * event.error:
            for history in self._candidates(subject):
                read = commands.after_renames if moved else commands.after_failure
                if new := read(history.text, session, place):
                    is_open = moved and _is_qualified(session, place)
                    found[history] = replace(new, text=None) if is_open else new
        for before, after, quote in commands.replaced_lines(event):
            for history in self._candidates(before):
                if why := commands.after_replacement(history.text, event.call, before, after):
                    found[history] = Signal(None, why, event, (quote,))
        if not moved and len(event.text) <= LONGEST_OUTPUT:
            for history in self._candidates(event.text):
                if history not in found and (new := _worded(history, event)):
                    found[history] = new
        return found


def _worded(history: History, event: Event) -> Signal | None:
    """The last thing that a sentence of the event says for or against the claim."""
    if history.note.text.startswith("```"):
        return None
    by_user, title, found = event.source is Source.USER, history.note.title, None
    text = event.text if by_user else event.text.replace("\n", "\n- ")
    for sentence in (text[start:end].removeprefix("- ") for start, end in sentences(text)):
        texts = (history.claim.text, history.text)
        compared = Comparison(history.text, history.note, sentence, event.text, by_user)
        if held := next((t for t in texts if plain.restates(t, title, sentence)), None):
            found = signal(held, "It was said again.", event, sentence)
        elif not by_user and (new := _observed(history.text, sentence, event)):
            found = new
        elif compared.renews():
            found = signal(history.claim.text, "It was said again.", event, sentence)
        elif what := compared.contradiction():
            found = signal(None, f"{'The user' if by_user else 'A tool'} {what}.", event, sentence)
    return found


def _observed(claim: str, sentence: str, result: Event) -> Signal | None:
    """A tool shows the claim's own sentence with another value, and was not reading a file."""
    pair = plain.other_value(claim, sentence)
    if not pair or (pair[0].kind != "direction" and pair[0].kind not in ("number", "version")):
        return None
    old, new = pair
    is_proof = (
        len(topic(claim[: old.start])) > 1
        and not (result.error or literals(result.call))
        and not cues.PAST.search(claim)
    )
    text = claim[: old.start] + new.text + claim[old.end :] if is_proof else None
    return signal(
        text, f"A tool showed {new.text} where the note has {old.text}.", result, sentence
    )


def _mentioned(history: History, event: Event) -> Signal | None:
    """After an edit, the user speaks of the old value again, in words that are not plain."""
    gone = [
        v for v in values_in(history.claim.text) if not any(map(v.equals, values_in(history.text)))
    ]
    said = values_in(event.text)
    for old in gone if topic(history.claim.text) & topic(event.text) else ():
        if any(map(old.equals, said)) and not cues.NOT.search(event.text):
            return signal(None, f"Later the user gave {old.text} again.", event, event.text)
    return None


def _is_qualified(session: Sequence[Event], place: int) -> bool:
    """Whether the user's turn before leads into this event, or their next may take it back."""
    said = [e for e in session[max(place - 8, 0) : place + 12] if e.source is Source.USER]
    before = [e for e in said if e.position < session[place].position][-2:]
    after = [e for e in said if e.position > session[place].position][:1]
    is_led_into = any(
        e.text.rstrip().endswith(":") or cues.SETS_A_SCENE.search(e.text[:LONGEST_TURN])
        for e in before
    )
    return is_led_into or any(
        e.kind is EventKind.MESSAGE
        and cues.TAKES_BACK.search(e.text[:LONGEST_TURN])
        and not (_corrects(e.text) or _ends_another(e.text, session[place].text))
        for e in after
    )


def _corrects(turn: str) -> bool:
    """Whether the turn is another correction, which is then read by itself."""
    return (
        len(values_in(turn[:LONGEST_TURN])) > 1
        and bool(cues.NOW.search(turn))
        and not cues.TAKES_BACK.search(cues.NOT.sub("", turn))
    )


def _ends_another(turn: str, earlier: str) -> bool:
    """Whether the turn only says "no longer", of a subject that it names and the earlier lacks."""
    rest, subject = turn.replace("no longer", ""), topic(turn[:LONGEST_TURN])
    is_apart = len(subject) > 3 and not subject & topic(earlier[:LONGEST_TURN])
    return is_apart and not (cues.TAKES_BACK.search(rest) or cues.POINTS_BACK.search(rest))


def _is_ambiguous(history: History, edited: Sequence[History], turn: str) -> bool:
    """Whether the statement fits claims on other subjects too, and does not single this one out."""
    if any(value.kind == "path" for value in values_in(turn)):
        return False
    own, said = topic(history.text), topic(turn)
    whole = own | topic(history.note.title)
    rivals = (topic(other.text) | topic(other.note.title) for other in edited)
    is_named = len(own & said) > 2 and len(own - said) < 2
    return not is_named and any(r != whole and len(r & said) >= len(whole & said) for r in rivals)
