"""Find words that contradict a claim, but leave too much open for an edit.

A shared subject is never enough. The words must name the claim's value and end it, or put another
value of its kind beside the same word.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from consolidation.engines.offline.checking import cues
from consolidation.engines.offline.checking.values import MEASURES, Value, topic, values_in
from consolidation.memory.notes import Note
from consolidation.text.words import IRREGULAR, phrase_pattern, stem, words

NEAR = 25
"""Characters between a value and the words that say it has ended."""
_CLAUSE_END = re.compile(r";|\bbut\b|\band now\b")


@dataclass(frozen=True)
class Comparison:
    """A claim of a note, against one sentence of a turn."""

    claim: str
    note: Note
    sentence: str
    turn: str
    by_user: bool

    def contradiction(self) -> str | None:
        """What the sentence did, such as "gave 25 where the note has 52"."""
        is_open = self.sentence.endswith("?") or cues.HEDGE.search(self.sentence)
        if is_open or cues.is_dated(self.claim) or self._is_elsewhere():
            return None
        if self.by_user:
            found = self._transition() or self._other_value()
            return found or self._ended_value() or self._ended_word() or self._ended_claim()
        return self._transition() or self._other_value() or self._retired_name()

    def renews(self) -> bool:
        """Whether the user says that they have this taste, or still have this task."""
        cue = cues.HAS_TASK if cues.TASK.search(self.claim) else cues.HAS_TASTE
        return self.by_user and any(
            cue.search(clause)
            and not cues.ENDING.search(clause)
            and not cues.NEGATION.search(clause)
            for clause in self._clauses_on_it
        )

    @cached_property
    def _shared(self) -> frozenset[str]:
        """The words of the note that the turn has too. A tool's output is many lines apart."""
        own = topic(self.note.searchable[:2000] if self.by_user else self.claim)
        said = topic(self.turn if self.by_user else self.sentence)
        return (own | topic(self.note.title)) & said

    def _is_elsewhere(self) -> bool:
        """What holds in production says nothing of staging, nor one ticket of another."""
        ours, theirs = (
            {v.key[:4] for v in values_in(text) if v.kind == "environment"}
            for text in (self.claim, self.turn)
        )
        tickets, named = ({*cues.TICKET.findall(text)} for text in (self.claim, self.sentence))
        return any(a and b and not a & b for a, b in ((ours, theirs), (tickets, named)))

    def _transition(self) -> str | None:
        """The claim's value stands first in "from 5 to 10" or "5 -> 10", or last in "10, was 5"."""
        said = values_in(self.sentence)
        for first, second in pairwise(value for value in said if value.kind != "name"):
            lead, link = self.sentence[: first.start], self.sentence[first.end : second.start]
            if cues.WAS.search(link):
                first, second = second, first
            elif not cues.leads_from(lead, link):
                continue
            for old in values_in(self.claim):
                is_same = old.key == first.key and first.kind == second.kind and old.kind != "name"
                if not is_same or any(map(second.equals, values_in(self.claim))):
                    continue
                named = [term in self._shared for term in _terms(cues.CHANGED.sub("", lead))[-3:]]
                if 2 * sum(named) > len(named) or len(self._shared) > 3 or len(old.key) > 4:
                    return f"gave {second.text} in place of {old.text}"
        return None

    def _retired_name(self) -> str | None:
        """A tool says that a command, path or name of the claim is no more."""
        for code in re.findall(r"`([^`]+)`", self.claim):
            name = re.split(r"[ /]", code.rstrip("/"))[-1]
            said = phrase_pattern(name).search(self.sentence)
            if said and (ending := cues.RETIRED.match(self.sentence, said.end())):
                return f"said that {name} {ending[1]}"
        return None

    def _other_value(self) -> str | None:
        claim, said = self.claim, values_in(self.sentence)
        is_change = self.by_user and bool(cues.CHANGE.search(self.turn))
        for old in (value for value in values_in(claim) if _is_telling(value)):
            if old.kind == "version" and self.by_user and not is_change:
                continue  # People name other versions all the time.
            if not is_change and claim[: old.start].rstrip(" =").endswith(("<", ">", "≤", "≥")):
                continue  # Another number may be a case of the bound.
            shared = len(self._shared - topic(old.text) - {old.unit})
            for new in (
                v for v in said if (v.kind, v.unit) == (old.kind, old.unit) and old.key not in v.key
            ):
                if any(map(new.equals, values_in(claim))) or not _is_telling(new):
                    continue
                is_marked = cues.marks_as_new(self.sentence, new.start, new.end)
                if any(v.key == old.key and v.unit == old.unit for v in said) and not is_marked:
                    continue
                is_beside = _word_before(claim, old) == _word_before(self.sentence, new) != ""
                if (
                    shared + is_beside + is_change + is_marked >= 3 - (is_change and bool(old.unit))
                    and shared
                ):
                    return f"gave {new.text} where the note has {old.text}"
        return None

    def _ended_value(self) -> str | None:
        sentence = self.sentence
        for old in values_in(self.claim):
            is_name = old.kind == "name"
            if (
                not (_is_telling(old) or is_name)
                or len(old.key) < 2
                or cues.NEGATION.search(self.claim[: old.start])
            ):
                continue
            spelled = rf"(?<![\w.]){re.escape(old.text.removesuffix('s'))}s?(?![\w/]|\.\d)"
            for said in re.finditer(spelled, sentence, re.IGNORECASE):
                before, after = sentence[: said.start()][-2 * NEAR :], sentence[said.end() :]
                ending = cues.ENDED_AFTER.search(after[: 2 * NEAR])
                is_ended = ending and topic(after[: ending.start()]) <= topic(self.claim)
                is_denied = not is_name and cues.ENDED_BEFORE.search(before)
                needed = 2 if old.kind == "day" else not (is_ended and old.kind == "number")
                if (is_ended or is_denied) and len(self._shared - topic(old.text)) >= needed:
                    return f"said that {old.text} no longer holds"
        return None

    def _ended_word(self) -> str | None:
        """The user has left behind something that the claim names: "no more coroutines"."""
        for left in (
            () if cues.NEGATION.search(self.claim) else cues.LEFT_BEHIND.finditer(self.sentence)
        ):
            word = next(filter(None, left.groups()))
            if topic(word) & topic(self.claim) and self._shared - topic(word):
                return f"said “{left[0]}”, where the note has “{word}”"
        return None

    def _ended_claim(self) -> str | None:
        """A task, a taste or a rule is named, and is said to be over."""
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
        """The clauses that name the claim's task or taste."""
        own, is_taste = _terms(self.claim.rpartition(": ")[2]), cues.TASTE.search(self.claim)
        found = []
        for clause in (
            _CLAUSE_END.split(self.sentence) if is_taste or cues.TASK.search(self.claim) else ()
        ):
            shared = set(own).intersection(_terms(clause))
            is_named = (
                own[-1:] and own[-1] in shared if is_taste else len(shared) >= min(2, len(own))
            )
            if shared and is_named and 3 * len(shared) >= len(own) + (not is_taste):
                found.append(clause)
        return found


def _is_telling(value: Value) -> bool:
    """A small number with no unit turns up anywhere."""
    if value.kind == "number":
        return bool(value.unit) or len(value.key) > 3
    return value.kind in (*MEASURES, "address")


def _terms(text: str) -> list[str]:
    """In their order, with each verb in its plain form."""
    return [
        t
        for word in words(text)
        for t in topic(IRREGULAR.get(word, word)) or [stem(word)] * word.endswith("day")
    ]


def _word_before(text: str, value: Value) -> str:
    return "".join(_terms(text[max(value.start - NEAR, 0) : value.start])[-1:])
