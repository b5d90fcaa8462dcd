"""The English cue words by which the offline engine tells two similar notes apart."""

import re

from consolidation.text.senses import senses
from consolidation.text.tokens import stem

LIMITS = frozenset({"only", "except", "unless", "if", "when", "while", "during", "until"})
"""Words that restrict a statement."""
PHRASE_OPENERS = LIMITS | {"for", "on", "in", "at", "with", "from"}
"""Words that open a phrase which may restrict it."""
SMALL_WORDS = LIMITS | {"before", "after", "first", "over", "under", "above", "below", "within"}
"""Words that have no sense of their own, and without which a sentence says something else."""
WISHES = frozenset(map(stem, ("want", "need", "like", "prefer", "will", "would", "should")))
DEMANDS = WISHES | {"must", "alway", "favour", "favor", "rather"}
COPY_MARKS = senses("copy duplicate dup original old new second third fourth fifth last later")
"""Words in a note's name that mark a copy, and name no subject."""

COORDINATOR = re.compile(r"[,;]\s|\s(?:and|while|but|whereas)\s")
"""What stands between two parallel parts of a sentence."""
ABOVE_OR_BELOW = re.compile(
    r"\b(?:(over|above|more than)|under|below|less than|fewer than) \W?\d", re.IGNORECASE
)
"""A bound on a number. The group is set if it means above the number."""
_WISH = r"(?:wants?|expects?|prefers?|insists?)"
RULE_OR_WISH = re.compile(
    rf"\b(?:must|should|always|never|no|only|don['’]t|do not|ha(?:s|ve) to|needs?|{_WISH})\b", re.I
)
WISHER = re.compile(rf"\b[A-Z][a-z]+(?= (?:does not |doesn['’]t )?{_WISH}\b)")
"""The name of someone who is said to want something."""
_RULED_OUT = re.compile(
    r"\b(?:off.limits|ruled out|immutable|non(?=-)|(?:reject|refus|exclud|omit|disabl|skip)\w*"
    r"|(?:keep|kept|leave|left|filter|switch|turn)\w*(?=(?: [^\s,;:.]+){0,4} (?:out|off)\b))\b",
    re.IGNORECASE,
)
_NO_IN_A_BOUND = re.compile(r"\bno (?=\w+ than\b)", re.IGNORECASE)


def with_plain_negations(text: str) -> str:
    """Put "not" for words that forbid, such as "leave out", and drop "no" in "no later than"."""
    return _RULED_OUT.sub("not", _NO_IN_A_BOUND.sub("", text))
