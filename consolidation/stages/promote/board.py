"""What competes for room in the list, and what stays whatever its rank."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property

from consolidation.language import normal, terms
from consolidation.memory.compose import index_line
from consolidation.memory.links import links
from consolidation.memory.notes import Entry, Note
from consolidation.stages.promote import hooks, sections
from consolidation.stages.promote.choice import Item, Role
from consolidation.stages.promote.mending import Fault, Mend, line_mark
from consolidation.stages.promote.offers import Offer
from consolidation.stages.promote.outline import Piece
from consolidation.stages.promote.pending import Pending
from consolidation.stages.promote.ranking import PINNED, Rank
from consolidation.stages.promote.sheet import Sheet
from consolidation.stages.promote.survey import Survey
from consolidation.stages.wiki.files import index_path

PASSAGE, DEAD_LINK = -1.0, -2.0
"""A line tells of a whole note, so it is worth more than prose of the same rank."""
_NO_NOTE = Rank(0, "it stands for no note", datetime.min.replace(tzinfo=UTC))


class Board:
    """With `deep`, passages may move to notes, and so may the detail of an overlong line."""

    def __init__(self, survey: Survey, pending: Pending, mends: Sequence[Mend], *, deep: bool):
        self.survey, self.pending, self.deep = survey, pending, deep
        self.memory, layout = survey.memory, survey.memory.layout
        self.index = Sheet.of(self.memory, layout.index or "", block=layout.block)
        self.overflow = Sheet.of(self.memory, layout.overflow) if layout.overflow else None
        self.mends = [mend for mend in mends if mend.path == self.index.path]
        self.fixed: dict[Piece, str] = {}
        self.items: list[Item] = []
        self.barred: list[tuple[Item, str]] = []
        """Lines that may not stay or enter, whatever room there is, with the reason."""
        self.wiki_index = index_path(self.memory) if self.memory.notes else None
        self._signs = {
            target: index_line(self.index.path, title, target, hook, str(layout.root))
            for target, title, hook in (
                (layout.overflow, "More", "the rest of this list"),
                (index_path(self.memory), "Wiki", "all notes by subject"),
            )
            if target
        }
        self.signposts: dict[str, Piece] = {}
        """Our lines to the second index and to the wiki, by target."""
        for piece in self.index.pieces:
            self._sort(piece)
        self._end = min(self.signposts.values(), key=lambda piece: piece.start, default=None)
        passages = [item for item in self.items if item.role is Role.PASSAGE]
        self.items = [item for item in self.items if item.role is not Role.PASSAGE]
        self.items += sections.with_pointers(survey, self.index, pending, passages, self._end)
        for item in (*self._returning(), *self._offered()):
            self._admit(item)
        for target, line in self._signs.items():
            if target not in self.signposts and not self._is_kept_link(target):
                self.signposts[target] = self.index.new_piece(line, self._end)

    def _sort(self, piece: Piece) -> None:
        entry, path = self.index.entries.get(piece.start), self.index.path
        mends = [mend for mend in self.mends if piece.start <= mend.start < piece.end]
        text = piece.text
        for mend in sorted(mends, key=lambda mend: -mend.start):
            first, last = int(mend.start - piece.start), int(mend.end - piece.start)
            text = text[:first] + mend.new + text[last:]
        if entry and mends and mends[0].target and mends[0].start < entry.title_start:
            entry = replace(entry, target=mends[0].target)
        alone = entry and text.count("\n") == 1
        if entry and text == self._signs.get(entry.target) and entry.target not in self.signposts:
            self.signposts[entry.target] = piece
        elif not text or piece in self.index.title or (entry and entry.target in self._signs):
            self.fixed[piece] = text
        elif entry and alone and self.memory.is_live(entry):
            self._sort_line(piece, entry, text)
        elif self.deep and not self.pending.edits(path, piece.start, piece.end):
            dead = any(mend.fault is Fault.DEAD for mend in mends)
            self.items.append(self._passage(piece, text, DEAD_LINK if dead else PASSAGE))
        else:
            self.fixed[piece] = text

    def _sort_line(self, piece: Piece, entry: Entry, text: str) -> None:
        item = self._line(piece, entry, text)
        ours = line_mark(text) in self.survey.own_lines
        if self.index.block and not ours and not self._is_held(entry):
            self.fixed[piece] = text  # A block has no second index to keep it in.
        elif not item.text or (self.index.block and ours and self._is_said(item.hook)):
            self.fixed[piece] = ""
        elif item.rank.discredited:
            self.barred.append((item, item.rank.reason))
        else:
            self.items.append(item)

    def _line(self, piece: Piece, entry: Entry, text: str, source: Piece | None = None) -> Item:
        """With a `source`, the line stands there in the second index."""
        path, hook, own = entry.target, entry.hook, self.survey.own_lines
        busy = self.pending.edits(entry.path, entry.start, entry.end)
        if not busy and line_mark(text) in own:  # It follows its note (rule 8).
            offers = self.survey.offers.of(path)
            if all(offer.line != text for offer in offers):
                topic = next((offer for offer in offers if offer.note.is_file), None)
                text, hook = (topic.line, topic.hook) if topic else ("", "")
        note, rank = self.survey.offers.behind(path, hook) or (None, _NO_NOTE)
        role, name = Role.NEWCOMER if source else Role.LINE, note.id if note else path
        item = Item(role, piece, text, rank, entry.title, name, path, hook, source=source)
        if not note or len(hook) <= item.room or busy or rank.doubted or line_mark(text) in own:
            return item
        lasting = self._is_held(entry) or (self.deep and self._takes_detail(note))
        return item.with_hook(hooks.shortened(hook, item.room)) if lasting else item

    def _is_held(self, entry: Entry) -> bool:
        return self.survey.offers.holds(entry.target, entry.hook)

    def _takes_detail(self, note: Note) -> bool:
        in_an_index = bool(self.memory.documents[note.path].entries)
        return not (note.instruction or in_an_index or note.path in self.pending.files)

    def _passage(self, piece: Piece, text: str, bonus: float) -> Item:
        first, last = (
            bisect_left(self._prose, at, key=lambda note: note.start)
            for at in (piece.start, piece.end)
        )
        ranks = self.survey.ranking.notes
        note = max(self._prose[first:last], key=lambda note: ranks[note.id].score, default=None)
        rank = ranks[note.id] if note else _NO_NOTE
        if self.pending.doubts(self.index.path, piece.start, piece.end):
            bonus = PINNED / 2  # Moved, its words would be a new claim and lose their flag.
        title, name = (note.title, note.id) if note else (piece.title, "")
        return Item(Role.PASSAGE, piece, text, rank, title, name, self.index.path, bonus=bonus)

    @cached_property
    def _prose(self) -> list[Note]:
        """The notes in the file of the list."""
        return self.survey.offers.notes_in.get(self.index.path, [])

    @cached_property
    def _linked(self) -> set[str]:
        """The files that the list leads to."""
        found = links(self.survey.budget.text, self.index.path)
        named = {f"{link.target}.md" if link.by_name else link.target for link in found}
        return named | {mend.target for mend in self.mends}

    def _is_kept_link(self, target: str) -> bool:
        """Whether the user links the file in words of their own."""
        kept = links("".join(self.fixed.values()), self.index.path)
        return any(link.target == target for link in kept)

    def _returning(self) -> Iterator[Item]:
        """The lines of the second index, each under the heading that it once had here."""
        if not self.overflow:
            return
        listed = {(item.path, item.note) for item in self.items}
        pieces = [piece for piece in self.overflow.pieces if piece.text.count("\n") == 1]
        top = len(self.overflow.title)
        headed = [p for p in pieces if len(p.under) > top and not self.index.is_tail(p)]
        places = dict(zip(headed, self.index.places(headed), strict=True))
        for piece in pieces:
            entry = self.overflow.entries.get(piece.start)
            if entry and entry.target in self.memory.documents:
                place = places.get(piece) or self.index.new_piece(piece.text, self._end)
                item = self._line(place, entry, piece.text, piece)
                if item.text and (item.path, item.note) not in listed:
                    yield item

    def _offered(self) -> Iterator[Item]:
        offers = self.survey.offers
        for path, notes in offers.notes_in.items():
            for offer in () if notes[0].is_file and self._lines_to(path) else offers.of(path):
                if self._is_listed(offer) or not offers.is_due(offer) or self._is_said(offer.hook):
                    continue
                note, rank = offers.behind(path, offer.hook) or (offer.note, _NO_NOTE)
                doubted = self.survey.ranking.notes[offer.note.id].doubted
                piece = self.index.new_piece(offer.line, self._end)
                rank = replace(rank, doubted=doubted)
                yield Item(
                    Role.NEWCOMER, piece, offer.line, rank, offer.title, note.id, path, offer.hook
                )

    def _lines_to(self, path: str) -> list[Entry]:
        lists = self.index.path, self.overflow and self.overflow.path
        return [entry for entry in self.memory.entries_to.get(path, ()) if entry.path in lists]

    def _is_listed(self, offer: Offer) -> bool:
        lines = self._lines_to(path := offer.note.path)
        if offer.whole:
            return bool(lines) or path in self._linked
        said = [normal(entry.hook).rstrip(".… ") for entry in lines if entry.hook]
        return not offer.hook or normal(hooks.inert(offer.hook)).startswith(tuple(said))

    @cached_property
    def _said(self) -> list[set[str]]:
        return [terms(" ".join([*note.headings, note.text])) for note in self._prose]

    def _is_said(self, hook: str) -> bool:
        """Whether the file of the list says so already."""
        wanted = terms(hook) if self._said else set()
        return bool(wanted) and any(wanted <= said for said in self._said)

    def _admit(self, item: Item) -> None:
        if item.rank.doubted:
            self.barred.append((item, "it is in doubt"))
        elif item.path in self.pending.files:
            self.barred.append((item, "a change to it waits for review"))
        else:
            self.items.append(item)
