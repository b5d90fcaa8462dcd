"""Give every passage a subject. One that has a subject keeps it, until its page is too long."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from consolidation.engines.desk import Desk
from consolidation.language import normal
from consolidation.stages.wiki import clusters
from consolidation.stages.wiki.likeness import Likeness, Sample, sample_of
from consolidation.stages.wiki.passages import Library
from consolidation.stages.wiki.record import Past
from consolidation.stages.wiki.subjects import Subject

HANDFUL = 8
"""This many notes need only the index."""
AT_ONCE = 5000
"""Passages that are compared with each other in one matrix."""
SMALL = 8
"""Once the wiki has its fill of pages, it takes this many strays to found another."""
MOST_RELATED = 3


class Grouping:
    """Changes `subjects` in place. Nothing is compared unless something has no subject."""

    def __init__(
        self, desk: Desk, library: Library, subjects: list[Subject], past: Sequence[Past]
    ) -> None:
        self.desk, self.library, self.subjects, self.past = desk, library, subjects, past
        self._keys = list(library.passages)
        self._row = {key: row for row, key in enumerate(self._keys)}
        self._largest = max(16, round(1.3 * len(self._keys) ** 0.5))
        self._most = round(2.3 * len(self._keys) ** 0.5)
        self.founded: list[Subject] = []

    @cached_property
    def likeness(self) -> Likeness:
        """A row for each passage, then one for each claim whose note has gone."""
        samples = [sample_of(self.library, passage) for passage in self.library.passages.values()]
        olds = [self.library.mask(item.old) for item in self._orphans]
        return Likeness([*samples, *(Sample("", old, (old,)) for old in olds)], self.desk.embedder)

    def rows(self, subject: Subject) -> list[int]:
        return [self._row[key] for key in subject.members if key in self._row]

    def living(self) -> list[Subject]:
        return [subject for subject in self.subjects if self.rows(subject)]

    def settle(self) -> None:
        if len(self.library.notes) <= HANDFUL and not self.living():
            return
        placed = {key for subject in self.subjects for key in subject.members}
        if new := [row for key, row in self._row.items() if key not in placed]:
            self._place(new)
        if self._orphans:
            self._place_orphans()

    def relate(self) -> None:
        """Give each new subject the pages most like it, once all have their paths."""
        subjects = self._proper()
        if not self.founded or not subjects:
            return
        centres = clusters.centres(self.likeness.rows, [self.rows(s) for s in subjects])
        for subject in self.founded:
            near = centres @ self.likeness.rows[self.rows(subject)].mean(axis=0)
            best = [subjects[n] for n in (-near).argsort(kind="stable") if near[n] >= clusters.AKIN]
            subject.related = [other.path for other in best if other is not subject][:MOST_RELATED]

    def histories(self) -> dict[str, list[Past]]:
        """By the path of the page that tells them. What no page does is under ''."""
        homes = {key: subject.path for subject in self.living() for key in subject.members}
        found = defaultdict(list)
        for item in self.past:
            found[homes.get(self._anchor(item), homes.get(item.claim, ""))].append(item)
        return found

    def _proper(self) -> list[Subject]:
        return [subject for subject in self.living() if not subject.loose]

    def _place(self, new: list[int]) -> None:
        loose = next((subject for subject in self.subjects if subject.loose), Subject(loose=True))
        crowded = len(self._proper()) >= self._most
        strays = self._join(new, clusters.NEAR if crowded else clusters.CLOSE)
        for start in range(0, len(strays), AT_ONCE):
            # A note that was alone until now may have found its like.
            rows = [*self.rows(loose)[-AT_ONCE:], *strays[start : start + AT_ONCE]]
            fresh = set(strays)
            room = max(self._most - len(self._proper()), self._most // 2)
            for group in self._clusters(rows, room):
                if fresh.intersection(group) and (len(group) >= SMALL or not crowded):
                    self._found(group, loose)
        placed = {key for subject in self.subjects for key in subject.members}
        strays = self._join([row for row in strays if self._keys[row] not in placed], clusters.NEAR)
        loose.members += [self._keys[row] for row in strays]
        for subject in self._proper():
            if len(rows := self.rows(subject)) > 2 * self._largest:
                for group in list(self._clusters(rows[:AT_ONCE], len(rows) // self._largest + 1))[
                    1:
                ]:
                    self._found(group, subject)
        if loose.members and self._proper() and not any(s.loose for s in self.subjects):
            self.subjects.append(loose)

    def _clusters(self, rows: list[int], most: int) -> Iterator[list[int]]:
        vectors, bulks = self.likeness.rows[rows], self.likeness.bulks[rows]
        for group in clusters.clusters(vectors, bulks, most=most, largest=self._largest):
            yield [rows[n] for n in group]

    def _join(self, rows: list[int], least: float) -> list[int]:
        """Put each row in the subject most like it, and return those that are like none."""
        subjects = self._proper()
        homes = clusters.homes(self.likeness.rows, rows, [self.rows(s) for s in subjects], least)
        for row, home in zip(rows, homes, strict=True):
            if home is not None:
                subjects[home].members.append(self._keys[row])
        return [row for row, home in zip(rows, homes, strict=True) if home is None]

    def _found(self, rows: list[int], parent: Subject) -> None:
        subject = Subject(members=[self._keys[row] for row in rows])
        moved = set(subject.members)
        parent.members = [key for key in parent.members if key not in moved]
        self.subjects.append(subject)
        self.founded.append(subject)

    def _anchor(self, item: Past) -> str:
        """The key of the passage that the claim stood in."""
        said = normal(item.new)
        parts = self._parts.get(item.path, ()) if said else ()
        return next((key for key, text in parts if said in text), self.library.key_of(item.path))

    @cached_property
    def _parts(self) -> dict[str, list[tuple[str, str]]]:
        paths = {item.path for item in self.past}
        found: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for key, passage in self.library.passages.items():
            if passage.path in paths:
                found[passage.path] += [(key, normal(note.text)) for note in passage.notes]
        return found

    @cached_property
    def _orphans(self) -> list[Past]:
        placed = {key for subject in self.subjects for key in subject.members} | self._row.keys()
        return [item for item in self.past if not placed & {item.claim, self._anchor(item)}]

    def _place_orphans(self) -> None:
        if subjects := self.living():
            rows = range(len(self._keys), len(self._keys) + len(self._orphans))
            homes = clusters.homes(self.likeness.rows, rows, [self.rows(s) for s in subjects], -1)
            for item, home in zip(self._orphans, homes, strict=True):
                subjects[home or 0].members.append(item.claim)
