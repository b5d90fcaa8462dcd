"""Give a page only the difference between two renderings of it, item by item."""

import re

from consolidation.stages.wiki.files import sealed
from consolidation.stages.wiki.stamps import restamped, unstamped


def patched(page: str, old: str, new: str) -> str:
    """The page without the items that only `old` has, and with those that only `new` has.

    A page that lacks an item which must go is written anew, so that no old claim stays on it.
    """
    (title, shown), (_, before), (_, after) = map(_parsed, (page, old, new))
    parts = [title]
    for heading in dict.fromkeys([*after, *shown, *before]):
        items, was, wanted = (sections.get(heading, []) for sections in (shown, before, after))
        gone, come = set(was) - set(wanted), set(wanted) - set(was) - set(items)
        if not gone <= set(items):
            return new
        items = [item for item in items if item not in gone]
        place = 0
        for item in wanted:
            if item in come:
                items.insert(place, item)
            if item in items:
                place = items.index(item) + 1
        parts += ["\n".join([heading, "", *items])] if items else []
    return sealed(restamped("\n\n".join(parts), new, page))


def _parsed(page: str) -> tuple[str, dict[str, list[str]]]:
    """What stands ahead of the sections, and the list items under each heading."""
    title, *sections = re.split(r"\n\n(?=## )", unstamped(page).strip())
    parts = (section.partition("\n\n") for section in sections)
    return title, {heading: re.split(r"\n(?=- |\d+\. )", body) for heading, _, body in parts}
