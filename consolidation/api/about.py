"""What is known of a file, a person or a service: its facts, its relations and its history."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import UTC, date, datetime, time
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from consolidation.api.passages import masked
from consolidation.errors import UsageError
from consolidation.memory import Memory, load_memory
from consolidation.memory.things import Thing, ThingKind, key_of, things_in, things_in_each
from consolidation.scope import Scope
from consolidation.stages.facts.timeline import Fact, FactStatus, facts
from consolidation.store.database import open_store
from consolidation.text.words import FRAMING, STOP_WORDS, phrase_pattern, stem, words
from consolidation.verify.findings import Triple

MOST_RELATED = 12
LONGEST_SUBJECT = 4
"""Words. A longer subject is no name that anyone would ask for."""


@dataclass(frozen=True)
class Named:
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
    """Those that hold, without what replaced them later. The thing's own come first."""
    relations: list[Triple]
    """Of those facts, with the thing as the subject or in the value. Only a model finds them."""
    related: list[Named]
    """The other things that those facts name, the most named first."""
    history: list[Fact]
    """Those that a correction had ended, the latest first."""
    similar: list[str]
    """Names like this one, if nothing is known of it."""

    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {
            "as_of": self.as_of and self.as_of.isoformat(),
            "facts": [_fact_json(fact) for fact in self.facts],
            "history": [_fact_json(fact) for fact in self.history],
        }

    def sections(self) -> dict[str, list[str]]:
        """The lines under each heading, for a terminal or an agent."""
        sections = {
            f"As of {self.as_of}" if self.as_of else "Now": _lines(self.facts),
            "Relations": list(map(str, self.relations)),
            "Related": [", ".join(thing.name for thing in self.related)] if self.related else [],
            "History": _lines(self.history),
        }
        return {heading: lines for heading, lines in sections.items() if lines}

    @property
    def nothing_known(self) -> str:
        """What to say if there is no section."""
        when = f" as of {self.as_of}" if self.as_of else ""
        similar = f" Similar names: {', '.join(self.similar)}." if self.similar else ""
        return f"Nothing is known of {self.name}{when}.{similar}"


def _lines(shown: Iterable[Fact]) -> list[str]:
    """A claim that several files repeat has one line, with each file and its dates."""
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


def period(fact: Fact) -> str:
    """When a fact held, in days of UTC, with its status where that is news."""
    since, until = (day and f"{day:%Y-%m-%d}" for day in (fact.since, fact.until))
    if fact.status is FactStatus.WRONG:
        return f"never held, corrected {until}"
    if until:
        return f"{since} to {until}" if since else f"until {until}"
    return f"since {since}" + ("" if fact.status is FactStatus.UNVERIFIED else f", {fact.status}")


def about(scope: Scope, name: str, as_of: date | None = None) -> About:
    """What is known of a file, a person or a service, with its relations and its history."""
    name = _within_project(scope, " ".join(name.split()).strip("`"))
    if not words(name):
        raise UsageError("Give the name of a file, a person or a service.")
    memory = load_memory(scope)
    every = read_facts(scope, memory)
    named = things_of(every)
    known = {thing for things in named.values() for thing in things}
    is_in = _matcher(name, known)
    headed = {
        note.id
        for note in memory.notes
        if key_of(name) == key_of(note.headings[-1] if note.headings else note.title)
    }
    then = datetime.combine(as_of, time.max, UTC) if as_of else None
    own = [
        fact
        for fact in every
        if is_in(fact.text) or fact.note in headed or (not then and is_in(fact.replacement or ""))
    ]
    held = [fact for fact in own if (fact.held_at(then) if then else not fact.is_past)]
    held.sort(key=lambda fact: not any(is_in(triple.subject) for triple in fact.triples))
    ended = [fact for fact in own if fact.until and (not then or fact.until <= then)]
    sound = [fact for fact in held if fact.is_past or fact.replacement is None]
    triples = (t for fact in sound for t in fact.triples if is_in(t.subject) or is_in(t.value))
    others = (t for fact in sound for t in named[fact] if t.key != key_of(name))
    return About(
        name=masked(scope, name),
        as_of=as_of,
        facts=[replace(fact, replacement=None) if fact.is_past else fact for fact in held],
        relations=list(dict.fromkeys(triples)),
        related=_counted(others)[:MOST_RELATED],
        history=sorted(ended, key=lambda fact: fact.until or datetime.now(UTC), reverse=True),
        similar=[] if own else _similar(name, known),
    )


def things(scope: Scope) -> list[Named]:
    """Every file, code name, person and service that the notes name, the most named first."""
    named = things_of(read_facts(scope, load_memory(scope)))
    return _counted(thing for fact, own in named.items() if not fact.is_past for thing in own)


def read_facts(scope: Scope, memory: Memory) -> list[Fact]:
    with open_store(scope) as db:
        return facts(db, memory, scope.options.redact)


def things_of(every: Sequence[Fact]) -> dict[Fact, list[Thing]]:
    """What each fact names, with the subjects that a model found in it."""
    named = zip(every, things_in_each([fact.text for fact in every]), strict=True)
    return {fact: list(dict.fromkeys((*own, *_subjects(fact)))) for fact, own in named}


def _subjects(fact: Fact) -> Iterator[Thing]:
    for triple in fact.triples:
        name = triple.subject.replace("`", "").removeprefix("The ").removeprefix("the ")
        if len(name.split()) <= LONGEST_SUBJECT:
            yield Thing(key_of(name), name, ThingKind.SUBJECT)


def _within_project(scope: Scope, name: str) -> str:
    """Notes name a file from the project's root, and agents often by its whole path."""
    roots = [root for root in scope.projects if root in Path(name).parents]
    return Path(name).relative_to(roots[0]).as_posix() if roots else name


def _matcher(name: str, known: Iterable[Thing]) -> Callable[[str], bool]:
    """Whether a text names the thing, as whole words or as whole parts of a path."""
    key = key_of(name) or name
    pattern = phrase_pattern(name.removeprefix("./").removesuffix("()").rstrip("/") or name)
    is_ordinary = key in STOP_WORDS or stem(key) in FRAMING  # "Will" and "Go" need their capital.
    paths = {thing.key for thing in known if thing.kind is ThingKind.FILE}
    short_forms = {  # `fees.py` is `src/fees.py`, unless the notes know of another.
        short
        for short in paths
        if key.endswith(f"/{short}")
        and not any(path != key and path.endswith(f"/{short}") for path in paths)
    }

    def is_in(text: str) -> bool:
        for found in pattern.finditer(text):
            is_glued = "_" in (text[found.start() - 1 : found.start()], text[found.end() :][:1])
            if not is_glued and not (is_ordinary and name.istitle() and found[0].islower()):
                return True
        may_hold = any(short in text.casefold() for short in short_forms)
        return may_hold and any(thing.key in short_forms for thing in things_in(text))

    return is_in


def _counted(named: Iterable[Thing]) -> list[Named]:
    return [Named(thing.name, thing.kind, count) for thing, count in Counter(named).most_common()]


def _similar(name: str, known: Iterable[Thing]) -> list[str]:
    names = {thing.key: thing.name for thing in known}
    return [names[key] for key in get_close_matches(key_of(name), sorted(names), 5, 0.7)]


def _fact_json(fact: Fact) -> dict[str, Any]:
    times = {"since": fact.since, "until": fact.until}
    shown = asdict(fact) | {name: day and day.isoformat() for name, day in times.items()}
    return {name: value for name, value in shown.items() if name != "claim"}
