"""What can be told about one value of a claim, held against one statement."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

from consolidation.engines.offline.checking import cues
from consolidation.engines.offline.checking.links import Link
from consolidation.engines.offline.checking.passages import Statement, clause_at
from consolidation.engines.offline.checking.signals.roles import Role, role
from consolidation.engines.offline.checking.stems import absent, stems, topical
from consolidation.engines.offline.checking.values import Kind, Value, fit, mentions, values

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
RESTATED = 0.6
"""The share of a claim's other words that makes a statement the same sentence over again."""
MANY_VALUED = (Kind.NAME, Kind.CODE, Kind.PATH, Kind.ADDRESS, Kind.CHOICE)
"""A subject can have several of these at once, so a second one proves little by itself."""


@dataclass
class Slot:
    link: Link
    old: Value

    @cached_property
    def lead_in(self) -> str:
        """The words of the claim's clause before the value."""
        text = self.link.belief.text
        return text[clause_at(text, self.old.start)[0] : self.old.start]

    def _role(self, said: Statement, value: Value) -> Role:
        denial = cues.NEGATION.search(self.lead_in)
        is_same = denial and self.lead_in[denial.start() :].lower() in said.text.lower()
        return role(said, value, denial[0] if denial and is_same else "")

    @cached_property
    def in_use(self) -> Value | None:
        """Where the statement has the value, if not as a former one."""
        said = self.link.statement
        named = mentions(self.old, said.text, said.values)
        mention = next((value for value in named if self._role(said, value) is not Role.OLD), None)
        return None if not mention or self._is_displaced(mention) else mention

    @cached_property
    def could_be_replaced(self) -> bool:
        """Whether the best rival may be a value for this note, and in place of this one."""
        link, passage = self.link, self.link.passage
        if self.lead < 0.9 or (link.lead < 0.6 and not self.is_restated) or self.is_outdone():
            return False
        if self.is_disowned:
            return self.beyond_value >= 0.5 or self.is_echoed
        if self.is_subject or self.is_added or not (self.is_echoed or self.shares_a_subject):
            return False
        is_single = self.old.kind not in MANY_VALUED
        if not is_single and cues.ADDING.search(passage.text):
            return False
        is_marked = self.has_cue or self.is_echoed or bool(self.named_in)
        if not (self.is_tight and (is_single or self.is_restated)):
            is_worded = is_single and self.is_restated
            if not (is_worded or (is_marked and link.is_direct)):
                return False
        if passage.by_user:
            return self.is_tight or self.is_restated or self.is_echoed or self.is_labelled
        call = passage.event.call
        if self.rivals[0].text in call:
            return False  # The tool only repeats what it was asked about.
        if self.places(call):
            return any(line.tells_of_change for line in passage.statements)
        return self.is_tight or (self.is_labelled and is_single and not passage.event.error)

    def _is_displaced(self, mention: Value) -> bool:
        """In "it is 6543 now, 5432 clashed", the old value is named but no longer in use."""
        said = self.link.statement
        if not self.rivals or self._role(said, mention) is Role.KEPT:
            return False
        new = self.rivals[0]
        if said.is_aside(mention.start) and self.is_tight and self.is_restated:
            return True
        if (
            self._role(said, new) is not Role.NEW
            or self.is_subject
            or not cues.CHANGE.search(said.text)
        ):
            return False
        ours, theirs = (self._shared_in(said.clause(value.start)) for value in (mention, new))
        return theirs >= ours if self._role(said, mention) is Role.PLAIN else theirs > ours

    def _shared_in(self, span: tuple[int, int]) -> float:
        clause = stems(self.link.statement.text[slice(*span)]) - stems(self.old.text)
        belief, total = self.link.belief, self.link.topics.total
        return (total(clause & belief.topic.stems) + total(clause & belief.stems)) / 2

    @cached_property
    def is_subject(self) -> bool:
        """Whether the value says what the note is about, as the name in its title does."""
        own = topical(self.old.text)
        shared = own & self.link.belief.topic.title
        if self.old.kind is Kind.NAME:
            return bool(shared)
        return self.old.kind in (Kind.CODE, Kind.CHOICE) and bool(own) and shared == own

    @cached_property
    def rivals(self) -> list[Value]:
        """The values that could take its place. Only the best are listed."""
        said, topic = self.link.statement, self.link.belief.topic
        ranked: dict[tuple[int, bool, bool, bool], dict[str, Value]] = {}
        for value in said.values:
            if not (fitness := fit(self.old, value)) or self._is_known(value):
                continue
            if any(fit(other, value) > fitness for other in topic.values):
                continue
            if (place := self._role(said, value)) is not Role.OLD and not said.is_aside(
                value.start
            ):
                is_fresh = not any(map(value.equals, self._spellings))
                rank = (
                    fitness,
                    is_fresh,
                    place is Role.NEW,
                    self._shared_in(said.clause(value.start)) > 0.3,
                )
                ranked.setdefault(rank, {}).setdefault(value.key, value)
        return list(ranked[max(ranked)].values()) if ranked else []

    def _is_known(self, value: Value) -> bool:
        topic = self.link.belief.topic
        if value.kind in (Kind.NAME, Kind.CODE) and mentions(value, topic.note.searchable, []):
            return True
        return any(value.equals(own) and fit(own, value) for own in topic.values)

    @cached_property
    def _spellings(self) -> list[Value]:
        """The value, and what it was last changed to."""
        latest = values(f"is {self.link.belief.latest.get(self.old, '')}")[:1]
        said = [value for value in self.link.statement.values if fit(self.old, value) == 2]
        is_repeated = len(said) == 1 and self._role(self.link.statement, said[0]) is not Role.OLD
        return [self.old, *(v for v in latest if not (is_repeated and v.equals(said[0])))]

    def places(self, text: str, found: list[Value] | None = None) -> list[Value]:
        found = values(text) if found is None else found
        return [place for old in self._spellings for place in mentions(old, text, found)]

    @cached_property
    def named_in(self) -> list[Statement]:
        """The statements of the passage that name the value that is being replaced."""
        statements = self.link.passage.statements
        return [s for s in statements if self.places(s.text, s.values) and not self.is_subject]

    @cached_property
    def is_disowned(self) -> bool:
        """Whether the passage calls the value old."""
        places = ((said, v) for said in self.named_in for v in self.places(said.text, said.values))
        return any(self._role(said, value) is Role.OLD for said, value in places)

    @cached_property
    def is_echoed(self) -> bool:
        """Whether the user is replying to a use of the value."""
        passage = self.link.passage
        return passage.by_user and not self.is_subject and bool(self.places(passage.before))

    @cached_property
    def is_adopted(self) -> bool:
        """Whether the agent's next step uses the user's new value."""
        return bool(mentions(self.rivals[0], call := self.link.passage.next_call, values(call)))

    @property
    def is_swapped(self) -> bool:
        """Whether that step has the old value too, as an edit has."""
        return self.is_adopted and bool(self.places(self.link.passage.next_call))

    @cached_property
    def beyond_value(self) -> float:
        """The link's strength without the value itself."""
        return self.link.strength_without(stems(self.old.text))

    @cached_property
    def _rest(self) -> frozenset[str]:
        """The other words of the value's clause, or of the claim if that clause has too few."""
        text, own = self.link.belief.text, stems(self.old.text)
        clause = text[slice(*clause_at(text, self.old.start))]
        return stems(clause if len(topical(clause) - own) > 2 else text) - own

    @property
    def names_subject(self) -> bool:
        """Whether it is said with a proper name from the note, or two words of its title."""
        link, topic = self.link, self.link.belief.topic
        said = link.statement.stems | link.passage.frame
        proper = " ".join(re.findall(r"\b[A-Z][a-z]+(?='s| [A-Z])", topic.note.text))
        named = topical(proper) & said - stems(self.old.text)
        return bool(named) or len(topic.title & link.statement.stems) >= 2

    @cached_property
    def is_restated(self) -> bool:
        topics = self.link.topics
        shared = topics.total(self._rest & self.link.statement.stems)
        whole = topical(self.link.belief.text) - stems(self.old.text) <= self.link.statement.stems
        return shared >= max(0.9 if whole else 1.5, RESTATED * topics.total(self._rest))

    @cached_property
    def has_cue(self) -> bool:
        passage, text = self.link.passage, self.link.statement.text
        if passage.by_user and self.is_echoed and cues.OBJECTION.match(passage.text):
            return True
        return bool(self.is_disowned or cues.CHANGE.search(text))

    @cached_property
    def lead(self) -> float:
        """Over the notes that have a value which the new one could replace as well."""
        new, best = self.rivals[0], fit(self.old, self.rivals[0])
        return self.link.lead_over(lambda topic: any(fit(v, new) >= best for v in topic.values))

    @cached_property
    def answers_failure(self) -> bool:
        """Whether the value has just failed, and the user's reply is about the same thing."""
        link = self.link
        return self.is_echoed and link.follows_failure and self.beyond_value >= 0.7

    @cached_property
    def is_tight(self) -> bool:
        return fit(self.old, self.rivals[0]) == 2

    @property
    def is_added(self) -> bool:
        """ "It also listens on 6543" adds a value. "Also, it listens on 6543" does not."""
        said = self.link.statement
        start, end = said.clause(self.rivals[0].start)
        return bool(cues.ADDING.search(said.text[start:end].strip().partition(" ")[2]))

    @property
    def shares_a_subject(self) -> bool:
        """Two paths can share many words, which says nothing of what they are paths of."""
        if self.old.kind not in (Kind.PATH, Kind.ADDRESS):
            return True
        return self.link.strength_without(stems(f"{self.old.text} {self.rivals[0].text}")) >= 1.2

    def is_outdone(self) -> bool:
        """Whether another statement of the passage is the one that gives the new value."""
        passage, said = self.link.passage, self.link.statement
        if said in self.named_in:
            return False
        if self.named_in and not passage.by_user:
            return True
        best = fit(self.old, self.rivals[0])
        others = (
            value
            for s in self.named_in
            for value in s.values
            if not any(map(value.equals, self._spellings))
        )
        return any(fit(self.old, value) >= best for value in others)

    @property
    def is_labelled(self) -> bool:
        """Whether the new value's clause shares a word with the claim, other than the unit."""
        said, new = self.link.statement, self.rivals[0]
        return bool(topical(said.text[slice(*said.clause(new.start))]) - {new.unit} & self._rest)

    def has_twin(self) -> bool:
        """Whether another value of the note could as well be the one that is meant."""
        link, new = self.link, self.rivals[0]
        if sum(map(self.old.equals, link.belief.values)) > 1:
            return True
        if self.is_disowned:
            return False
        return any(
            fit(twin, new) >= fit(self.old, new)
            and not twin.equals(self.old)
            and not any(map(twin.equals, link.statement.values))
            and (not self.is_echoed or Slot(link, twin).is_echoed)
            for belief in link.belief.topic.beliefs
            if replace(link, belief=belief).strength > link.strength - 0.5
            for twin in belief.current
        )

    @cached_property
    def foreign(self) -> set[str]:
        """The words around the new value, and the owners named before it, that the note lacks."""
        said, new = self.link.statement, self.rivals[0]
        owners = " ".join(re.findall(r"(\w+)'s\b", said.text[: new.start]))
        clause = cues.CHANGE.sub("", said.text[slice(*said.clause(new.start))])
        valued = {stem for value in said.values for stem in (*stems(value.text), value.unit)}
        theirs = topical(f"{owners} {clause}") - valued - stems(cues.ATTRIBUTES)
        return absent(theirs, self.link.belief.topic.stems)

    @property
    def is_elsewhere(self) -> bool:
        """Whether the new value comes with a subject, and with no word of the note's."""
        words = topical(self.link.statement.text) - {self.rivals[0].unit}
        return bool(self.foreign) and absent(words, self.link.belief.topic.stems) == words

    def has_own_subject(self, *, lenient: bool) -> bool:
        """Whether each side introduces its value with words that the other lacks."""
        link, belief = self.link, self.link.belief
        ours = topical(self.lead_in) | belief.topic.title
        proper = (v for v in belief.topic.values if v.kind is Kind.NAME and not v.text.isupper())
        names = {stem for name in proper for stem in stems(name.text)}
        missing = absent(ours, link.heard)
        if names & ours and names & ours <= missing:
            return True
        if not (self.has_cue or link.is_source):
            return bool(self.foreign)
        return bool(self.foreign) and len(missing) > (len(ours) / 2 if lenient else 0)

    def spelling(self, new: Value) -> str:
        """The new value, written as the note writes the old one."""
        old = self.old
        if old.kind is Kind.NUMBER and old.unit == "time" and old.text.endswith("ce"):
            return f"{new.text} times"
        if old.kind is Kind.NUMBER and old.text[0] in "$€£" and new.text[0].isdigit():
            return old.text[0] + new.text
        if old.kind is Kind.NUMBER and old.unit == new.unit and "1" in (old.key, new.key):
            noun = re.match(r" [a-z]+", self.link.statement.text[new.end :])
            if (
                noun
                and stems(noun[0]) == {old.unit}
                and self.link.belief.text[old.end :][:1] == " "
            ):
                return new.text + noun[0]  # Singular and plural change with it.
        if old.kind is Kind.CHOICE:
            word = new.text.lower()
            if old.unit == "weekday" and old.text.endswith(("day", "days")):
                word = next(day for day in WEEKDAYS if day.startswith(new.key))
                word += "s" * old.text.endswith("days")
            return word.capitalize() if old.text[0].isupper() else word
        return new.text if old.text.startswith("v") else re.sub(r"^v(?=\d)", "", new.text)
