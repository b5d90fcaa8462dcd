"""Whether a sentence names a value as the old one or as the new one."""

import re
from enum import Enum, auto

from consolidation.engines.offline.checking import cues
from consolidation.engines.offline.checking.passages import Statement
from consolidation.engines.offline.checking.values import Value


class Role(Enum):
    OLD = auto()
    """"from 5432", "not 5432", "5432 is dead"."""
    NEW = auto()
    """"to 6543", "6543 now"."""
    KEPT = auto()
    """"still 5432"."""
    PLAIN = auto()


def role(statement: Statement, value: Value, own: str = "") -> Role:
    """`own` is a denial that the claim has too, as in "fees stop at $20". It disowns nothing."""
    text = statement.text
    start, end = statement.clause(value.start)
    before, after = text[start : value.start], text[value.end : end]
    lead_in = before.rpartition(": ")[2]
    before = lead_in if lead_in.strip() else before
    before = re.sub(rf"(?i)\b{re.escape(own)}\b", "", before, count=1)
    if value.text[0].isdigit():  # The name is part of it: "from Node 18".
        before = re.sub(r"(?<=from )[A-Z]\w+ $|(?<=to )[A-Z]\w+ $", "", before)
    if cues.BEFORE_NEW.search(before) and not cues.BEFORE_OLD.search(before):
        return Role.OLD if cues.NEGATION.search(before) else Role.NEW
    if cues.BEFORE_OLD.search(before) or cues.AFTER_OLD.match(after):
        return Role.OLD
    predicate = before.rpartition(" is ")[2]
    if any(cue.search(predicate) for cue in (cues.NEGATION, cues.FORMERLY, cues.ABOLISHED)):
        return Role.OLD
    if cues.STILL.search(text[start:end]):
        return Role.KEPT
    return Role.NEW if cues.CHANGE.search(after) else Role.PLAIN
