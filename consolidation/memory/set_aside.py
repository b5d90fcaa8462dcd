"""Recognise the files that are no notes: archives, conflicts and a host's scratch (rule 17)."""

import re
from pathlib import PurePosixPath

from consolidation.memory.front_matter import read_front_matter
from consolidation.memory.hosts.layout import Host, Layout
from consolidation.memory.notes import file_text
from consolidation.tally import Tally

_FENCED = re.compile(r"^ *(```|~~~).*?^ *\1", re.DOTALL | re.MULTILINE)
_MARKER = re.compile(r"^(?:<{7,}|>{7,}) [^<>\n]+$|^<{7}\n(?=(?:.*\n)*?={7}$)", re.MULTILINE)

_CONFLICT = r"[ck]onfli[ckt]"
_SURE_COPY = re.compile(
    rf"""conflict-\d{{8}}-\d{{6}} | conflicted\ copy | [(\[]conflict(?:ed)?(?:\ \d+)?[)\]]
       | \( (?=[^()]*{_CONFLICT}) [^()]* \d{{4}}-\d\d-\d\d
       | -\d{{4}}_\w*conflict | \.conflict\d*\. | (?-i:_(?:BACKUP|BASE|LOCAL|REMOTE)_\d+\.)""",
    re.VERBOSE | re.IGNORECASE,
)
"""Names that only a sync or merge tool gives."""
_POSSIBLE_COPY = re.compile(
    rf"(.+?)(?: \d\d?| ?\((?:\d+|[^()]*(?i:{_CONFLICT})[^()]*)\)|(?P<machine>-[A-Z][\w’' -]*))"
)
"""Names that iCloud, Google Drive and OneDrive give, and that a person might give too."""

_RETIRED = "archived|retired|superseded|obsolete|deprecated"
_ARCHIVE_FOLDER = re.compile(
    rf"(?:[\d_-]*|z+[_-]|(?:memory|notes?)[_-])(?:{_RETIRED}|archives?|attic|trash|old)"
    r"(?:[ _-]?(?:\d[\dq_-]*|notes|memory|memories))?_*",
    re.IGNORECASE,
)
_ARCHIVE_FILE = re.compile(
    rf"ARCHIVED?|(?i:memory[._-]archived?\b.*|archived?[_-]\d[\dq_-]*|.+\.(?:archive|{_RETIRED}))"
)
_STAMP = re.compile(rf"(?:is[_-]?)?(?:{_RETIRED})(?:[_-]?(?:at|on|by|date))?")
_OPENCLAW_SCRATCH = re.compile(r"(?:memory/)?(?:dreams\.md$|dreaming/)", re.IGNORECASE)
_UNSET = ("", "false", "no", "null", "none", "~", "0", "[]")


def is_set_aside(layout: Layout, path: str, text: str, tally: Tally) -> bool:
    """Whether the file is to be left unread. If so, the tally is told why."""
    if _is_conflict_copy(layout, path, text):
        tally.problem(
            path,
            "This is a sync tool's conflict copy, and is not read. "
            "Move what you need into the original, and delete it.",
        )
    elif ("<<<<<<<" in text or ">>>>>>>" in text) and _MARKER.search(_FENCED.sub("", text)):
        tally.problem(path, "It holds conflict markers, and is not read until you resolve them.")
    elif layout.host is Host.OPENCLAW and (scratch := _OPENCLAW_SCRATCH.match(path)):
        tally.notice(f"{scratch[0]} is written by OpenClaw's own dreaming, and is not read.")
    elif place := _archive_path(layout, path, text):
        tally.notice(f"{place} is archived, and is not read.")
    else:
        return False
    return True


def _is_conflict_copy(layout: Layout, path: str, text: str) -> bool:
    """Whether a sync or merge tool made the file as a copy of another.

    A name that a person might give counts only beside an original with the same title or lines.
    """
    file = PurePosixPath(path)
    if _SURE_COPY.search(path.rpartition("../")[2]):
        return True
    if not (named := _POSSIBLE_COPY.fullmatch(file.stem)):
        return False
    try:
        original = file_text((layout.root / file.with_stem(named[1])).read_bytes())
    except OSError:
        return False
    (title, lines), (other_title, others) = map(_title_and_lines, (text, original))
    is_alike = not named["machine"] and 2 * len(lines & others) > len(lines | others)
    return is_alike or title == other_title


def _title_and_lines(text: str) -> tuple[str, set[str]]:
    fields, body = read_front_matter(text)
    lines = [line for line in text[body:].split("\n") if line.strip()]
    return fields["name"].value if "name" in fields else "".join(lines[:1]), set(lines)


def _archive_path(layout: Layout, path: str, text: str) -> str:
    """Return the archive folder that holds the file, or the file if it is archived itself.

    An instruction file is never archived, since the agent loads it all the same.
    """
    if layout.in_wiki(path) or path in layout.named:
        return ""
    *folders, name = path.split("/")
    above = len(str(layout.folder).split("/")) if layout.in_folder(path) else 0
    for depth, folder in enumerate(folders[above:], above + 1):
        if _ARCHIVE_FOLDER.fullmatch(folder):
            return "/".join(folders[:depth]) + "/"
    is_stamped = any(
        re.fullmatch(_RETIRED, value) if key in ("status", "state") else _STAMP.fullmatch(key)
        for key, field in read_front_matter(text)[0].items()
        if (value := field.value.partition(" #")[0].lower()) not in _UNSET
    )
    return path if is_stamped or _ARCHIVE_FILE.fullmatch(name.rpartition(".")[0]) else ""
