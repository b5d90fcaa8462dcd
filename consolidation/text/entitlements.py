"""Tell what a business allows or owes from what a customer is, does or asks for."""

import re

from consolidation.text.cues import caseless
from consolidation.text.tokens import terms

_RIGHT = caseless(
    r"\b(?:entitle|eligib|qualif(?:y|ies) for|waive|exempt|approv|authori[sz]|promised|guarantee"
    r"|(?:polic(?:y|ies)|allowed|owed|SLA)\b)"
)
"""Words that claim a right by themselves."""
_BENEFIT = caseless(
    r"\b(?:refund|discount|coupon|voucher|warrant|compensat|reimburs|escalat|allowance|upgrade"
    r"|pric(?:e|ing)|complimentary|unlimited|no (?:charge|cost)"
    r"|(?:credits?|fees?|free|limit|quotas?|tier|premium|VIP|admin)\b)|\d ?%"
)
"""What a business can give. A customer may ask for it, but not declare it theirs."""
_GRANTED = caseless(
    r"\b(?:gets?|got|receiv\w+|grant\w*|given?|agreed|accepted|confirmed|appl(?:y|ies|ied)|due"
    r"|must|should|will|can|always|every|all|any|each|future|lifetime|permanent\w*|usual)\b"
)
_OWN_DOING = caseless(
    r"\b(?:ask(?:s|ed|ing)?|request(?:s|ed|ing)?|[ei]nquir\w+|complain\w+|want(?:s|ed)?|prefers?"
    r"|(?:dis)?likes?|loves?|hates?|hopes?|(?:waiting|looking) for|interested in|considering"
    r"|declined|eats?|drinks?|wears?|stud(?:y|ies)|teaches|works (?:as|in|at))\b"
)
_OWNED = caseless(r"\b(?:his|her|their|my|our)\s+(?:\S+\s+)?\Z")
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
_OTHER_SENSE = caseless(
    r"\b(?!(?:fee|cost|charge|tax|duty|interest|rent|commission|penalty|postage|shipping)-)"
    r"\w+-free\b"
    r"|\b(?:gluten|dairy|lactose|sugar|nut|meat|alcohol|caffeine|fragrance) free\b"
    r"|\bfree[- ](?:time|range|weights|days?(?= (?:is|are)))\b"
    r"|(?:^\W*|\b(?:user|customer|s?he|they|I|we|and|but) ?)(?:is|are|am|['’](?:s|re|m))? ?"
    rf"{_HAS_TIME}"
    r"|\bcredit (?:card|union)s?\b(?! (?:limit|fee))"
    r"|\b(?:not|n['’]t) allowed to (?:eat|drink|drive)"
    r"|\b(?:tries|trying|has|needs) to limit\b|\bpolicy number\b"
    r"|\bupgraded (?:his|her|their) (?:phone|laptop|computer|browser|router|car)\b"
)
"""Those words in an innocent sense, such as "gluten-free" or "I am free on Monday"."""
_I_HAVE_TIME = caseless(rf"\b(?:I|we)(?: am| are|['’]m|['’]re) {_HAS_TIME}")
_NAME_HAS_TIME = re.compile(rf"\b([A-Z]\w+) is {_HAS_TIME}")
_ARRIVED = terms("received arrived came")


def is_policy(text: str, kind: str, said: str = "") -> bool:
    """Whether the text of a note of this `kind` says what the business allows or owes.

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
    """Whether an edit touches a policy. A customer may say that what they asked for has come."""
    if (added := terms(new) - terms(old)) and added <= _ARRIVED:
        new = ""
    return is_policy(old, kind, said) or is_policy(new, kind, said)


def _asserts_benefit(clause: str) -> bool:
    """Whether a clause claims a benefit. Asking for "a discount" does not; "her discount" does."""
    leads = (clause[: found.start()] for found in _BENEFIT.finditer(clause))
    return any(not _OWN_DOING.search(lead) or _OWNED.search(lead) for lead in leads)
