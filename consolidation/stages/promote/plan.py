"""Choose what the list holds. A line stays whole, or moves whole to the overflow file."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property

from consolidation.stages.promote import hooks
from consolidation.stages.promote.budget import Size
from consolidation.stages.promote.following import more_line, wiki_line
from consolidation.stages.promote.index_file import IndexFile
from consolidation.stages.promote.inputs import PromoteInputs
from consolidation.stages.promote.mending import line_mark
from consolidation.stages.promote.offers import Offer, topic_line
from consolidation.stages.promote.outline import Piece
from consolidation.stages.promote.ranking import PINNED, Rank
from consolidation.text.words import normal, terms

MARGIN = 0.75
"""What is listed keeps its place against a note that beats it by less: near ties do not swap."""
PROSE = -2.5
"""A line that leads to a whole note is worth more than prose of the same rank."""
_NO_NOTE = Rank(-3, "it stands for no note", datetime.min.replace(tzinfo=UTC))


@dataclass(frozen=True, eq=False)
class Item:
    """A line or a passage that competes for room in the list."""

    piece: Piece
    """Its place in the list, whether it stands there yet or not."""
    text: str
    rank: Rank
    title: str
    note: str
    path: str
    """The file of that note."""
    hook: str
    is_listed: bool = False
    source: Piece | None = None
    """Where it stands in the overflow file."""

    @property
    def order(self) -> tuple[float, float]:
        """An index grows at the bottom, so among equal bullets the later is the newer."""
        score = round(self.rank.score + MARGIN * self.is_listed, 2)
        is_newest_first = self.piece.bullet and self.is_listed
        return -score, -self.piece.start if is_newest_first else self.piece.start


class Plan:
    """Only a note that has proved its worth displaces another. The rest take what room is left."""

    def __init__(self, survey: PromoteInputs) -> None:
        self.survey, self.memory, layout = survey, survey.memory, survey.memory.layout
        self.index = IndexFile.of(self.memory, layout.index or "", block=layout.block)
        self.overflow = IndexFile.of(self.memory, layout.overflow) if layout.overflow else None
        self._more, self._wiki = more_line(self.memory), wiki_line(self.memory)
        self.fixed: dict[Piece, str] = {}
        self.items: list[Item] = []
        self.barred: list[tuple[Item, str]] = []
        """What may not stay or enter, whatever room there is, with the reason."""
        for item in (*self._listed(), *self._returning(), *self._offered()):
            if why := self._objection(item):
                self.barred.append((item, why))
            else:
                self.items.append(item)
        self.chosen = self._choose(overflows=False)
        if self.overflows:
            self.chosen = self._choose(overflows=True)

    @property
    def promoted(self) -> list[Item]:
        return [item for item in self.chosen if not item.is_listed]

    @property
    def demoted(self) -> list[Item]:
        every = (*self.items, *(item for item, _ in self.barred))
        return [item for item in every if item.is_listed and item not in self.chosen]

    @property
    def refused(self) -> list[Item]:
        return [item for item in self.items if not item.is_listed and item not in self.chosen]

    @property
    def overflows(self) -> bool:
        """Whether the overflow file holds anything afterwards."""
        returned = {item.source for item in self.promoted}
        left = self.overflow and any(piece not in returned for piece in self.overflow.pieces)
        return bool(self.overflow and (left or self.demoted))

    @property
    def texts(self) -> dict[Piece, str]:
        """The pieces of the list afterwards."""
        has_wiki = self.survey.wiki in self.memory.pages
        return self._texts(self.chosen, more=self.overflows, wiki=has_wiki)

    @property
    def fits(self) -> bool:
        return self.survey.budget.size(self.index.listing(self.texts)).within(
            self.survey.budget.limit
        )

    def is_ours(self, item: Item) -> bool:
        is_offer = not (item.is_listed or item.source)
        return is_offer or line_mark((item.source or item.piece).text) in self.survey.own_lines

    def _choose(self, *, overflows: bool) -> dict[Item, None]:
        """Room is kept for the link to the wiki, and for what pending changes would add."""
        survey, budget = self.survey, self.survey.budget

        def size(chosen: Mapping[Item, None], *, ahead: bool = True) -> Size:
            has_wiki = bool(survey.wiki) if ahead else survey.wiki in self.memory.pages
            texts = self._texts(chosen, more=overflows, wiki=has_wiki)
            return budget.size(self.index.listing(texts)) + (survey.growth if ahead else Size())

        listed = dict.fromkeys(item for item in self.items if item.is_listed)
        is_over = not size(listed, ahead=False).within(budget.limit)
        chosen = dict.fromkeys(item for item in listed if not self._may_leave(item, is_over))
        contest = [item for item in self.items if item not in chosen]
        # A little room does not bring lines back, which the next line of the agent would push out.
        has_little_room = (
            4 * size(listed).bytes > 3 * budget.fill.bytes
            or 4 * size(listed).lines > 3 * budget.fill.lines
        )
        if (
            overflows
            and has_little_room
            and not size(dict.fromkeys(self.items)).within(budget.fill)
        ):
            lowest = max(
                (item.order for item in contest if item.is_listed), default=(-PINNED / 2, 0)
            )
            contest = [
                i
                for i in contest
                if i.is_listed or (i.rank.proven and (i.order < lowest or not i.source))
            ]
        contest.sort(key=lambda i: (not (i.is_listed or i.rank.proven), i.order))
        used = size(chosen)
        for item in contest:
            if item.is_listed and not is_over and all(other.is_listed for other in chosen):
                chosen[item], used = None, used + budget.size(item.text)
                continue
            is_theirs = item.rank.pinned or not self.is_ours(item)
            room = budget.fill if is_theirs or item.is_listed else budget.own
            if (used + budget.size(item.text)).within(room) and (
                grown := size(chosen | {item: None})
            ).within(room):
                chosen[item], used = None, grown
        return chosen

    def _may_leave(self, item: Item, is_over: bool) -> bool:
        survey = self.survey
        if not self.is_ours(item) and (self.index.block or not (is_over or survey.budget.is_set)):
            return False
        if survey.is_doubted(item.piece) or item.text.strip() in survey.declined.kept:
            return False
        # After a person kept lines in, others do not leave in their stead, except for a pin.
        is_for_pin = (
            any(other.rank.pinned and not other.is_listed for other in self.items)
            if survey.declined.kept
            else True
        )
        return is_for_pin or item.rank.active > survey.declined.time

    def _objection(self, item: Item) -> str | None:
        declined, rank = self.survey.declined, item.rank
        if item.is_listed:
            is_movable = self.is_ours(item) or (self.survey.budget.is_set and not self.index.block)
            is_kept = item.text.strip() in declined.kept or item.path == self.index.path
            return rank.reason if rank.discredited and is_movable and not is_kept else None
        if rank.doubted and not rank.pinned:
            return "it is in doubt"
        # No runner-up takes the room of a line that a person declined.
        is_news = rank.pinned or rank.active > declined.time or not declined.refused
        return None if is_news else "a change to the list was declined"

    def _texts(self, chosen: Mapping[Item, None], *, more: bool, wiki: bool) -> dict[Piece, str]:
        signs = {piece: piece.text for piece in self._signs.values()}
        for line, is_wanted in ((self._more, more), (self._wiki, wiki)):
            if line in self._signs and not is_wanted:
                del signs[self._signs[line]]
        return self.fixed | signs | {item.piece: item.text for item in chosen}

    @cached_property
    def _end(self) -> Piece | None:
        """New lines go ahead of our links to the overflow file and the wiki."""
        return next((p for p in self.index.pieces if p.text in (self._more, self._wiki)), None)

    @cached_property
    def _signs(self) -> dict[str, Piece]:
        """Those two links, unless the user has their own. Made last, so that they come last."""
        found = {p.text: p for p in self.index.pieces if p.text in (self._more, self._wiki)}
        text = self.survey.budget.text
        if (
            self._more
            and self._more not in found
            and f"{self.overflow and self.overflow.path}" not in text
        ):
            found[self._more] = self.index.new_piece(self._more, self._end)
        # A wiki brings its own link, so only a list that is made afterwards needs one.
        if (
            self._wiki
            and self._wiki not in found
            and (not text or self.survey.wiki not in self.memory.pages)
        ):
            found[self._wiki] = self.index.new_piece(self._wiki, None)
        return found

    def _listed(self) -> Iterator[Item]:
        lists = {self.memory.layout.overflow, self.survey.wiki}
        for piece in self.index.pieces:
            entry = self.index.entries.get(piece.start)
            if piece.text in (self._more, self._wiki):
                continue
            if piece in self.index.title or (entry and entry.target in lists):
                self.fixed[piece] = piece.text
            elif item := self._item(self.index, piece, piece):
                yield replace(item, is_listed=True)
            else:
                self.fixed[piece] = ""

    def _returning(self) -> Iterator[Item]:
        """The pieces of the overflow file, each under the heading that it once had here."""
        if not self.overflow:
            return
        pieces, top = self.overflow.pieces, len(self.overflow.title)
        headed = [p for p in pieces if len(p.under) > top and not self.index.is_tail(p)]
        places = dict(zip(headed, self.index.places(headed), strict=True))
        listed = {piece.text for piece in self.index.pieces}
        for piece in (piece for piece in pieces if piece.text not in listed):
            place = places.get(piece) or replace(
                self.index.new_piece(piece.text, self._end), bullet=piece.bullet
            )
            if item := self._item(self.overflow, piece, place):
                yield replace(item, source=piece)

    def _item(self, sheet: IndexFile, piece: Piece, place: Piece) -> Item | None:
        """A piece ranks as the best note that it leads to or holds. None drops a line of ours."""
        survey, text, entry = self.survey, piece.text, sheet.entries.get(piece.start)
        offers, hook = survey.offers, entry.hook if entry else text.strip()
        if entry and line_mark(text) in survey.own_lines:
            if all(offer.line != text for offer in offers.of(entry.target)):
                text = topic_line(survey.scope, self.memory, entry.target)
            if not text or (self.index.block and self._is_said(hook)):
                return None
        paths = (
            [entry.target]
            if entry and entry.target in offers.notes_in
            else survey.reach.named(text, sheet.path)
        )
        # A line that names the list itself must not rank otherwise once it has moved.
        lists = (self.index.path, self.memory.layout.overflow)
        paths = [path for path in paths if path not in lists]
        ranked = list(filter(None, (offers.behind(path, hook) for path in paths)))
        prose = offers.notes_in.get(sheet.path, [])
        first, last = (
            bisect_left(prose, at, key=lambda n: n.start) for at in (piece.start, piece.end)
        )
        for note in prose[first:last]:
            rank = survey.ranking.notes[note.id]
            ranked.append(
                (note, _NO_NOTE if entry and not paths else replace(rank, score=rank.score + PROSE))
            )
        if not ranked:
            return Item(place, text, _NO_NOTE, piece.title, "", sheet.path, hook)
        note, rank = max(ranked, key=lambda pair: pair[1].score)
        return Item(
            place,
            text,
            rank,
            entry.title if entry and entry.title else note.title,
            note.id,
            note.path,
            hook,
        )

    def _offered(self) -> Iterator[Item]:
        offers = self.survey.offers
        reached = self.survey.reach.from_lists(
            filter(None, (self.index.path, self.memory.layout.overflow))
        )
        for path, notes in offers.notes_in.items():
            for offer in () if notes[0].is_file and path in reached else offers.of(path):
                is_listed = path in reached if offer.whole else self._is_quoted(offer)
                if is_listed or not offers.is_due(offer) or self._is_said(offer.hook):
                    continue
                note, rank = offers.behind(path, offer.hook) or (offer.note, _NO_NOTE)
                rank = replace(rank, doubted=self.survey.ranking.notes[offer.note.id].doubted)
                piece = self.index.new_piece(offer.line, self._end)
                yield Item(piece, offer.line, rank, offer.title, note.id, path, offer.hook)

    def _is_quoted(self, offer: Offer) -> bool:
        lists = self.index.path, self.memory.layout.overflow
        lines = (e for e in self.memory.entries_to.get(offer.note.path, ()) if e.path in lists)
        said = [normal(entry.hook).rstrip(".… ") for entry in lines if entry.hook]
        return not offer.hook or normal(hooks.inert(offer.hook)).startswith(tuple(said))

    @cached_property
    def _said(self) -> list[set[str]]:
        lists = self.index.path, self.memory.layout.overflow or ""
        prose = (note for path in lists for note in self.survey.offers.notes_in.get(path, ()))
        return [terms(" ".join([*note.headings, note.text])) for note in prose]

    def _is_said(self, hook: str) -> bool:
        """Whether the file of the list says so already."""
        wanted = terms(hook) if self._said else set()
        return bool(wanted) and any(wanted <= said for said in self._said)
