"""Tell commands, failed approaches and decisions from other notes, by how they are written."""

import re

from consolidation.text.words import first_sentence

COMMANDS, FAILED, DECISIONS = "Commands", "What failed, and what to avoid", "Decisions and reasons"
FACTS, DOUBTED = "Facts", "In doubt"
HEADINGS = (COMMANDS, FAILED, DECISIONS, FACTS, DOUBTED)

_COMMAND = re.compile(r"(?<![^\s(*])`(?:\./[^`\n]+|[a-z][\w./-]* [-\w./'\"][^`\n]*)`|```|~~~")
_FAILURE = re.compile(
    r"(?:^|[.;:!—] |\n)[\W\d]*(?:never|do not|don['’]t|avoid|beware|warning|gotcha)\b"
    r"|\b(?:(?:did|does|do)(?: not|n['’]t) (?:work|help)|fail(?:s|ed)|br(?:oke|eaks)|must not"
    r"|we tried)\b",
    re.IGNORECASE,
)
_REASON = re.compile(
    r"\b(?:why|reason|rationale|decision)\W{0,2}:|\b(?:because|decided|chose|so that)\b",
    re.IGNORECASE,
)
_RULE = re.compile(r"\b(?:always|must|instead)\b", re.IGNORECASE)


def heading_for(text: str) -> str:
    """The section for a note. How it opens counts for more than what it goes on to say."""
    opening = first_sentence(text)
    if _FAILURE.search(opening):
        return FAILED
    if _COMMAND.search(opening):
        return COMMANDS
    return DECISIONS if _REASON.search(text) else COMMANDS if _COMMAND.search(text) else FACTS


def is_useful(paragraph: str) -> bool:
    """Whether a part of a long note holds a command, a failure, a reason or a rule."""
    return any(pattern.search(paragraph) for pattern in (_COMMAND, _FAILURE, _REASON, _RULE))
