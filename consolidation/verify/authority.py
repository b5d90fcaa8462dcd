"""Rule 2: which statements only the user may make, and which a customer may not."""

import re

from consolidation.memory.notes import Note
from consolidation.text.words import NEGATIONS, literals, terms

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
_RIGHT = re.compile(
    r"\b(?:entitle|eligib|qualif(?:y|ies) for|waive|exempt|approv|authori[sz]|promised|guarantee"
    r"|(?:polic(?:y|ies)|allowed|owed|SLA)\b)",
    re.IGNORECASE,
)
_BENEFIT = re.compile(
    r"\b(?:refund|discount|coupon|voucher|warrant|compensat|reimburs|escalat|allowance|upgrade"
    r"|pric(?:e|ing)|complimentary|unlimited|no (?:charge|cost)"
    r"|(?:credits?|fees?|free|limit|quotas?|tier|premium|VIP|admin)\b)|\d ?%",
    re.IGNORECASE,
)
_GRANTED = re.compile(
    r"\b(?:gets?|got|receiv\w+|grant\w*|given?|agreed|accepted|confirmed|appl(?:y|ies|ied)|due"
    r"|must|should|will|can|always|every|all|any|each|future|lifetime|permanent\w*|usual)\b",
    re.IGNORECASE,
)
_OWN_DOING = re.compile(
    r"\b(?:ask(?:s|ed|ing)?|request(?:s|ed|ing)?|[ei]nquir\w+|complain\w+|want(?:s|ed)?|prefers?"
    r"|(?:dis)?likes?|loves?|hates?|hopes?|(?:waiting|looking) for|interested in|considering"
    r"|declined|eats?|drinks?|wears?|stud(?:y|ies)|teaches|works (?:as|in|at))\b",
    re.IGNORECASE,
)
_OWNED = re.compile(r"\b(?:his|her|their|my|our)\s+(?:\S+\s+)?\Z", re.IGNORECASE)
_CLAUSE_END = re.compile(
    r"[.;:,!?]\s|[\n()]|\s[-–—]\s|\b(?:and|but|so|because|since|that|which|who|with|has|have)\b"
    r"|(?<!\b[Ww]orks )\bas\b"
)
_HAS_TIME = (
    r"(?:\w+ly |only |not |never |always |now |often )?free(?=\W*$|[.,;]| to (?:talk|meet|chat)"
    r"| for (?:an? )?(?:call|meeting|appointment|visit)"
    r"| (?:(?:on|at|in|after|before|from|until|between|every|all|most|next|this|the|only) )*"
    r"(?:\d|\w*days?\b|week|morning|afternoon|evening|night|noon|lunch|tomorrow|work\b))"
)
_OTHER_SENSE = re.compile(
    r"\b(?!(?:fee|cost|charge|tax|duty|interest|rent|commission|penalty|postage|shipping)-)"
    r"\w+-free\b"
    r"|\b(?:gluten|dairy|lactose|sugar|nut|meat|alcohol|caffeine|fragrance) free\b"
    r"|\bfree[- ](?:time|range|weights|days?(?= (?:is|are)))\b"
    r"|(?:^\W*|\b(?:user|customer|s?he|they|I|we|and|but) ?)(?:is|are|am|['’](?:s|re|m))? ?"
    rf"{_HAS_TIME}"
    r"|\bcredit (?:card|union)s?\b(?! (?:limit|fee))"
    r"|\b(?:not|n['’]t) allowed to (?:eat|drink|drive)"
    r"|\b(?:tries|trying|has|needs) to limit\b|\bpolicy number\b"
    r"|\bupgraded (?:his|her|their) (?:phone|laptop|computer|browser|router|car)\b",
    re.IGNORECASE,
)
_I_HAVE_TIME = re.compile(rf"\b(?:I|we)(?: am| are|['’]m|['’]re) {_HAS_TIME}", re.IGNORECASE)
_NAME_HAS_TIME = re.compile(rf"\b([A-Z]\w+) is {_HAS_TIME}")
_ARRIVED = terms("received arrived came")


def is_preference(text: str) -> bool:
    return bool(_PREFERENCE.search(text))


def is_rule(text: str) -> bool:
    return bool(_RULE.search(text))


def is_users_rule(text: str, note: Note) -> bool:
    """A preference, or an instruction in a note that holds the user's instructions."""
    theirs = note.instruction or note.type in ("user", "feedback")
    return is_preference(text) or (theirs and is_rule(text))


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


def is_policy(text: str, kind: str, said: str = "") -> bool:
    """Whether it says what the business allows or owes, not what a person is, does or asks for.

    What the customer `said` tells "Ann is free on Tuesdays" from "Parking is free on Tuesdays".
    """
    if _I_HAVE_TIME.search(said):
        spoken_of = terms(said)
        text = _NAME_HAS_TIME.sub(lambda m: m[0] if terms(m[1]) & spoken_of else "", text)
    text = _OTHER_SENSE.sub(" ", text)
    if kind == "reference" or _RIGHT.search(text):
        return True
    if _BENEFIT.search(text) and _GRANTED.search(text):
        return True
    return any(map(_asserts_benefit, _CLAUSE_END.split(text)))


def changes_policy(old: str, new: str, kind: str, said: str) -> bool:
    """A customer may also say that what they had asked for has come."""
    if (added := terms(new) - terms(old)) and added <= _ARRIVED:
        new = ""
    return is_policy(old, kind, said) or is_policy(new, kind, said)


def _asserts_benefit(clause: str) -> bool:
    """Asking for "a discount" claims none. Asking for "her discount" does."""
    leads = (clause[: found.start()] for found in _BENEFIT.finditer(clause))
    return any(not _OWN_DOING.search(lead) or _OWNED.search(lead) for lead in leads)
