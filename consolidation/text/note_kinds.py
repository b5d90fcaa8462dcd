"""Tell rules, commands, failed approaches and decisions from other notes, by their wording."""

import re

from consolidation.text.tokens import words

_EXCEPTIONS = frozenset({"except", "unless"})
_CONDITIONS = _EXCEPTIONS | {"only", "until"}
_RULE = re.compile(
    r"(?:^|[.:;!*—] ?|- )(?:always|never|do not|don['’]t)\b"
    r"|\b(?:must(?: not| never| always)? |user (?:prefers|wants|insists))",
    re.IGNORECASE | re.MULTILINE,
)
_ADVICE = re.compile(r"\b(?:always|must|instead)\b", re.IGNORECASE)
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
_USER_HEADING = re.compile(r"\b(?:preferences|feedback|user rules|about (?:me|the user))\b", re.I)
_RULE_HEADING = re.compile(
    r"\b(?:rules?|conventions?|critical|important|gotchas?|pitfalls?|traps?|known issues)\b", re.I
)


def is_rule(text: str) -> bool:
    """Whether the text says what must always or never be done, or what the user wants."""
    return bool(_RULE.search(text))


def has_command(text: str) -> bool:
    """Whether the text holds a shell command or a block of code."""
    return bool(_COMMAND.search(text))


def has_failure(text: str) -> bool:
    """Whether the text says that something failed, or warns against it."""
    return bool(_FAILURE.search(text))


def has_reason(text: str) -> bool:
    """Whether the text records a decision or gives a reason."""
    return bool(_REASON.search(text))


def has_exception(text: str) -> bool:
    """Whether the text makes an exception to what it says."""
    return not _EXCEPTIONS.isdisjoint(words(text))


def has_condition(text: str) -> bool:
    """Whether the text makes an exception, or limits what it says in another way."""
    return not _CONDITIONS.isdisjoint(words(text))


def is_actionable(text: str) -> bool:
    """Whether the text holds a command, a failure, a reason or advice."""
    return any(pattern.search(text) for pattern in (_COMMAND, _FAILURE, _REASON, _ADVICE))


def heads_preferences(heading: str) -> bool:
    """Whether a heading announces notes about the user."""
    return bool(_USER_HEADING.search(heading))


def heads_rules(heading: str) -> bool:
    """Whether a heading announces rules or traps."""
    return bool(_RULE_HEADING.search(heading))
