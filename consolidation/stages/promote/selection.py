"""Choose what the list holds. A line stays whole, or moves whole to the overflow file (rule 8)."""

from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, datetime
from functools import cached_property

from consolidation.changes import log
from consolidation.changes.model import LIST_SLOT, Change, Kind, Status
from consolidation.stages.own_lines import OwnLines
from consolidation.stages.promote.candidates import ListCandidate, ListCandidates
from consolidation.stages.promote.index_file import Piece, Texts
from consolidation.stages.promote.injected_list import InjectedList, Size
from consolidation.stages.promote.lines import LONGEST_LINE
from consolidation.stages.promote.ranking import PINNED, Ranking
from consolidation.stages.wiki.files import index_path
from consolidation.store.database import Database

NEARLY_FULL = 0.75
"""Above this share of its target size, the list takes nothing back that has not proved its worth.

The agent's next line would only push it out again.
"""


class Declined:
    """What the rejected and undone changes would have done to the index (rule 9)."""

    def __init__(self, changes: Sequence[Change], index: str) -> None:
        def lines(texts: Iterable[str | None]) -> set[str]:
            return {line.strip() for text in texts for line in (text or "").split("\n")} - {""}

        edits = [edit for change in changes for edit in change.edits if edit.path == index]
        old, new = lines(edit.old for edit in edits), lines(edit.new for edit in edits)
        self.additions, self.removals = new - old, old - new
        times = (change.decided_at or change.proposed_at for change in changes)
        self.latest = max(times, default=datetime.min.replace(tzinfo=UTC))


class ListSelection:
    """The candidates that the list is to hold.

    Only a note that has proved its worth displaces another. The rest take the room that is left.
    """

    def __init__(self, db: Database, listed: InjectedList) -> None:
        scope, memory, path = listed.scope, listed.memory, listed.index.path
        self.listed = listed
        self.slot = LIST_SLOT + path + (f"@{scope.options.budget}" if listed.has_budget else "")
        """It names the budget, so what was declined under one is proposed again under another."""
        may_have_wiki = memory.notes and (scope.options.render_wiki or memory.pages)
        self._wiki = index_path(memory) if may_have_wiki else None
        self._has_wiki = self._wiki in memory.pages

        pending = [change for change in log.pending(db) if not change.derived]
        self._reserve = _growth(listed, pending)
        declined = log.listed(db, [Status.REJECTED, Status.UNDONE], [Kind.INJECT])
        self._declined = Declined(
            [change for change in declined if "@" not in change.slot or change.slot == self.slot],
            path,
        )
        flags = log.listed(db, [Status.APPLIED], [Kind.FLAG])
        flagged = filter(None, (memory.claims.get(key) for flag in flags for key in flag.claims))
        self._flagged = [c.start for c in flagged if c.path == memory.by_id[c.note].path == path]

        found = ListCandidates(
            listed, Ranking(scope, db, memory, pending), OwnLines(db), self._wiki
        )
        self.candidates, self._fixed = found.all, found.fixed
        self._barred = {c: why for c in self.candidates if (why := self._objection(c))}
        self._eligible = [c for c in self.candidates if c not in self._barred]
        self.chosen = self._choose(overflows=False)
        if self.overflows:  # The link to the overflow file needs room too.
            self.chosen = self._choose(overflows=True)

    @property
    def promoted(self) -> list[ListCandidate]:
        return [c for c in self.chosen if not c.is_listed]

    @property
    def demoted(self) -> list[ListCandidate]:
        return [c for c in (*self._eligible, *self._barred) if c.is_listed and c not in self.chosen]

    @property
    def overflows(self) -> bool:
        """Whether the overflow file holds anything afterwards."""
        overflow, returning = self.listed.overflow, {c.in_overflow for c in self.chosen}
        return bool(overflow and (not returning.issuperset(overflow.pieces) or self.demoted))

    @cached_property
    def texts(self) -> Texts:
        """The pieces of the index afterwards."""
        return self._texts(self.chosen, self.overflows, self._has_wiki)

    def kept_out(self, *, with_overflow: bool = False) -> list[tuple[ListCandidate, str]]:
        """Return what is not listed and is not promoted, with the reason, best first."""
        left = (c for c in self.candidates if not c.is_listed and c not in self.chosen)
        wanted = [c for c in left if with_overflow or not c.in_overflow]
        wanted.sort(key=lambda c: c.order)
        return [(c, self._barred.get(c) or f"no room; {c.rank.reason}") for c in wanted]

    def _objection(self, candidate: ListCandidate) -> str | None:
        """Return why the candidate may not stay or enter, however much room there is."""
        listed, declined, rank = self.listed, self._declined, candidate.rank
        if candidate.is_listed:
            is_movable = candidate.is_ours or (listed.has_budget and not listed.index.block)
            is_kept = candidate.text.strip() in declined.removals
            must_go = rank.discredited and candidate.path != listed.index.path
            return rank.reason if must_go and is_movable and not is_kept else None
        if rank.pinned:
            return None
        if rank.doubted:
            return "it is in doubt"
        # No runner-up takes the room of a line that a person declined.
        if declined.additions and rank.active <= declined.latest:
            return "a change to the list was declined"
        return None

    def _choose(self, *, overflows: bool) -> dict[ListCandidate, None]:
        """Keep the lines that may not leave, and then add the best of the rest while they fit."""
        listed = self.listed

        def size(chosen: Collection[ListCandidate]) -> Size:
            """Count also the link to a wiki that is to come, and what pending changes would add."""
            texts = self._texts(chosen, overflows, bool(self._wiki))
            return listed.size_with(texts) + self._reserve

        present = [c for c in self._eligible if c.is_listed]
        texts = self._texts(present, overflows, self._has_wiki)
        is_over = not listed.size_with(texts).within(listed.limit)
        chosen = dict.fromkeys(c for c in present if not self._may_leave(c, is_over))
        contest = [c for c in self._eligible if c not in chosen]
        if (
            overflows
            and not size(present).within(listed.target, NEARLY_FULL)
            and not size(self._eligible).within(listed.target)
        ):
            worst = max((c.order for c in contest if c.is_listed), default=(-PINNED / 2, 0))
            contest = [
                c
                for c in contest
                if c.is_listed or (c.rank.proven and (c.order < worst or not c.in_overflow))
            ]
        contest.sort(key=lambda c: (not (c.is_listed or c.rank.proven), c.order))
        used, is_contested = size(chosen), is_over
        for candidate in contest:
            at_least = used + listed.size(candidate.text)
            is_optional = candidate.is_ours and not (candidate.rank.pinned or candidate.is_listed)
            room = listed.own_target if is_optional else listed.target
            if candidate.is_listed and not is_contested:
                chosen[candidate], used = None, at_least
            elif at_least.within(room) and (grown := size([*chosen, candidate])).within(room):
                chosen[candidate], used, is_contested = None, grown, True
        return chosen

    def _may_leave(self, candidate: ListCandidate, is_over: bool) -> bool:
        """Whether a line that is listed now has to compete for its place."""
        listed, declined, piece = self.listed, self._declined, candidate.piece
        may_move_theirs = not listed.index.block and (is_over or listed.has_budget)
        # A claim that moved would lose the flag that a person accepted.
        is_flagged = any(piece.start <= start < piece.end for start in self._flagged)
        is_kept = candidate.text.strip() in declined.removals
        if is_flagged or is_kept or not (candidate.is_ours or may_move_theirs):
            return False
        # After a person kept lines in, others do not leave in their stead, except for a pin.
        return (
            not declined.removals
            or candidate.rank.active > declined.latest
            or any(other.rank.pinned and not other.is_listed for other in self._eligible)
        )

    def _texts(self, chosen: Iterable[ListCandidate], overflows: bool, has_wiki: bool) -> Texts:
        wanted = {self.listed.overflow_link: overflows, self.listed.wiki_link: has_wiki}
        footer = {piece: line for line, piece in self._footer.items() if wanted[line]}
        return self._fixed | footer | {c.piece: c.text for c in chosen}

    @cached_property
    def _footer(self) -> dict[str, Piece]:
        """The places of our links to the overflow file and the wiki, after all new lines."""
        listed = self.listed
        found = {piece.text: piece for piece in listed.footer}
        if listed.overflow and listed.overflow.path not in listed.text:
            found.setdefault(listed.overflow_link, listed.new_line(listed.overflow_link))
        # The change that adds the wiki also adds its link, if there is a list by then.
        if listed.wiki_link and not (listed.text and self._has_wiki):
            found.setdefault(listed.wiki_link, listed.index.new_piece(listed.wiki_link, None))
        return found


def _growth(listed: InjectedList, pending: Sequence[Change]) -> Size:
    """Return the most that accepting the pending changes would add to the list."""
    added = sum(change.kind is Kind.ADD for change in pending)
    edits = (edit for change in pending for edit in change.edits if edit.path == listed.index.path)
    longer = sum(max(len(edit.new or "") - len(edit.old or ""), 0) for edit in edits)
    return Size(min(longer + added * LONGEST_LINE, listed.limit.bytes // 5), added)
