"""A noted command or path is not there any more, and a variant of it then works."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path

from consolidation.engines.offline.checking import cues
from consolidation.engines.offline.checking.beliefs import COMMON, COMMON_IN_OUTPUT, Belief, Topics
from consolidation.engines.offline.checking.passages import Passage
from consolidation.engines.offline.checking.signals.moves import still_exists
from consolidation.engines.offline.checking.signs import Says, Sign, level
from consolidation.engines.offline.checking.stems import stems, topical
from consolidation.engines.offline.checking.values import Kind, Value, values
from consolidation.engines.protocol import Quote
from consolidation.transcripts.events import Event, EventKind, Source

REACH = 12
"""How many events after a failure may hold its variant."""
_STEP = re.compile(r"\s*(?:&&|\|\||[;|\n]|\d?>&?\s*\S+)\s*")
_LOOKING = frozenset(
    "ls cat cd echo find grep rg git head tail jq sed which pwd sleep wc tree test export".split()  # noqa: SIM905
)
_SETTING_UP = re.compile(r"\b(?:install|help|version|list|add|sync)\b|\s-h\b")


def read(passage: Passage, topics: Topics, projects: Sequence[Path]) -> Iterator[Sign]:
    event = passage.event
    if passage.by_user or not event.call:
        return
    complaint = cues.MISSING.search(event.text[:2000]) if _failed(event) else None
    if _failed(event) and not complaint:
        return
    for belief, value in _used(event, topics):
        if not complaint:
            whole = (
                belief.is_simple and len(belief.values) <= 1 and not cues.RULE.search(belief.text)
            )
            says = Says.CONFIRMS if whole and passage.outcome() else Says.HOLDS
            if not passage.on_side_branch and (_is_command(value) or _opens(event)):
                yield Sign(belief, says, event, passage.outcome(), old=value)
        elif not belief.is_history and _is_to_blame(value, event):
            line = Quote(event.id, _line_at(event.text, complaint.start()))
            is_run = _is_command(value) or event.call.startswith(value.text)
            find = _command_variant if is_run else _path_variant
            if found := find(belief, value, passage):
                new, sure, quotes = found
                sure = sure and not passage.on_side_branch
                sure = sure and (
                    _is_command(value) or not still_exists(value.text, passage, projects)
                )
                reason = f"Failed, then worked: {value.text} was not found, and {new} then worked."
                yield Sign(belief, level(sure), event, (line, *quotes), reason, value, new)


def _failed(event: Event) -> bool:
    return event.error or (len(event.text) < 200 and bool(cues.MISSING.search(event.text)))


def _is_to_blame(value: Value, event: Event) -> bool:
    """Whether it is this command or path that is missing, and not something that it needs."""
    if topical(value.text.split()[-1]) & stems(event.text[:2000]):
        return True
    return len(event.text) < 200 and len(_STEP.split(event.call.partition("\n")[0])) == 1


def _opens(event: Event) -> bool:
    """Whether the call needs its path to exist. `git log old.py` and `rm old.py` show nothing."""
    return not re.search(r"\b(?:git|rm|mv|grep|rg|find|echo)\b|pattern:", event.call)


def _is_command(value: Value) -> bool:
    return value.kind is Kind.CODE


def _used(event: Event, topics: Topics) -> Iterator[tuple[Belief, Value]]:
    """The noted commands and paths that a call uses."""
    common = COMMON if _failed(event) else COMMON_IN_OUTPUT
    words = [word.rpartition("/")[2] or word for word in event.call.split()[:40] if len(word) > 2]
    for topic in topics.near(stems(" ".join(event.call.split()[:40])), frozenset(), 6, common):
        if not any(word.rstrip("/") in topic.note.text for word in words):
            continue
        for belief in (belief for belief in topic.beliefs if belief.dated):
            paths = (value for value in belief.current if value.kind is Kind.PATH)
            for value in (*belief.commands, *paths):
                said = value.text.removeprefix("./").rstrip("/")
                start = rf"(?:(?<![\w./-])(?:\./)?|{re.escape(event.cwd)}/)"
                if said in event.call and re.search(
                    rf"{start}{re.escape(said)}/?(?![\w:./-])", event.call
                ):
                    yield belief, value


def _line_at(text: str, position: int) -> str:
    start = text.rfind("\n", 0, position) + 1
    return text[start:].partition("\n")[0].strip()


def _successes(passage: Passage) -> Iterator[tuple[Event, Event]]:
    """The calls that worked next, each with its result."""
    later = passage.following(REACH)
    for result in later:
        if result.source is Source.TOOL and not _failed(result) and result.call:
            calls = (
                e for e in later if e.kind is EventKind.CALL and e.text.startswith(result.call)
            )
            if call := next(calls, None):
                yield call, result


def _command_variant(
    belief: Belief, old: Value, passage: Passage
) -> tuple[str, bool, tuple[Quote, ...]] | None:
    ours = old.text.split()
    ran = next((step for step in _STEP.split(passage.event.call) if old.text in step), "")
    arguments = ran.partition(old.text)[2].split()
    for call, result in _successes(passage):
        for step in _STEP.split(result.call):
            theirs = list(takewhile(lambda word: word not in arguments, step.split()))
            if (
                not theirs
                or theirs[0] in _LOOKING
                or "\\" in step
                or _SETTING_UP.search(step.replace(old.text, ""))
            ):
                continue
            new = " ".join(theirs)
            if old.text in new:
                return None  # It was the environment that was at fault.
            told = [passage.event, *(e for e in passage.following(REACH) if e.id < call.id)]
            come = stems(new) - stems(old.text) - stems(cues.RUNNERS)
            linked = bool(come) and any(_points_to(e, come) for e in told if e.is_evidence)
            job = topical(cues.EXTENSION.sub("", ours[-1]))
            same_job = bool(job) and job <= stems(new) and not ours[-1].startswith("-")
            same_input = (
                bool(arguments) and step.split()[len(theirs) :][: len(arguments)] == arguments
            )
            if (
                linked
                or same_job
                or same_input
                or theirs[0] == ours[0]
                or come & belief.topic.stems
            ):
                sure = (linked or (same_job and len(ours) > 1)) and len(theirs) <= len(ours) + 3
                return (
                    new,
                    sure,
                    (
                        Quote(call.id, _line_at(call.text, call.text.find(step))),
                        *Passage.first_line(result),
                    ),
                )
    return None


def _points_to(event: Event, variant: frozenset[str]) -> bool:
    """Whether the event itself names the variant as the replacement."""
    lines = event.text.splitlines()[:40]
    return any(variant <= stems(line) and cues.POINTS_TO.search(line) for line in lines)


def _path_variant(
    belief: Belief, old: Value, passage: Passage
) -> tuple[str, bool, tuple[Quote, ...]] | None:
    name = posixpath.basename(old.key)
    codes = [
        value.text
        for value in belief.topic.values
        if value.kind is Kind.CODE and len(value.text) > 3
    ]
    for call, result in _successes(passage):
        said = f"{result.call}\n{result.text[:2000]}"
        said = said.replace(f"{result.cwd}/", "") if len(result.cwd) > 1 else said
        paths = {v.key: v.text for v in values(said) if v.kind is Kind.PATH and "/" in v.key}
        if any(key.endswith(old.key) for key in paths):
            if _opens(result):
                return None  # It was the working directory that was at fault.
            continue
        namesakes = [text for key, text in paths.items() if posixpath.basename(key) == name]
        searched = (
            len(paths) <= 4 and not _opens(result) and any(code in result.call for code in codes)
        )
        alike = [
            text for text in paths.values() if "." not in name or text.endswith(Path(name).suffix)
        ]
        if found := namesakes or (alike if searched else []):
            new = found[0].removeprefix("./").rstrip("/") + "/" * old.text.endswith("/")
            quotes: tuple[Quote, ...]
            if new.rstrip("/") in result.text:
                quotes = (
                    Quote(result.id, _line_at(result.text, result.text.find(new.rstrip("/")))),
                )
            else:
                quotes = (*Passage.first_line(call), *Passage.first_line(result))
            return new, len(namesakes) == 1 and not cues.COMMON_FILE.fullmatch(name), quotes
    return None
