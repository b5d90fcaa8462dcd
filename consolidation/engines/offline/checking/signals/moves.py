"""A path was renamed or moved: a tool did it or showed it, or the user said so."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from consolidation.engines.offline.checking import cues
from consolidation.engines.offline.checking.beliefs import Belief, Topics
from consolidation.engines.offline.checking.passages import Passage, Statement
from consolidation.engines.offline.checking.signals.roles import Role, role
from consolidation.engines.offline.checking.signs import Says, Sign, level
from consolidation.engines.offline.checking.stems import absent, topical
from consolidation.engines.offline.checking.values import Kind, Value
from consolidation.engines.protocol import Quote
from consolidation.transcripts.events import EventKind, Source

MOST_MOVES = 2000
REACH = 12
_PATH = r"""["']?([\w.~/@+-]+)["']?"""
_COMMAND = re.compile(rf"(?:^|[;&\n] *)((?:git )?mv(?: -\w+)* {_PATH} {_PATH}) *(?=$|[;&\n])")
_SHOWN = re.compile(
    rf"^[ \t]*(?:R[ M] |renamed:? +){_PATH} -> {_PATH}$|^R\d+\t{_PATH}\t{_PATH}$"
    rf"|^rename from {_PATH}\nrename to {_PATH}$|^ ?(?:rename )?{_PATH} => {_PATH} +[(|].*$",
    re.MULTILINE,
)
_BRACED = re.compile(r"^ ?(?:rename )?([\w./-]*)\{([\w./-]*) => ([\w./-]*)\}([\w./-]*) .*$", re.M)
_SET_ASIDE = re.compile(r"^/tmp/|[._-](?:bak|backup|old|orig|tmp|disabled)$|~$")
_HISTORY = re.compile(r"\bgit (?:stash|reflog|log .*--all|(?:diff|log) .*\w\.\.)|\bgh pr diff")


@dataclass(frozen=True)
class Move:
    old: str
    new: str
    quotes: tuple[Quote, ...]
    thing: frozenset[str] = frozenset()
    """What the user said has moved, which may be only something inside the file."""


def read(passage: Passage, topics: Topics, projects: Sequence[Path]) -> Iterator[Sign]:
    for move in _told(passage) if passage.by_user else _seen(passage):
        name = PurePosixPath(move.old)
        for topic in topics.holding(name.stem) or topics.holding(name.name):
            for belief in topic.beliefs:
                if belief.dated and not belief.is_history:
                    yield from _signs(belief, move, passage, projects)


def _signs(
    belief: Belief, move: Move, passage: Passage, projects: Sequence[Path]
) -> Iterator[Sign]:
    yield from _namesakes(belief, move, passage)
    for value in (value for value in belief.current if value.kind is Kind.PATH):
        now = belief.latest.get(value, value.text)
        new = _moved(now, move, passage) or _moved(value.text, move, passage)
        if not new:
            continue
        if new == value.text:
            yield Sign(belief, Says.HOLDS, passage.event, move.quotes, old=value)
            continue
        if any(other.text == new for other in belief.values):
            continue
        doubt = _doubt(belief, move, passage, projects, now)
        who = "the user said" if passage.by_user else "a tool showed"
        reason = f"Moved path: {who} that {move.old} is now {move.new}. {doubt}".strip()
        yield Sign(belief, level(not doubt), passage.event, move.quotes, reason, value, new)


def _namesakes(belief: Belief, move: Move, passage: Passage) -> Iterator[Sign]:
    """A module, a class or a table is often named after its file."""
    old, new = (PurePosixPath(path).stem for path in (move.old, move.new))
    for value in belief.current:
        if value.kind is Kind.CODE and value.text == old != new:
            reason = f"Moved path: {move.old} is now {move.new}, so {old} may have a new name too."
            yield Sign(belief, Says.SUGGESTS, passage.event, move.quotes, reason, value, new)


def _doubt(belief: Belief, move: Move, passage: Passage, projects: Sequence[Path], old: str) -> str:
    if passage.on_side_branch or (passage.by_user and _is_branch_work(passage)):
        return "That was on a side branch, so this is only a flag."
    if still_exists(old, passage, projects):
        return "The old path still exists in the project, so this is only a flag."
    if move.thing and absent(move.thing, belief.topic.stems) == move.thing:
        return "It may be only a part of it that moved, so this is only a flag."
    if _HISTORY.search(passage.event.call):
        return "That was another branch or a stash, so this is only a flag."
    return ""


def _is_branch_work(passage: Passage) -> bool:
    """The user's word holds on any branch, unless they tie it to one."""
    return bool(re.search(r"\bbranch\b", passage.text)) and not re.search(
        r"\b(?:merged|main|master)\b", passage.text
    )


def still_exists(path: str, passage: Passage, projects: Sequence[Path]) -> bool:
    for folder in (*projects, *map(Path, filter(None, [passage.event.cwd]))):
        with suppress(OSError, ValueError):
            if folder.is_absolute() and (folder / path).exists():
                return True
    return False


def _moved(noted: str, move: Move, passage: Passage) -> str:
    """The noted path after the move, or nothing if the move does not touch it."""
    old, new = move.old, move.new
    noted = re.sub(r"/\n *", "/", noted)  # A line may wrap inside a path.
    if passage.event.cwd and not noted.startswith("/"):
        old, new = (path.removeprefix(f"{passage.event.cwd}/") for path in (old, new))
    found = re.search(rf"(?:^|(?<=/)){re.escape(old)}(?=/|$)", noted)
    if not found:
        return ""
    prefix, rest = noted[: found.start()], noted[found.end() :]
    if prefix not in ("", "./", f"{passage.event.cwd}/"):
        # A person may leave out the start of a path. A command means what it says.
        if not passage.by_user or ("/" not in old and (rest.strip("/") or "." not in old)):
            return ""
        if "/" in new and ("/" not in old or new.startswith((prefix, "/", "~", "../"))):
            prefix = ""
    return prefix + new + rest


def _move(old: str, new: str, quotes: tuple[Quote, ...]) -> Move:
    old, into = old.removeprefix("./").rstrip("/"), new.removeprefix("./").rstrip("/")
    name = posixpath.basename(old)
    if "." in name[1:] and "." not in posixpath.basename(into) and "/" in new:
        into = posixpath.join(into, name)
    return Move(old, into, quotes)


def _seen(passage: Passage) -> Iterator[Move]:
    event = passage.event
    if event.error:
        return
    shown = (
        [*_SHOWN.finditer(event.text)]
        if re.search(r"[-=]> |^R\d|^rename", event.text, re.M)
        else []
    )
    for found in shown[:MOST_MOVES]:
        old, new = filter(None, found.groups())
        yield Move(old, new, (Quote(event.id, found[0].strip()),))
    for found in [*_BRACED.finditer(event.text)][:MOST_MOVES] if " => " in event.text else ():
        old, new = (posixpath.normpath(found[1] + found[side] + found[4]) for side in (2, 3))
        yield Move(old, new, (Quote(event.id, found[0].strip()),))
    if "mv " in event.call or event.kind is EventKind.CALL:
        yield from _commanded(passage)


def _commanded(passage: Passage) -> Iterator[Move]:
    call = passage.call
    if not call or re.search(r"\bcd |\|\|", call.text) or "mv: " in passage.event.text:
        return
    for found in _COMMAND.finditer(call.text):
        if not _SET_ASIDE.search(found[3]):
            into = found[3] + posixpath.basename(found[2]) * _is_into(found[2], found[3])
            yield _move(found[2], into, (Quote(call.id, found[1]), *_witness(passage, into)))


def _witness(passage: Passage, new: str) -> tuple[Quote, ...]:
    """A command is the assistant's. Its output, a later use of the path or the order attests it."""
    if passage.event.is_evidence and passage.outcome():
        return passage.outcome()
    uses = (e for e in passage.following(REACH) if new in e.call + e.text and not e.error)
    orders = reversed(passage.session[max(passage.index - REACH, 0) : passage.index])
    events = (*uses, *(event for event in orders if event.source is Source.USER))
    return next(filter(None, (Passage.first_line(e) for e in events if e.is_evidence)), ())


def _is_into(old: str, new: str) -> bool:
    return new.endswith("/") and not old.endswith("/")


def _told(passage: Passage) -> Iterator[Move]:
    """One or two sentences that name two paths, and say that one gave way to the other."""
    naming = [said for said in passage.statements if _paths(said)]
    for number, said in enumerate(naming):
        group = [said] if len(_paths(said)) > 1 else naming[number : number + 2]
        text = " ".join(part.text for part in group)
        named = [(part, path) for part in group for path in _paths(part)]
        if len(named) != 2 or not all(part.asserts for part in group) or cues.COPIED.search(text):
            continue
        if (
            cues.ONE_OFF.search(text)
            or cues.MUSING.search(passage.text)
            or not (cues.MOVED.search(passage.text) or re.search("[-=]>|→", text))
        ):
            continue
        roles = [role(*each) for each in named]
        first_said, first_path = named[0]
        if roles[1] is Role.OLD or cues.SUCCEEDS.match(first_said.text, first_path.end):
            named.reverse()
            roles.reverse()
        if roles[1] in (Role.OLD, Role.KEPT) or roles[0] is Role.KEPT or not _relates(named, roles):
            continue
        (_, old), (_, new) = named
        move = _move(old.text, new.text, tuple(part.quote for part in group))
        yield Move(move.old, move.new, move.quotes, _thing(first_said, first_path))


def _paths(said: Statement) -> list[Value]:
    found = {value.key: value for value in reversed(said.values) if value.kind is Kind.PATH}
    return sorted(found.values(), key=lambda value: value.start)


def _relates(named: list[tuple[Statement, Value]], roles: list[Role]) -> bool:
    """ "a.py now imports b.py" has two paths and a "now", but no move."""
    (first, old), (second, new) = named
    lead_in = second.text[second.clause(new.start)[0] : new.start]
    if first is second and old.end <= new.start:
        lead_in = lead_in.rpartition(old.text)[2]
    whole = f"{first.text} {second.text}"
    if cues.NOT_MOVED.search(whole) or cues.ORDER.match(first.text):
        return False
    placed = cues.PLACED.search(lead_in) or cues.SUCCEEDS.match(second.text, new.end)
    return bool(placed) and (roles != [Role.PLAIN] * 2 or bool(cues.MOVED.search(whole)))


def _thing(said: Statement, path: Value) -> frozenset[str]:
    before = said.text[said.clause(path.start)[0] : path.start]
    if not re.search(r"\b(?:from|out of|for|of|in)\W*$", before):
        return frozenset()
    return topical(cues.WHOLE.sub("", cues.MOVED.sub("", before)))
