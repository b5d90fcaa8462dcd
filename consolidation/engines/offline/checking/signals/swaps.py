"""The user names an old word and a new one outright: "pnpm instead of npm"."""

import re
from collections.abc import Iterator
from dataclasses import replace

from consolidation.engines.offline.checking import cues
from consolidation.engines.offline.checking.links import Link
from consolidation.engines.offline.checking.signs import Sign, level
from consolidation.engines.offline.checking.stems import absent, stems, topical
from consolidation.engines.offline.checking.values import Kind, Value

_WORDS = (Kind.NAME, Kind.CODE)


def read(link: Link) -> Iterator[Sign]:
    belief, said = link.belief, link.statement
    if (
        not link.passage.by_user
        or not said.swaps
        or belief.is_history
        or link.passage.is_passing(said)
    ):
        return
    for found in said.swaps:
        places = list(
            re.finditer(rf"(?<![\w/.-]){re.escape(found['old'])}\b(?![/-])", belief.text, re.I)
        )
        gone, come = topical(found["old"]), topical(found["new"])
        if len(places) != 1 or not gone or not come or come & belief.topic.stems:
            continue
        old = Value(Kind.CODE, places[0][0], *places[0].span(), places[0][0].casefold())
        typed = [v for v in belief.values if v.start < old.end and old.start < v.end]
        old = next((value for value in typed if value.text == old.text), old)
        lead = _lead(link, gone)
        if (
            belief.disowns(old)
            or lead < 1
            or link.lead < 0.8
            or any(v.kind not in _WORDS for v in typed)
        ):
            continue
        new = (
            found["new"].capitalize()
            if old.text.istitle() and found["new"].islower()
            else found["new"]
        )
        reason = f"Another value: the user replaced {old.text} by {new}."
        beyond = link.strength_without(gone)
        whole = all(value.text == old.text for value in typed) and link.passage.is_plain
        lasting = cues.LASTING.search(said.text) or cues.CHANGE.search(
            cues.INSTEAD.sub("", said.text)
        )
        if beyond >= 0.7 or lasting:
            is_fact = found[0].lower().startswith("is ") and beyond >= 1.5 and lead >= 1.5
            sure = (
                whole
                and bool(lasting or is_fact)
                and (beyond >= 0.7 or _is_the_tool(link, old, found))
            )
            sure = sure and _ends_phrase(said.text, found) and not _is_of_another(link, old, found)
            sign = Sign(belief, level(sure), said.event, (said.quote,), reason)
            yield replace(sign, old=old, new=new)


def _is_the_tool(link: Link, old: Value, swap: re.Match[str]) -> bool:
    """Whether the user speaks only of the swap, and this note alone says to use the old word."""
    text = link.statement.text
    rest = cues.CHANGE.sub("", cues.LASTING.sub("", text[: swap.start()] + text[swap.end() :]))
    return (
        old.kind is Kind.CODE
        and bool(cues.USING.fullmatch(link.belief.text[: old.start]))
        and stems(rest) <= stems("use")
        and not re.search(r"(?i)\b(?:they|he|she)\b", rest)
        and link.topics.holding(old.text) == [link.belief.topic]
    )


def _is_of_another(link: Link, old: Value, swap: re.Match[str]) -> bool:
    """Whether the swap is made in something that the note lacks."""
    said = link.statement
    subject = cues.CHANGE.sub("", said.text[said.clause(swap.start())[0] : swap.start()])
    unsaid = absent(topical(link.belief.text[: old.start]), said.stems)
    foreign = absent(topical(cues.LASTING.sub("", subject)), link.belief.topic.stems)
    return bool(foreign and (unsaid or swap[0].startswith("from")))


def _lead(link: Link, word: frozenset[str]) -> float:
    """Over the notes that hold the old word too."""
    return link.lead_over(lambda topic: word <= topic.stems)


def _ends_phrase(text: str, swap: re.Match[str]) -> bool:
    """Whether each word is the whole of its value, and not the last or first word of a longer."""
    following = (text[swap.end(side) :].split(" ")[1:2] for side in ("old", "new"))
    spaced = (text[swap.end(side) :].startswith(" ") for side in ("old", "new"))
    return not any(
        gap and topical("".join(word)) for gap, word in zip(spaced, following, strict=True)
    )
