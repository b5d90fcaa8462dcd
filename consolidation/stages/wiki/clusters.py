"""Gather vectors into groups, by the average likeness of their members."""

from collections.abc import Sequence

import numpy as np

from consolidation.search.vectors import Vectors

CLOSE = 0.17
"""Groups that are this alike are one subject."""
NEAR = 0.10
"""A stray that is this like a group joins it. So do groups, while there are too many."""
AKIN = 0.05
"""Groups that are this alike are related."""
SMALLEST = 2


def clusters(rows: Vectors, *, most: int, largest: int) -> list[list[int]]:
    """Groups of row numbers, largest first. A row that is like no other is in none."""
    likeness = rows @ rows.T
    np.fill_diagonal(likeness, -np.inf)
    groups = {row: [row] for row in range(len(rows))}
    sizes = np.ones(len(rows), np.float32)
    nearest, best = likeness.argmax(axis=1), likeness.max(axis=1)
    while True:
        one = int(best.argmax())
        if best[one] < (NEAR / 2 if len(groups) > most else CLOSE):
            break
        other = int(nearest[one])
        if other not in groups or likeness[one, other] != best[one]:  # It was merged since.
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
    kept = [group for group in groups.values() if len(group) >= SMALLEST]
    strays = [row for group in groups.values() if len(group) < SMALLEST for row in group]
    for row, home in zip(strays, homes(rows, strays, kept, NEAR), strict=True):
        if home is not None:
            kept[home].append(row)
    return sorted(map(sorted, kept), key=lambda group: (-len(group), group))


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
