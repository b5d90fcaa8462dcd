"""Decide what the list holds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from consolidation.engines.desk import Desk
from consolidation.engines.protocol import Engine, Wording
from consolidation.stages.promote.board import Board
from consolidation.stages.promote.budget import Size
from consolidation.stages.promote.choice import Chosen, Item, Role, choose
from consolidation.stages.promote.outline import Piece
from consolidation.stages.wording import worded

_STANDING = (Role.LINE, Role.PASSAGE)


@dataclass(frozen=True)
class Plan:
    board: Board
    items: Sequence[Item]
    chosen: Chosen
    over: bool
    """The list as it stands does not fit."""

    @cached_property
    def promoted(self) -> list[Item]:
        return [item for item in self.chosen if item.role is Role.NEWCOMER]

    @cached_property
    def refused(self) -> list[Item]:
        """The newcomers that found no room."""
        return [i for i in self.items if i.role is Role.NEWCOMER and i not in self.chosen]

    @cached_property
    def demoted(self) -> list[Item]:
        lines = [*self.items, *(item for item, _ in self.board.barred)]
        gone = [item for item in lines if item.role is Role.LINE and item not in self.chosen]
        return sorted(gone, key=lambda item: item.piece.start)

    @cached_property
    def moved(self) -> dict[Item, list[Item]]:
        """For each pointer, the passages that go to its file."""
        left = {item: [p for p in item.passages if p not in self.chosen] for item in self.items}
        return {pointer: passages for pointer, passages in left.items() if passages}

    @cached_property
    def shortened(self) -> list[Item]:
        return [item for item, text in self.chosen.items() if text != item.text]

    @cached_property
    def pushed_down(self) -> list[Item]:
        """The shortened lines whose note must take their words."""
        holds = self.board.survey.offers.holds
        return [item for item in self.shortened if not holds(item.path, item.hook)]

    @property
    def overflows(self) -> bool:
        """Whether the second index would hold anything."""
        if not self.board.overflow:
            return False
        returned = {item.source for item in self.promoted}
        unlisted = any(pointer.text and pointer not in self.chosen for pointer in self.moved)
        left = any(piece not in returned for piece in self.board.overflow.pieces)
        return bool(self.demoted) or unlisted or left

    @property
    def texts(self) -> dict[Piece, str]:
        """The pieces of the list. It links the wiki only once that is on disk."""
        on_disk = self.board.wiki_index in self.board.memory.pages
        return _texts(self.board, self.chosen, wiki=on_disk, overflow=self.overflows)

    @property
    def fits(self) -> bool:
        budget = self.board.survey.budget
        return budget.size(self.board.index.listing(self.texts)).within(budget.limit)


def plan(board: Board, items: Sequence[Item] | None = None) -> Plan:
    """Room is kept for the link to the wiki, so that its arrival displaces nothing."""
    items = board.items if items is None else items
    budget = board.survey.budget
    standing = {item: item.text for item in items if item.role in _STANDING}

    def size(chosen: Mapping[Item, str], overflow: bool) -> Size:
        texts = _texts(board, chosen, wiki=True, overflow=overflow)
        return budget.size(board.index.listing(texts))

    over = not size(standing, bool(board.overflow and board.overflow.pieces)).within(budget.limit)

    def attempt(overflow: bool) -> Plan:
        chosen = choose(
            items, lambda chosen: size(chosen, overflow), budget.limit, budget.fill, over=over
        )
        return Plan(board, items, chosen, over)

    whole = attempt(overflow=False)
    return attempt(overflow=True) if whole.overflows else whole


def with_wording(desk: Desk, engine: Engine, first: Plan) -> Plan:
    """Plan again with the engine's words for the lines that must be shortened, if it has any."""
    asked = {item: Wording("hook", (item.hook,), item.room) for item in first.shortened}
    if not (words := worded(desk, engine, list(asked.values()))):
        return first
    better = {item: item.with_hook(words[w]) for item, w in asked.items() if w in words}
    return plan(first.board, [better.get(item, item) for item in first.items])


def _texts(
    board: Board, chosen: Mapping[Item, str], *, wiki: bool, overflow: bool
) -> dict[Piece, str]:
    wanted = {
        board.wiki_index if wiki else None,
        board.memory.layout.overflow if overflow else None,
    }
    return (
        board.fixed
        | {piece: piece.text for target, piece in board.signposts.items() if target in wanted}
        | {
            item.piece: text
            for item, text in chosen.items()
            if item.role is not Role.POINTER
            or (text and any(passage not in chosen for passage in item.passages))
        }
    )
