"""Look up what the notes say about one thing: a file, a person or a service."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import UTC, date, datetime, time
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from consolidation.api.display import masked
from consolidation.errors import UsageError
from consolidation.memory import Memory, load_memory
from consolidation.memory.things import Thing, ThingKind, key_of, things_in, things_in_each
from consolidation.scope import Scope
from consolidation.stages.wiki.facts import Fact, FactStatus, facts
from consolidation.store.database import open_store
from consolidation.text.phrases import phrase_pattern
from consolidation.text.sentences import one_line
from consolidation.text.tokens import GENERIC_TERMS, stem, words
from consolidation.text.wordlists import STOP_WORDS
from consolidation.verify.findings import Triple

_MOST_RELATED = 12
_MOST_WORDS_IN_NAME = 4


@dataclass(frozen=True)
class ThingCount:
    """A thing, and how many facts name it."""

    name: str
    kind: ThingKind
    facts: int


@dataclass(frozen=True)
class About:
    """What is known of one thing, now or at the end of the day `as_of`."""

    name: str
    as_of: date | None
    facts: list[Fact]
    """The facts that hold. Those with the thing as their subject come first."""
    relations: list[Triple]
    """The triples of those facts that name the thing. Only a model engine finds triples."""
    related: list[ThingCount]
    """The other things that those facts name, the most named first."""
    history: list[Fact]
    """The facts that a correction has ended, the latest first."""
    similar: list[str]
    """Names like this one, if nothing is known of it."""

    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {
            "as_of": self.as_of and self.as_of.isoformat(),
            "facts": [_fact_json(fact) for fact in self.facts],
            "history": [_fact_json(fact) for fact in self.history],
        }

    def sections(self) -> dict[str, list[str]]:
        """Return the lines under each heading, for a terminal or an agent."""
        sections = {
            f"As of {self.as_of}" if self.as_of else "Now": _fact_lines(self.facts),
            "Relations": list(map(str, self.relations)),
            "Related": [", ".join(thing.name for thing in self.related)] if self.related else [],
            "History": _fact_lines(self.history),
        }
        return {heading: lines for heading, lines in sections.items() if lines}

    @property
    def nothing_known(self) -> str:
        """The message to show if there is no section."""
        when = f" as of {self.as_of}" if self.as_of else ""
        similar = f" Similar names: {', '.join(self.similar)}." if self.similar else ""
        return f"Nothing is known of {self.name}{when}.{similar}"


def about(scope: Scope, name: str, as_of: date | None = None) -> About:
    """Return what is known of a file, a person or a service, with its relations and history."""
    name = _relative_to_project(scope, one_line(name).strip("`"))
    if not words(name):
        raise UsageError("Give the name of a file, a person or a service.")
    memory = load_memory(scope)
    every = read_facts(scope, memory)
    named = things_by_fact(every)
    known = {thing for things in named.values() for thing in things}
    is_in = _matcher(name, known)
    titled = {
        note.id
        for note in memory.notes
        if key_of(name) == key_of(note.headings[-1] if note.headings else note.title)
    }
    then = datetime.combine(as_of, time.max, UTC) if as_of else None
    own = [
        fact
        for fact in every
        if is_in(fact.text) or fact.note in titled or (not then and is_in(fact.replacement or ""))
    ]
    held = [fact for fact in own if (fact.held_at(then) if then else not fact.is_past)]
    held.sort(key=lambda fact: not any(is_in(triple.subject) for triple in fact.triples))
    ended = [fact for fact in own if fact.until and (not then or fact.until <= then)]
    undisputed = [fact for fact in held if fact.is_past or fact.replacement is None]
    triples = (t for f in undisputed for t in f.triples if is_in(t.subject) or is_in(t.value))
    others = (thing for f in undisputed for thing in named[f] if thing.key != key_of(name))
    names = {} if own else {thing.key: thing.name for thing in known}
    return About(
        name=masked(scope, name),
        as_of=as_of,
        facts=[replace(fact, replacement=None) if fact.is_past else fact for fact in held],
        relations=list(dict.fromkeys(triples)),
        related=_count(others)[:_MOST_RELATED],
        history=sorted(ended, key=lambda fact: fact.until or datetime.now(UTC), reverse=True),
        similar=[names[key] for key in get_close_matches(key_of(name), sorted(names), 5, 0.7)],
    )


def things(scope: Scope) -> list[ThingCount]:
    """Return every thing that the notes name, the most named first."""
    named = things_by_fact(read_facts(scope, load_memory(scope)))
    return _count(thing for fact, own in named.items() if not fact.is_past for thing in own)


def read_facts(scope: Scope, memory: Memory) -> list[Fact]:
    with open_store(scope) as db:
        return facts(db, memory, scope.options.redact)


def things_by_fact(every: Sequence[Fact]) -> dict[Fact, list[Thing]]:
    """Return the things that each fact names, including the subjects of its triples."""
    named = zip(every, things_in_each([fact.text for fact in every]), strict=True)
    return {fact: list(dict.fromkeys((*own, *_subjects(fact)))) for fact, own in named}


def period(fact: Fact) -> str:
    """Say when a fact held, in days of UTC."""
    since, until = (day and f"{day:%Y-%m-%d}" for day in (fact.since, fact.until))
    if fact.status is FactStatus.WRONG:
        return f"never held, corrected {until}"
    if until:
        return f"{since} to {until}" if since else f"until {until}"
    return f"since {since}" + ("" if fact.status is FactStatus.UNVERIFIED else f", {fact.status}")


def _subjects(fact: Fact) -> Iterator[Thing]:
    for triple in fact.triples:
        name = triple.subject.replace("`", "").removeprefix("The ").removeprefix("the ")
        if len(name.split()) <= _MOST_WORDS_IN_NAME:
            yield Thing(key_of(name), name, ThingKind.SUBJECT)


def _relative_to_project(scope: Scope, name: str) -> str:
    """Shorten an absolute path, since notes name a file from the project's root."""
    roots = [root for root in scope.projects if root in Path(name).parents]
    return Path(name).relative_to(roots[0]).as_posix() if roots else name


def _matcher(name: str, known: Iterable[Thing]) -> Callable[[str], bool]:
    """Return a test of whether a text has the name, as whole words or whole parts of a path."""
    key = key_of(name) or name
    pattern = phrase_pattern(name.removeprefix("./").removesuffix("()").rstrip("/") or name)
    needs_capital = name.istitle() and (key in STOP_WORDS or stem(key) in GENERIC_TERMS)  # "Will"
    paths = {thing.key for thing in known if thing.kind is ThingKind.FILE}
    short_forms = {  # `fees.py` means `src/fees.py`, unless the notes know of another.
        short
        for short in paths
        if key.endswith(f"/{short}")
        and not any(path != key and path.endswith(f"/{short}") for path in paths)
    }

    def is_in(text: str) -> bool:
        for found in pattern.finditer(text):
            neighbours = text[found.start() - 1 : found.start()], text[found.end() :][:1]
            if "_" not in neighbours and not (needs_capital and found[0].islower()):
                return True
        may_hold = any(short in text.casefold() for short in short_forms)
        return may_hold and any(thing.key in short_forms for thing in things_in(text))

    return is_in


def _count(named: Iterable[Thing]) -> list[ThingCount]:
    return [ThingCount(thing.name, thing.kind, n) for thing, n in Counter(named).most_common()]


def _fact_lines(shown: Iterable[Fact]) -> list[str]:
    """Return a line for each claim, with every file that holds it and the dates there."""
    places = defaultdict(list)
    for fact in shown:
        places[fact.text, _correction(fact)].append(f"{fact.path}, {period(fact)}")
    return [
        f"{text} ({'; '.join(dict.fromkeys(own))}) {correction}".rstrip()
        for (text, correction), own in places.items()
    ]


def _correction(fact: Fact) -> str:
    if fact.replacement is None:
        return ""
    if fact.is_past:
        return f"Then: {fact.replacement}" if fact.replacement else "Withdrawn."
    now = f"now “{fact.replacement}”" if fact.replacement else "that no longer holds"
    return f"Pending correction: {now}"


def _fact_json(fact: Fact) -> dict[str, Any]:
    fields = asdict(fact).items()
    return {k: v.isoformat() if isinstance(v, date) else v for k, v in fields if k != "claim"}
