"""Read conversations that branch where a turn was edited or retried."""

from collections import defaultdict
from collections.abc import Callable, Mapping

from consolidation.transcripts.log import EventLog
from consolidation.transcripts.times import microseconds


def ancestry(parents: Mapping[str, str], node: str) -> set[str]:
    """Return the node and its ancestors, stopping at a missing parent or a loop."""
    found: set[str] = set()
    while node and node not in found:
        found.add(node)
        node = parents.get(node, "")
    return found


def latest_leaf(parents: Mapping[str, str], time_of: Callable[[str], object]) -> str:
    """Return the newest node with no children, for an export that does not name the current one."""
    inner = set(parents.values())
    leaves = [node for node in reversed(list(parents)) if node not in inner]
    return max(leaves, key=lambda node: microseconds(time_of(node)) or 0, default="")


def read_tree(
    parents: Mapping[str, str], leaf: str, read: Callable[[str], None], log: EventLog
) -> None:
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
        start = log.count
        read(node)
        if branches or node in abandoned:
            log.rewind(start, rewound=node in abandoned)
        waiting += sorted(children[node], key=live.__contains__)[::-1]
