"""Gather vectors into groups, by the average likeness of their members."""

from collections.abc import Sequence

import numpy as np

from consolidation.search.vectors import Vectors

CLOSE = 0.17
"""Groups that are this alike are one subject."""
NEAR = 0.12
"""A stray that is this like a group joins it. So do groups, while there are too many."""
AKIN = 0.05
"""Groups that are this alike are related."""
TWINS = 0.3
"""Two notes that are this alike make a subject by themselves."""
ROUNDS = 2
"""How often every note looks for a better group, once the groups are made."""


def clusters(rows: Vectors, bulks: Vectors, *, most: int, largest: int) -> list[list[int]]:
    """Groups of row numbers, largest first. A row that is like no other is in none."""
    groups = _merged(rows, bulks, most, largest, NEAR)
    for _ in range(ROUNDS):
        groups = _sorted_again(rows, bulks, [g for g in groups if _can_stand(rows[g], bulks[g])])
    kept = [group for group in groups if _can_stand(rows[group], bulks[group])]
    strays = sorted(set(range(len(rows))).difference(*kept))
    if len(strays) > 3 * largest:
        kept += [[row] for row in strays]
    if len(kept) > 1.25 * most:  # A mixed page serves a reader better than hundreds of pages do.
        sizes = np.array([bulks[group].sum() for group in kept])
        joined = _merged(centres(rows, kept), sizes, most, largest, -1)
        kept = [[row for number in numbers for row in kept[number]] for numbers in joined]
        kept = [group for group in kept if bulks[group].sum() >= 2]
    return sorted(map(sorted, kept), key=lambda group: (-len(group), group))


def _merged(
    rows: Vectors, bulks: Vectors, most: int, largest: int, least: float
) -> list[list[int]]:
    """Join the most alike: while they are close, or too many and at `least` this alike."""
    likeness = rows @ rows.T
    likeness[bulks[:, None] > largest - bulks] = -np.inf
    np.fill_diagonal(likeness, -np.inf)
    groups, sizes = {row: [row] for row in range(len(rows))}, bulks.copy()
    nearest, best = likeness.argmax(axis=1), likeness.max(axis=1)
    while best[one := int(best.argmax())] >= (least if len(groups) > most else CLOSE):
        other = int(nearest[one])
        if likeness[one, other] != best[one]:  # One of the two has grown since.
            nearest[one] = likeness[one].argmax()
            best[one] = likeness[one, nearest[one]]
            continue
        merged = likeness[one] * sizes[one] + likeness[other] * sizes[other]
        sizes[one] += sizes[other]
        merged /= sizes[one]
        merged[sizes + sizes[one] > largest] = -np.inf
        likeness[one] = likeness[:, one] = merged
        likeness[:, other] = best[other] = -np.inf
        groups[one] += groups.pop(other)
    return list(groups.values())


def _sorted_again(rows: Vectors, bulks: Vectors, groups: list[list[int]]) -> list[list[int]]:
    """Move each row to the group whose other members it is most like, or out of all groups."""
    if not groups:
        return []
    sizes = np.array([len(group) for group in groups])
    likeness = rows @ centres(rows, groups).T
    for number, group in enumerate(groups):
        others = likeness[group, number] * len(group) - (rows[group] ** 2).sum(axis=1)
        own = others / max(len(group) - 1, 1) + 0.01  # In a tie, it stays.
        likeness[group, number] = np.where(bulks[group] > 2, np.inf, own)
    # To be like many notes is less of a chance than to be like two.
    best = (likeness * np.minimum(sizes, 8) ** 0.2).argmax(axis=1)
    best[likeness[np.arange(len(rows)), best] < NEAR] = -1
    return [np.flatnonzero(best == number).tolist() for number in range(len(groups))]


def _can_stand(rows: Vectors, bulks: Vectors) -> bool:
    """Two notes are often alike by chance, so a page of two must be a plain case."""
    return bool(bulks.sum() > 2 or (len(rows) == 2 and rows[0] @ rows[1] >= TWINS))


def centres(rows: Vectors, groups: Sequence[Sequence[int]]) -> Vectors:
    return np.array([rows[list(group)].mean(axis=0) for group in groups], np.float32)


def homes(
    rows: Vectors, chosen: Sequence[int], groups: Sequence[Sequence[int]], least: float
) -> list[int | None]:
    """For each chosen row, the number of the group that it is most like, if like enough."""
    if not groups or not chosen:
        return [None] * len(chosen)
    likeness = rows[list(chosen)] @ centres(rows, groups).T
    return [int(row.argmax()) if row.max() >= least else None for row in likeness]
