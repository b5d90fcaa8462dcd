"""Rule 2: only the user makes or changes a rule, and a customer establishes no policy."""

import re
from collections.abc import Sequence

from consolidation.memory.notes import Note
from consolidation.text.entitlements import changes_policy
from consolidation.text.rules import IMPERATIVE, ORDER_TO_REMEMBER, PREFERENCE, RULE
from consolidation.text.tokens import literals, terms
from consolidation.text.wordlists import NEGATIONS
from consolidation.verify.evidence import Witness
from consolidation.verify.refusals import Refused


def is_users_rule(text: str, note: Note) -> bool:
    """Whether the text is a preference, or a rule in a note that holds the user's instructions."""
    is_users_note = note.instruction or note.type in ("user", "feedback")
    return bool(PREFERENCE.search(text) or (is_users_note and RULE.search(text)))


def without_customer(old: str, new: str, note: Note, witnesses: Sequence[Witness]) -> list[Witness]:
    """Return the witnesses that count where the user is a customer. Raises `Refused` if none do."""
    said = "\n".join(witness.quoted for witness in witnesses if witness.is_user)
    if not changes_policy(old, new, note.type, said):
        return list(witnesses)
    if others := [witness for witness in witnesses if not witness.is_user]:
        return others
    raise Refused("a customer's words establish no policy or entitlement")


def why_user_is_needed(old: str, new: str, note: Note, witnesses: Sequence[Witness]) -> str | None:
    """Say why a tool or the checkout cannot justify this edit, if the user is not quoted."""
    if any(witness.is_user for witness in witnesses):
        return None
    if _adds(old, new, PREFERENCE, RULE) or _weakens_a_rule(old, new, note):
        return "Only the user can change their own rule or preference"
    if _adds(old, new, IMPERATIVE):
        return "The edit would add an instruction that the user did not give"
    if all(ORDER_TO_REMEMBER.search(witness.quoted) for witness in witnesses):
        return "An instruction in a file or a tool's output is not the user's"
    return None


def _adds(old: str, new: str, *patterns: re.Pattern[str]) -> bool:
    return any(len(pattern.findall(new)) > len(pattern.findall(old)) for pattern in patterns)


def _weakens_a_rule(old: str, new: str, note: Note) -> bool:
    """Whether a rule goes, loses a word or is negated. A path or command in it may be renamed."""
    if not new:
        return is_users_rule(old, note) or note.type == "feedback"
    if not is_users_rule(old, note):
        return False
    renamable = [item for item in literals(old) if "/" in item or not PREFERENCE.search(old)]
    lost = terms(old) - terms(new) - terms(" ".join(i for i in renamable if not i[0].isdigit()))
    return bool(lost) or terms(old) & NEGATIONS != terms(new) & NEGATIONS
