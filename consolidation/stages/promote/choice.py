"""Fill the list in order of rank."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from consolidation.stages.promote.budget import Size
from consolidation.stages.promote.hooks import room_beside
from consolidation.stages.promote.outline import Piece
from consolidation.stages.promote.ranking import Rank

MARGIN = 0.75
"""What is listed keeps its place against a note that beats it by less: near ties do not swap."""


class Role(Enum):
    LINE = auto()
    """It points to a note."""
    PASSAGE = auto()
    """Text in the list that no other file holds."""
    POINTER = auto()
    """It points to the file that takes a section's passages, if any of them move."""
    NEWCOMER = auto()
    """A line that is not in the list."""


@dataclass(frozen=True, eq=False)
class Item:
    """Something that competes for room in the list."""

    role: Role
    piece: Piece
    text: str
    rank: Rank
    title: str
    note: str
    path: str
    """The file of that note."""
    hook: str = ""
    short: str = ""
    """The line with a shorter hook, if it is overlong."""
    bonus: float = 0
    source: Piece | None = None
    """Where a newcomer stands in the second index."""
    passages: tuple["Item", ...] = ()
    """Of a pointer's section."""

    @property
    def room(self) -> int:
        """The characters that its hook may have."""
        return room_beside(self.text.replace(self.hook, "", 1))

    def with_hook(self, shorter: str) -> "Item":
        """The same item, able to give way to a line with this hook."""
        head, _, tail = self.text.rpartition(self.hook)
        return replace(self, short=(head + shorter if shorter else head.rstrip(" \t-—–:")) + tail)

    @property
    def order(self) -> tuple[float, float, float]:
        """An index grows at the bottom, so among equals the later line is the newer."""
        score = self.rank.score + self.bonus + MARGIN * (self.role is not Role.NEWCOMER)
        section = self.piece.under[-1].start if self.piece.under else 0
        place = section if self.role is Role.PASSAGE else 0
        newest_first = self.piece.bullet and self.role in (Role.LINE, Role.PASSAGE)
        return -round(score, 2), place, -self.piece.start if newest_first else self.piece.start


Chosen = dict[Item, str]
"""What the list holds, and in which words."""


def choose(
    items: Sequence[Item],
    size: Callable[[Mapping[Item, str]], Size],
    limit: Size,
    fill: Size,
    *,
    over: bool,
) -> Chosen:
    """Take the best that fit. Lines are shortened only if the list is `over`, and no more than
    it takes. Newcomers stop at `fill`, and so does all else once the list must be cut anyway."""
    chosen: Chosen = {}
    used, closed = size(chosen), set()
    for item in sorted(items, key=lambda item: item.order):
        text = (over and item.short) or item.text
        room = fill if over or item.role is Role.NEWCOMER else limit
        is_passage = item.role is Role.PASSAGE
        if is_passage and item.piece.under in closed:
            continue
        hopeless = not is_passage and not (used + Size(len(text), 1)).within(room)
        if not hopeless and (grown := size(chosen | {item: text})).within(room):
            chosen[item], used = text, grown
        elif is_passage and len(text) < room.bytes / 4:
            closed.add(item.piece.under)  # Else only a section's shortest scraps would stay.
    for item, text in list(chosen.items()):
        if text != item.text and size(chosen | {item: item.text}).within(fill):
            chosen[item] = item.text
    return chosen
