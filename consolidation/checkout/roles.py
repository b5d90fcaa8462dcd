"""Tell from its path what a tracked file is: instructions, code, a test or a document."""

import re
from enum import IntEnum
from functools import lru_cache

INSTRUCTIONS = re.compile(
    r"""(?:^|/) (?: \.(?:claude|codex|cursor|gemini|agents|windsurf|clinerules|opencode|roo|kiro)
                    /.*\.(?:mdc?|txt)
                  | \.github/(?:agents|prompts|skills)/.*\.md
                  | \.(?:cursorrules|windsurfrules|clinerules|goosehints)
                  | copilot-instructions\.md | [^/]*\.instructions\.md
                  | (?:claude|agents|gemini)\.[\w-]+\.md
                  | (?-i:(?:CLAUDE|AGENTS?|GEMINI|SKILL)\.md) )$
        | ^(?:claude|agents?|gemini)\.md$""",
    re.VERBOSE | re.IGNORECASE,
)
_COPIED = re.compile(
    r"(?:^|/)(?:vendor|node_modules|third[_-]party|dist)/"
    r"|(?:[.-]lock(?:\.json|\.yaml)?|\.sum|\.min\.\w+|\.map|\.snap|\.svg|\.jsonl)$"
)
_DOCUMENT = re.compile(r"\.(?:mdx?|markdown|rst|adoc)$|(?:^|/)(?:docs?/.*\.txt|CHANGE\w*)$", re.I)
_TEST = re.compile(
    r"(?:^|/)(?:\w*_)?(?:tests?|__tests__|specs?|testdata|fixtures)/|[._-](?:test|spec)\.|/test_"
)
_COMMENT = re.compile(r"\s*(?://|/\*|\*(?:\s|$)|#(?:\s|$)|--\s|<!--)")


class Role(IntEnum):
    """What a file is for. Lines are shown in this order, so code comes first."""

    CODE = 0
    TEST = 1
    DOCUMENT = 2
    COPY = 3
    """Vendored, generated or recorded text."""


@lru_cache(maxsize=100_000)
def role(path: str) -> Role:
    if _COPIED.search(path):
        return Role.COPY
    if _DOCUMENT.search(path):
        return Role.DOCUMENT
    return Role.TEST if _TEST.search(f"/{path}") else Role.CODE


def is_instructions(path: str) -> bool:
    """Whether some agent loads the file as its instructions."""
    return bool(INSTRUCTIONS.search(path))


def is_comment(line: str) -> bool:
    return bool(_COMMENT.match(line))
