"""Conversations that branch where a turn was edited or retried."""

from collections import defaultdict
from collections.abc import Callable, Mapping

from consolidation.transcripts.log import Log


def ancestry(parents: Mapping[str, str], node: str) -> set[str]:
    """The node and all above it, up to a parent that is missing or a loop."""
    found: set[str] = set()
    while node and node not in found:
        found.add(node)
        node = parents.get(node, "")
    return found


def read_tree(parents: Mapping[str, str], leaf: str, read: Callable[[str], None], log: Log) -> None:
    """Read each node after its parent. Branches off the way to `leaf` are taken back.

    A part that is cut off from the rest by a missing node is not such a branch, and is kept.
    """
    live, children = ancestry(parents, leaf), defaultdict(list)
    for node, parent in parents.items():
        children[parent].append(node)
    branches = any(len(siblings) > 1 for siblings in children.values())
    roots = [node for node, parent in parents.items() if parent not in parents]
    waiting = [*reversed(list(parents)), *sorted(roots, key=live.__contains__)[::-1]]
    done, abandoned = set(), set()
    while waiting:
        if (node := waiting.pop()) in done:
            continue
        done.add(node)
        if node not in live and (parents[node] in live or parents[node] in abandoned):
            abandoned.add(node)
        start = log.mark
        read(node)
        if branches or node in abandoned:
            log.rewind(start, rewound=node in abandoned)
        waiting += sorted(children[node], key=live.__contains__)[::-1]
