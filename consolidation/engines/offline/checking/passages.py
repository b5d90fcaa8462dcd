"""Cut a session into passages: a few statements by the user or a tool, with what surrounds them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from consolidation.engines.offline.checking import cues
from consolidation.engines.offline.checking.stems import stems, topical
from consolidation.engines.offline.checking.values import Value, values
from consolidation.engines.protocol import Quote
from consolidation.language import sentences
from consolidation.transcripts.events import Event, EventKind, Source

STATEMENTS = 6
"""A long turn is read this many sentences at a time."""
LONGEST_TURN = 8000
LONGEST_OUTPUT = 1200
"""A longer output is a listing or a file. It is searched for moves and diffs, but not read."""
LONGEST_STATEMENT = 400
LONGEST_REPLY = 280
CONTEXT = 400
MAIN_BRANCHES = ("", "HEAD", "main", "master", "trunk", "develop", "dev", "default")

_PASTED = re.compile(r"```.*?(?:```|\Z)|^[ \t]*>.*?$", re.DOTALL | re.MULTILINE)
_JOINT = re.compile(r"[,;]\s+(?:(?:and|so|but)\s+)?|\s[-–—]+\s|—")
_ASIDE = re.compile(r"\([^()]*\)")
_LINE_NUMBER = re.compile(r"^\d+(?:\t|→|:(?!\d\d))|(?<=[a-z]):\d+(?::|$)")
_REASON = re.compile(r"(?<=\w)\W+(?:so|because|cause|since|in case|otherwise|which)\s.*", re.I)
_REVERTING = re.compile(
    r"\bgit (?:revert|restore|reset --hard|stash$|checkout (?:-- |\S*\.))"
    r"|(?:^| )(?:undo|rollback)\b"
)
_BRANCH = re.compile(r"Switched to (?:a new )?branch '(\S+)'|On branch (\S+)|\[(\S+) [0-9a-f]{7}")


@dataclass
class Statement:
    """A sentence of the user's, or a line of a tool's output."""

    event: Event
    source_text: str

    @cached_property
    def text(self) -> str:
        plain = re.sub(r"\((\d+)\)", r"\1", self.source_text.replace("’", "'"))
        if self.event.source is Source.TOOL:
            plain = _LINE_NUMBER.sub(" ", plain)
        return " ".join(plain.split())

    @cached_property
    def stems(self) -> frozenset[str]:
        return stems(self.text)

    @cached_property
    def values(self) -> list[Value]:
        return values(self.text)

    @cached_property
    def asserts(self) -> bool:
        """Whether it says how things are, which a question or a supposition does not."""
        main = _REASON.sub("", self.text)
        if cues.FORMERLY.search(main):  # "I used to think it would be" supposes nothing now.
            main = main.replace("would", "")
        return not cues.QUESTION.search(self.text) and not cues.SUPPOSING.search(main)

    def settles(self, new: str) -> bool:
        """Whether it gives a new value, or an ending, as the speaker's own and lasting fact."""
        at = self.text.casefold().find(new.casefold()) if new else -1
        text = self.text[: self.clause(at)[1]] if at >= 0 else self.text
        if cues.LASTING.search(text) and not cues.UNSETTLED.search(text.replace("will", "")):
            return True
        changed = cues.CHANGE.search(cues.INSTEAD.sub("", text)) or not new
        return not cues.UNSETTLED.search(text) and bool(changed or not cues.OCCASION.search(text))

    @cached_property
    def swaps(self) -> list[re.Match[str]]:
        return [found for pattern in cues.SWAPS if (found := pattern.search(self.text))]

    @cached_property
    def goes_back(self) -> bool:
        return bool(cues.GOING_BACK.search(self.text))

    @cached_property
    def tells_of_change(self) -> bool:
        """Whether it has any word of a change or an ending."""
        if self.event.source is Source.TOOL and cues.SAVED.search(self.text):
            return False
        return any(cue.search(self.text) for cue in (cues.CHANGE, cues.ABOLISHED, cues.CEASED))

    @cached_property
    def may_change(self) -> bool:
        """A permission is a change too, if there was a ban."""
        return self.tells_of_change or bool(cues.ALLOWED.search(self.text))

    @property
    def quote(self) -> Quote:
        return Quote(self.event.id, self.source_text)

    def is_aside(self, position: int) -> bool:
        """Whether a position is in brackets."""
        return self.text.rfind("(", 0, position) > self.text.rfind(")", 0, position)

    def clause(self, position: int) -> tuple[int, int]:
        return clause_at(self.text, position)


@dataclass
class Passage:
    session: Sequence[Event] = field(repr=False)
    index: int
    text: str
    branch: str
    spans: Sequence[tuple[int, int]] = ()
    """Where a user's sentences stand in `text`."""

    @property
    def event(self) -> Event:
        return self.session[self.index]

    @property
    def by_user(self) -> bool:
        return self.event.source is Source.USER

    @property
    def on_side_branch(self) -> bool:
        return not self.by_user and self.branch not in MAIN_BRANCHES

    @cached_property
    def statements(self) -> list[Statement]:
        if self.by_user:
            pieces = [part for start, end in self.spans for part in _by_mood(self.text[start:end])]
        else:
            lines = self.text.splitlines()
            pieces = [line[start:end] for line in lines for start, end in sentences(line)]
        return [
            Statement(self.event, piece.strip())
            for piece in pieces
            if 0 < len(piece.strip()) <= LONGEST_STATEMENT
        ]

    @cached_property
    def stems(self) -> frozenset[str]:
        """With those of the call that a tool answers."""
        return stems(f"{self.event.call[:CONTEXT]}\n{self.text}")

    @cached_property
    def frame(self) -> frozenset[str]:
        """The stems that hold for all of its statements: the lines of a list are unrelated."""
        if self.by_user:
            return self.stems
        first_line = self.text.partition("\n")[0]
        return stems(f"{self.event.call[:CONTEXT]}\n{first_line}")

    @cached_property
    def _earlier(self) -> Sequence[Event]:
        """What the user replies to, or what the user had asked of the tool."""
        earlier = self.session[max(self.index - (3 if self.by_user else 6), 0) : self.index]
        turns = [number for number, event in enumerate(earlier) if event.source is Source.USER]
        if self.by_user:
            return earlier[max(turns, default=-1) + 1 :]
        return [earlier[number] for number in turns[-1:]]

    @cached_property
    def before(self) -> str:
        """Without a listing, which mentions many things that the user is not replying to."""
        return _joined([e for e in self._earlier if e.kind is not EventKind.RESULT or e.error])

    @cached_property
    def dialogue(self) -> frozenset[str]:
        """The stems of the message or the failure that it answers."""
        return stems(_joined([e for e in self._earlier if e.kind is EventKind.MESSAGE or e.error]))

    @cached_property
    def after(self) -> str:
        """What the agent did about the user's words."""
        later = self.session[self.index + 1 : self.index + 3] if self.by_user else ()
        turns = [number for number, event in enumerate(later) if event.source is Source.USER]
        return _joined(later[: min(turns, default=len(later))])

    @cached_property
    def next_call(self) -> str:
        """The first thing that the agent ran on the user's words."""
        later = self.following(2) if self.by_user else ()
        return next((e.text[:CONTEXT] for e in later if e.kind is EventKind.CALL), "")

    @cached_property
    def context(self) -> frozenset[str]:
        return stems(f"{_joined(self._earlier)}\n{self.after}")

    def is_passing(self, statement: Statement) -> bool:
        """Whether the words hold for one occasion only, or were said as an idle thought."""
        if cues.MUSING.search(self.text if self.by_user else f"{statement.text}\n{self.before}"):
            return True
        if cues.LASTING.search(statement.text):
            return False
        if self.by_user:
            near = [s.text for s in self.statements if s is statement or _leans_on(s, statement)]
        else:
            near = [statement.text, self.before]
        return bool(cues.ONE_OFF.search("\n".join(near)) or cues.FOR_A_WHILE.search(statement.text))

    def is_hedged(self, statement: Statement) -> bool:
        """Whether the turn limits something to one occasion, which may be this statement."""
        return bool(cues.ONE_OFF.search(self.text)) and not cues.LASTING.search(statement.text)

    @cached_property
    def is_plain(self) -> bool:
        """Whether it is short enough to be the speaker's own words, and not a pasted document."""
        return len(self.event.text) <= LONGEST_OUTPUT

    @property
    def is_reply(self) -> bool:
        """Whether it is so short that its context says what it is about."""
        return len(self.event.text) <= LONGEST_REPLY

    @cached_property
    def is_trial(self) -> bool:
        """Whether the user had asked for this tool's work only for the moment."""
        return any(c.search(self.before) for c in (cues.ONE_OFF, cues.FOR_A_WHILE, cues.SUPPOSING))

    @cached_property
    def undoing(self) -> tuple[Quote, ...]:
        """The words with which the user or a command takes something back, if any do."""
        if self.by_user:
            goes_back = any(statement.goes_back for statement in self.statements)
            return (Quote(self.event.id, self.text),) if goes_back else ()
        call = self.event.text if self.event.kind is EventKind.CALL else self.event.call
        return self.outcome() if _REVERTING.search(call) and not self.event.error else ()

    @cached_property
    def call(self) -> Event | None:
        """The call that a tool answers."""
        if self.event.kind is EventKind.CALL:
            return self.event
        earlier = reversed(self.session[max(self.index - 20, 0) : self.index])
        calls = (event for event in earlier if event.kind is EventKind.CALL)
        return next((call for call in calls if call.text.startswith(self.event.call)), None)

    def outcome(self) -> tuple[Quote, ...]:
        return self.first_line(self.event)

    @staticmethod
    def first_line(event: Event) -> tuple[Quote, ...]:
        lines = (line.strip() for line in event.text[:2000].splitlines())
        return tuple(Quote(event.id, line) for line in lines if re.search(r"[A-Za-z]{2}", line))[:1]

    def following(self, count: int) -> Sequence[Event]:
        return self.session[self.index + 1 : self.index + 1 + count]


def passages(session: Sequence[Event]) -> Iterator[Passage]:
    session = [event for event in session if not event.rewound]
    seen_on = ""
    for index, event in enumerate(session):
        if event.source is Source.USER:
            text = _PASTED.sub("\n", event.text[:LONGEST_TURN])
            lines = re.finditer(r"(?:.|\n(?![\n\W\d]))+", text)
            spans = [(m.start() + a, m.start() + b) for m in lines for a, b in sentences(m[0])]
            for first in range(0, len(spans), STATEMENTS):
                some = spans[first : first + STATEMENTS]
                low, high = some[0][0], some[-1][1]
                inside = [(start - low, end - low) for start, end in some]
                yield Passage(session, index, text[low:high], event.branch or seen_on, inside)
        elif event.source is Source.TOOL and event.kind is EventKind.RESULT:
            if "git" in event.call and (named := _BRANCH.match(event.text)):
                seen_on = named[named.lastindex or 0]
            text = event.text if len(event.text) <= LONGEST_OUTPUT else ""
            branch = seen_on if event.branch in MAIN_BRANCHES else event.branch
            yield Passage(session, index, text, branch)
        elif event.kind is EventKind.CALL and _is_silent(session, index):
            yield Passage(
                session, index, "", seen_on if event.branch in MAIN_BRANCHES else event.branch
            )


def _leans_on(one: Statement, other: Statement) -> bool:
    """Whether a sentence has no subject of its own, as "just this once" has not."""
    own = topical(cues.ONE_OFF.sub("", one.text))
    return len(own) < 2 or not own.isdisjoint(other.stems)


def _is_silent(session: Sequence[Event], index: int) -> bool:
    """Whether a move or an undoing printed nothing, as when it works. No result is stored then."""
    call = session[index]
    if "mv " not in call.text and not _REVERTING.search(call.text):
        return False
    results = (event for event in session[index + 1 : index + 20] if event.call)
    return call.source is Source.ASSISTANT and not any(
        call.text.startswith(r.call) for r in results
    )


def _by_mood(sentence: str) -> Iterator[str]:
    """Part a statement from a question or a guess beside it. A mood ends at a dash or semicolon."""
    start = 0
    for found in _JOINT.finditer(_ASIDE.sub(lambda aside: "_" * len(aside[0]), sentence)):
        head, tail = sentence[start : found.start()], sentence[found.end() :]
        if len(head.split()) < 4 or len(tail.split()) < 3 or cues.CONDITION.search(sentence):
            continue
        if found[0][0] == ";" or (
            _is_open(_JOINT.split(tail)[0]) != _is_open(head)
            and not (_is_open(head) and found[0][0] == ",")
        ):
            yield head
            start = found.end()
    yield sentence[start:]


def _is_open(text: str) -> bool:
    return bool(cues.QUESTION.search(text) or cues.SUPPOSING.search(text))


def clause_at(text: str, position: int) -> tuple[int, int]:
    """The span of the clause that holds a position."""
    breaks = list(cues.CLAUSE_BREAK.finditer(text))
    start = max((found.end() for found in breaks if found.end() <= position), default=0)
    return start, min((f.start() for f in breaks if f.start() > position), default=len(text))


def _joined(events: Sequence[Event]) -> str:
    spoken = (e for e in events if e.source not in (Source.INJECTED, Source.EXTERNAL))
    return "\n".join(event.text[:CONTEXT] for event in spoken)
