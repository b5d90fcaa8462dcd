"""Find words that contradict a claim, but leave too much open for an edit.

A shared subject is never enough. The words must name the claim's value and end it, or put another
value of its kind beside the same word.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from consolidation.memory.notes import Note
from consolidation.text import cues
from consolidation.text.phrases import phrase_pattern
from consolidation.text.tokens import CODE_SPAN, sense, stem, words
from consolidation.text.values import MEASURES, ValueSpan, topic, values_in
from consolidation.text.wordlists import IRREGULAR

WORD_REACH, CUE_REACH = 25, 50
"""The characters beside a value that hold the word before it, and a cue that it has ended."""
NOTE_REACH = 2000
"""The characters of a note that say what it is about."""
TELLING_DIGITS, UNIQUE_LENGTH = 4, 5
"""The length at which a bare number is worth comparing, and a value names its claim by itself."""
SUBJECT_TERMS = 3
"""The last terms before "from 5 to 10", which say what has changed."""
ENOUGH_SIGNS = 3
"""The shared terms and cues of change that make another value a contradiction."""
TERMS_FOR_A_DAY = 2
"""The shared terms that tie a weekday to a claim. For another value, one does."""
TASK_TERMS, CLAUSE_SHARE = 2, 1 / 3
"""The terms of a task, and the share of a task's or liking's terms, by which a clause names it."""


@dataclass(frozen=True)
class SentenceComparison:
    """A claim of a note, held against one sentence of a turn or of a tool's output."""

    claim: str
    note: Note
    sentence: str
    turn: str
    by_user: bool

    def contradiction(self) -> str | None:
        """Return what the sentence did, such as "gave 25 where the note has 52"."""
        is_open = self.sentence.endswith("?") or cues.HEDGE.search(self.sentence)
        is_dated = any(value.kind == "date" for value in values_in(self.claim))
        is_history = is_dated and cues.PAST.search(self.claim)
        if is_open or is_history or self._is_elsewhere():
            return None
        if found := self._transition() or self._other_value():
            return found
        if not self.by_user:
            return self._retired_name()
        return self._ended_value() or self._left_behind() or self._ended_claim()

    def renews(self) -> bool:
        """Whether the speaker says that they have this liking, or still have this task."""
        cue = cues.HAS_TASK if cues.TASK.search(self.claim) else cues.HAS_LIKING
        return any(
            cue.search(clause) and not (cues.ENDING.search(clause) or cues.NEGATION.search(clause))
            for clause in self._clauses_on_it
        )

    @cached_property
    def _shared(self) -> frozenset[str]:
        """The terms that the note shares with the user's turn, or the claim with a tool's line."""
        own = topic(self.note.searchable[:NOTE_REACH] if self.by_user else self.claim)
        said = topic(self.turn if self.by_user else self.sentence)
        return (own | topic(self.note.title)) & said

    def _is_elsewhere(self) -> bool:
        """Whether the words are about another environment or another ticket."""
        ours, theirs = (
            {sense(v.key) for v in values_in(text) if v.kind == "environment"}
            for text in (self.claim, self.turn)
        )
        tickets, named = ({*cues.TICKET.findall(text)} for text in (self.claim, self.sentence))
        return any(a and b and not a & b for a, b in ((ours, theirs), (tickets, named)))

    def _transition(self) -> str | None:
        """Find the claim's value as the old one in "from 5 to 10", "5 -> 10" or "10, was 5"."""
        for first, second in pairwise(v for v in values_in(self.sentence) if v.kind != "name"):
            lead, link = self.sentence[: first.start], self.sentence[first.end : second.start]
            if cues.WAS.search(link):
                first, second = second, first
            elif not cues.leads_from(lead, link):
                continue
            old = next((value for value in values_in(self.claim) if value.key == first.key), None)
            if not old or first.kind != second.kind or second.is_in(self.claim):
                continue
            subject = _terms(cues.CHANGED_FROM.sub("", lead))[-SUBJECT_TERMS:]
            is_named = sum(term in self._shared for term in subject) > len(subject) / 2
            if is_named or len(old.key) >= UNIQUE_LENGTH:
                return f"gave {second.text} in place of {old.text}"
        return None

    def _other_value(self) -> str | None:
        """Find another value of the same kind and unit as one of the claim's."""
        is_change = self.by_user and bool(cues.CHANGE.search(self.turn))
        for old in filter(_is_telling, values_in(self.claim)):
            # People name other versions all the time, and a number may be a case of a bound.
            is_bound = self.claim[: old.start].rstrip(" =").endswith(("<", ">", "≤", "≥"))
            if not is_change and (is_bound or (old.kind == "version" and self.by_user)):
                continue
            for new in filter(_is_telling, values_in(self.sentence)):
                if self._takes_place_of(old, new, is_change):
                    return f"gave {new.text} where the note has {old.text}"
        return None

    def _takes_place_of(self, old: ValueSpan, new: ValueSpan, is_change: bool) -> bool:
        """Whether there are enough signs that the new value is given for the old one's subject."""
        sentence = self.sentence
        if (new.kind, new.unit) != (old.kind, old.unit) or old.key in new.key:
            return False
        shared = len(self._shared - topic(old.text) - {old.unit})
        is_called_new = bool(
            cues.NEW_BEFORE.search(sentence[: new.start]) or cues.NEW_AFTER.match(sentence, new.end)
        )
        has_both = any((v.key, v.unit) == (old.key, old.unit) for v in values_in(sentence))
        if not shared or new.is_in(self.claim) or (has_both and not is_called_new):
            return False
        is_beside = _term_before(self.claim, old) == _term_before(sentence, new) != ""
        signs = (is_beside, is_called_new, is_change, is_change and bool(old.unit))
        return shared + sum(signs) >= ENOUGH_SIGNS

    def _retired_name(self) -> str | None:
        """Find a tool's word that a command, path or name of the claim is no more."""
        for code in CODE_SPAN.findall(self.claim) if cues.RETIRED.search(self.sentence) else ():
            name = re.split(r"[ /]", code.strip("`").rstrip("/"))[-1]
            said = phrase_pattern(name).search(self.sentence)
            if said and (ending := cues.RETIRED.match(self.sentence, said.end())):
                return f"said that {name} {ending[1]}"
        return None

    def _ended_value(self) -> str | None:
        """Find the claim's value with words that end it, as in "not 5" or "5 is gone"."""
        for old in (v for v in values_in(self.claim) if _is_telling(v) or v.kind == "name"):
            if len(old.key) == 1 or cues.NEGATION.search(self.claim[: old.start]):
                continue
            spelled = rf"(?<![\w.]){re.escape(old.text.removesuffix('s'))}s?(?![\w/]|\.\d)"
            for said in re.finditer(spelled, self.sentence, re.IGNORECASE):
                before, after = self.sentence[: said.start()], self.sentence[said.end() :]
                ending = cues.ENDED_AFTER.search(after[:CUE_REACH])
                is_ended = ending and topic(after[: ending.start()]) <= topic(self.claim)
                is_denied = old.kind != "name" and cues.ENDED_BEFORE.search(before)
                shared = len(self._shared - topic(old.text))
                is_tied = shared >= (TERMS_FOR_A_DAY if old.kind == "day" else 1)
                if (is_ended and old.kind == "number") or (is_tied and (is_ended or is_denied)):
                    return f"said that {old.text} no longer holds"
        return None

    def _left_behind(self) -> str | None:
        """Find that the user has given up something that the claim names: "no more coroutines"."""
        if cues.NEGATION.search(self.claim):
            return None
        for left in cues.LEFT_BEHIND.finditer(self.sentence):
            word = next(filter(None, left.groups()))
            if topic(word) & topic(self.claim) and self._shared - topic(word):
                return f"said “{left[0]}”, where the note has “{word}”"
        return None

    def _ended_claim(self) -> str | None:
        """Find that the claim's task, liking or rule is named, and is said to be over."""
        what = self.claim.rpartition(": ")[2].rstrip(".")
        for clause in self._clauses_on_it:
            past = (w for w in words(clause) if w in IRREGULAR or w.endswith("ed"))
            is_done = _terms(what)[0] in {stem(IRREGULAR.get(word, word)) for word in past}
            if is_done and cues.TASK.search(self.claim) and not cues.NEGATION.search(clause):
                return f"said that “{what}” is done"
            if ending := cues.ENDING.search(clause):
                return f"said “{ending[0]}” of “{what}”"
        lifted = cues.RULE_LIFTED.search(self.sentence)
        if lifted and set(_terms(lifted[1])) & set(_terms(self.claim)):
            return f"said “{lifted[0]}”, where the note has “{what}”"
        return None

    @cached_property
    def _clauses_on_it(self) -> list[str]:
        """The clauses that name the claim's task or liking. A liking is named by its last term."""
        is_liking = cues.LIKING.search(self.claim)
        if not is_liking and not cues.TASK.search(self.claim):
            return []
        own = _terms(self.claim.rpartition(": ")[2])

        def names_it(clause: str) -> bool:
            shared = set(own).intersection(_terms(clause))
            if is_liking:
                return own[-1] in shared and len(shared) / len(own) >= CLAUSE_SHARE
            return (
                len(shared) >= min(TASK_TERMS, len(own)) and len(shared) / len(own) > CLAUSE_SHARE
            )

        return list(filter(names_it, cues.CONTRAST.split(self.sentence))) if own else []


def _is_telling(value: ValueSpan) -> bool:
    """Whether a value is worth comparing. A small number with no unit turns up anywhere."""
    if value.kind == "number":
        return bool(value.unit) or len(value.key) >= TELLING_DIGITS
    return value.kind in (*MEASURES, "address")


def _terms(text: str) -> list[str]:
    """Return the topic terms and weekdays in their order, with each verb in its plain form."""
    found: list[str] = []
    for word in words(text):
        found += topic(IRREGULAR.get(word, word)) or ([stem(word)] if word.endswith("day") else [])
    return found


def _term_before(text: str, value: ValueSpan) -> str:
    return "".join(_terms(text[: value.start][-WORD_REACH:])[-1:])
