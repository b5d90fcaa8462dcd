"""A diff or an edit replaces a noted value in a file."""

import re
from collections.abc import Iterator

from consolidation.engines.offline.checking.beliefs import Belief, Topics
from consolidation.engines.offline.checking.passages import Passage
from consolidation.engines.offline.checking.signs import Says, Sign, level
from consolidation.engines.offline.checking.stems import stems, topical
from consolidation.engines.offline.checking.values import Kind, Value, values
from consolidation.engines.protocol import Quote
from consolidation.transcripts.events import EventKind

MOST_EDITS = 200
_DIFF = re.compile(
    r"^\+\+\+ (?:b/)?(?P<file>.+)$|^-(?!--)(?P<old>.{1,200})\n\+(?P<new>.{1,200})$", re.M
)
_EDIT = re.compile(r"\w*path: (.+)\nold_\w+:\s(.+?)\nnew_\w+:\s(.+?)(?:\nreplace_all.*)?\Z", re.S)


def read(passage: Passage, topics: Topics) -> Iterator[Sign]:
    for file, before, after, quotes in _changed_lines(passage):
        if stems(before).isdisjoint(stems(after)) and " " in before.strip():
            continue
        was, now = values(before), values(after)
        gone = [value for value in was if not any(map(value.equals, now))]
        come = [value for value in now if not any(map(value.equals, was))]
        if len(gone) != 1 or len(come) != 1:
            continue
        if before.replace(gone[0].text, "").split() != after.replace(come[0].text, "").split():
            continue
        setting = topical(before.replace(gone[0].text, ""))
        for topic in topics.near(stems(f"{file} {before} {after}"), frozenset(), 4):
            named = any(file.endswith(v.text) for v in topic.values if v.kind is Kind.PATH)
            shared = topics.total((setting | topical(file.rpartition("/")[2])) & topic.stems)
            for belief in topic.beliefs if named or shared >= 0.9 else ():
                # The note must name the file, or the whole setting.
                exact = bool(setting) and any(stems(v.text) >= setting for v in topic.values)
                sure = (named and (not setting or shared >= 0.9)) or exact
                yield from _signs(belief, gone[0], come[0], passage, quotes, sure)


def _signs(
    belief: Belief,
    gone: Value,
    come: Value,
    passage: Passage,
    quotes: tuple[Quote, ...],
    sure: bool,
) -> Iterator[Sign]:
    if not belief.dated or belief.is_history:
        return
    replaced = [v for v in belief.current if v.equals(gone) or belief.latest.get(v) == gone.text]
    for value in belief.current:
        if value.equals(come):
            yield Sign(belief, Says.HOLDS, passage.event, quotes, old=value)
        elif value in replaced and not passage.is_trial:
            reason = f"Edited value: a file was changed from {gone.text} to {come.text}."
            says = level(sure and not passage.on_side_branch and len(replaced) == 1)
            yield Sign(belief, says, passage.event, quotes, reason, value, come.text)


def _changed_lines(passage: Passage) -> Iterator[tuple[str, str, str, tuple[Quote, ...]]]:
    """The file, the line as it was, the line as it is, and the words that show it."""
    event = passage.event
    if event.kind is not EventKind.RESULT or event.error:
        return
    if "\nold_" in event.call and (edit := _EDIT.search(event.call)):
        lines = zip(edit[2].splitlines(), edit[3].splitlines(), strict=False)
        changed = [(old, new) for old, new in lines if old != new]
        if len(changed) == 1 and (call := passage.call):
            yield edit[1], *changed[0], (Quote(call.id, changed[0][1].strip()), *passage.outcome())
    elif "\n+++ " in event.text:
        file = ""
        for found in list(_DIFF.finditer(event.text))[:MOST_EDITS]:
            if found["file"]:
                file = found["file"]
            else:
                yield file, found["old"], found["new"], (Quote(event.id, found[0]),)
