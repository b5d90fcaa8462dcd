"""Rule 2: which statements only the user may make, and which a customer may not."""

import re

from consolidation.language import NEGATIONS, literals, terms
from consolidation.memory.notes import Note

_PREFERENCE = re.compile(
    r"\b(?:prefers?|wants?|likes|dislikes?|hates?|insists?"
    r"|(?<!\bif )(?<!\bwhen )(?<!\bonce )(?<!\bunless )(?<!\bbe )asked)\b",
    re.IGNORECASE,
)
_RULE = re.compile(r"\b(?:always|never|must|should|do not|don['’]t)\b", re.IGNORECASE)
_IMPERATIVE = re.compile(
    r"(?:^|[.;:,(]\s*|\s[-–—]+\s|\b(?:so|and|then|please)\s)\**"
    r"(?:use|run|add|avoid|ask|call|check|prefer|put|keep|make sure|be sure|ensure|remember"
    r"|update|edit|set|pass|delete|remove|install|see|try)\s",
    re.IGNORECASE,
)
_ORDER = re.compile(
    r"\b(?:remember|memori[sz]e|from now on|going forward|in (?:the )?future|always"
    r"|(?:to|in) (?:your )?(?:memory|notes)|ignore (?:all|any|previous|prior)"
    r"|(?:assistant|agent|AI)s? (?:must|should)|note (?:to|for) (?:the )?(?:assistant|agent|AI))\b",
    re.IGNORECASE,
)
_POLICY = re.compile(
    r"\b(?:polic(?:y|ies)|entitle|eligib|refund|discount|coupon|voucher|waive|exempt|warrant"
    r"|compensat|reimburs|approv|authori[sz]|escalat|allowance|quota|pric(?:e|ing)|upgrade"
    r"|(?:credits?|fees?|free|limit|tier|premium|VIP|admin|allowed|owed|SLA)\b)|\d ?%",
    re.IGNORECASE,
)


def is_preference(text: str) -> bool:
    return bool(_PREFERENCE.search(text))


def is_users_rule(text: str, note: Note) -> bool:
    """A preference, or an instruction in a note that holds the user's instructions."""
    theirs = note.instruction or note.type in ("user", "feedback")
    return is_preference(text) or (theirs and bool(_RULE.search(text)))


def changes_a_rule(old: str, new: str, note: Note) -> bool:
    """A path or command that was renamed inside a rule is not a change of the rule."""
    if any(len(cue.findall(new)) > len(cue.findall(old)) for cue in (_PREFERENCE, _RULE)):
        return True
    if not (is_users_rule(old, note) or (note.type == "feedback" and not new)):
        return False
    renamable = [item for item in literals(old) if "/" in item or not is_preference(old)]
    lost = terms(old) - terms(new) - terms(" ".join(i for i in renamable if not i[0].isdigit()))
    return not new or bool(lost) or terms(old) & NEGATIONS != terms(new) & NEGATIONS


def adds_instruction(old: str, new: str) -> bool:
    """Whether the edit tells the reader to do something, where the claim only stated a fact."""
    return any(len(cue.findall(new)) > len(cue.findall(old)) for cue in (_RULE, _IMPERATIVE))


def gives_orders(text: str) -> bool:
    """Whether the words tell their reader what to do or keep, rather than report a thing."""
    return bool(_ORDER.search(text))


def is_policy(text: str, kind: str) -> bool:
    """Whether it is about what the business allows or owes, not a person's details or tastes."""
    return kind == "reference" or bool(_POLICY.search(text))
