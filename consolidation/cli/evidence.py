"""The lines of evidence that bear most on a claim, as the terminal shows them."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from rich.text import Text

from consolidation.changes.citations import place_of
from consolidation.cli.output import plain
from consolidation.tally import counted

if TYPE_CHECKING:
    from consolidation.changes.model import Evidence
    from consolidation.store.claims import Support

MOST_LINES, WIDEST = 5, 240

_SPEAKERS = {
    "user": "The user",
    "tool": "A tool",
    "assistant": "The assistant",
    "project": "The project",
}


class _Line(NamedTuple):
    quote: int
    number: int
    text: str


def evidence_lines(
    quotes: Sequence["Evidence | Support"], old: str, new: str, whole_in: str
) -> Iterator[Text]:
    """Who said it, when and where, then the words. `whole_in` is a command that has the rest."""
    from consolidation.text.words import terms

    every = [
        _Line(index, number, text)
        for index, item in enumerate(quotes)
        for number, text in enumerate(item.quote.split("\n"))
        if text.strip()
    ]
    changed, said = terms(old) ^ terms(new), terms(f"{old} {new}")
    shown = every if len(every) <= MOST_LINES else _most_telling(every, changed, said)
    for index, lines in groupby(shown, lambda line: line.quote):
        item = quotes[index]
        speaker = _SPEAKERS.get(item.source, "External text")
        yield Text()
        yield plain(f"{speaker}, {item.time:%Y-%m-%d %H:%M} UTC, {place_of(item)}", "dim")
        yield from (plain(f"  > {_cut(line.text, changed or said)}") for line in lines)
    if rest := len(every) - len(shown):
        yield plain(f"... and {counted(rest, 'more quoted line')}: {whole_in}", "dim")


def _most_telling(lines: Sequence[_Line], changed: set[str], said: set[str]) -> list[_Line]:
    """Those with most of the words that change, then of the claim's, then the latest. Each once."""
    from consolidation.text.words import terms

    def bearing(line: _Line) -> tuple[int, int, int, int]:
        own = terms(line.text)
        return len(own & changed), len(own & said), line.quote, -line.number

    distinct = {line.text.strip(): line for line in lines}.values()
    related = [line for line in distinct if terms(line.text) & said] or distinct
    return sorted(sorted(related, key=bearing)[-MOST_LINES:])


def _cut(text: str, wanted: set[str]) -> str:
    """Of a long line, the stretch with most of the wanted words, and a margin on each side."""
    from consolidation.text.words import terms

    if len(text) <= WIDEST:
        return text
    margin = WIDEST // 4
    starts = range(0, len(text), margin)
    best = max(starts, key=lambda start: len(wanted & terms(text[start : start + 2 * margin])))
    start = max(best - margin, 0)
    return f"{'…' * bool(start)}{text[start : start + WIDEST]}{'…' * (start + WIDEST < len(text))}"
