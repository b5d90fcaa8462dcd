"""Whether a new value is given to the claim's own subject, and to the whole of it."""

import re
from itertools import pairwise

from consolidation.engines.offline.checking import cues
from consolidation.engines.offline.checking.signals.slots import Slot
from consolidation.engines.offline.checking.stems import absent, all_stems, stems, topical
from consolidation.engines.offline.checking.values import Kind, fit


def is_in_doubt(slot: Slot) -> bool:
    said, new = slot.link.statement, slot.rivals[0]
    start, end = said.clause(new.start)
    before = said.text[start : new.start]
    if cues.FORMER.search(before) and not cues.FORMER.search(slot.link.belief.text):
        return True
    if _has_further_noun(slot) or _is_for_some_days(slot, start, end) or _keeps_number(slot):
        return True
    if slot.is_echoed and cues.OBJECTION.match(slot.link.passage.text):
        return False  # The agent has just named the subject.
    subject = _subject(before)
    if re.fullmatch(r" ?\w+ (?:on|with) ", subject):
        subject = ""  # An order, as "settle on 8" is.
    if re.match(r"(?i)\W*their ", subject) and re.match(r"(?:The|Our|My) [a-z]", slot.lead_in):
        return True
    return _is_another(slot, subject) or _is_a_part(slot, subject, said.text[start:end])


def _subject(words: str) -> str:
    """What stands before the verb, or is the object of a change. A heading is left out."""
    found = cues.SUBJECT.match(words)
    parts = reversed((found["subject"] if found else words).split(": "))
    return cues.CHANGE.sub("", next(filter(topical, parts), ""))


def _foreign(slot: Slot, words: str) -> set[str]:
    belief, new = slot.link.belief, slot.rivals[0]
    own = stems(f"{belief.text.replace('-', '')} {new.text} {cues.SETTINGS}") | {new.unit}
    return absent(topical(words) - own, belief.topic.stems)


def _is_another(slot: Slot, subject: str) -> bool:
    """Each side has a word that the other lacks: the studio's kiln hire is not its rent."""
    link, ours = slot.link, _subject(slot.lead_in)
    if ours == slot.lead_in:  # Its last word is the verb, which people vary freely.
        ours = " ".join([word for word in ours.split() if topical(word)][:-1])
    heard = link.statement.stems | (frozenset() if link.passage.by_user else link.passage.frame)
    return bool(_foreign(slot, subject) and absent(topical(ours), heard))


def _is_a_part(slot: Slot, subject: str, clause: str) -> bool:
    """ "Laptop backups", "Tom's manager" and "the timeout for uploads" are not the note's."""
    ours = topical(slot.lead_in) & slot.link.belief.topic.title
    pairs = pairwise(subject.replace("'s ", " ").split())
    narrowing = [word for word, head in pairs if stems(head) & ours]
    narrowing += re.findall(r"(?i)\b(?:for|in) (?:the )?(\w+)", subject)
    narrowing += re.findall(r"\bfor ([a-z]+)", clause)
    return bool(_foreign(slot, " ".join(narrowing)))


def _has_further_noun(slot: Slot) -> bool:
    """As "the staging database replica" has."""
    belief, text = slot.link.belief, slot.link.statement.text
    said = all_stems(text)
    foreign = _foreign(slot, cues.CHANGE.sub("", text[: slot.rivals[0].start]))
    return any(
        first in belief.topic.title
        and second in foreign - stems(cues.ATTRIBUTES)
        and third in {*belief.stems, "is"}
        for first, second, third in zip(said, said[1:], said[2:], strict=False)
    )


def _is_for_some_days(slot: Slot, start: int, end: int) -> bool:
    """ "On Fridays", "monthly backups". A change that was made on a Friday holds for all days."""
    said, topic = slot.link.statement, slot.link.belief.topic
    is_dated = cues.CHANGE.search(cues.INSTEAD.sub("", said.text))
    return any(
        value.unit == "frequency" or value.text.endswith("days") or not is_dated
        for value in said.values
        if start <= value.start < end and value.unit in ("frequency", "weekday")
        if absent(stems(value.text), topic.stems) and not any(fit(v, value) for v in topic.values)
    )


def _keeps_number(slot: Slot) -> bool:
    """The old number is there with another noun: "6 women of 10 people" keeps a team of 10."""
    said = slot.link.statement.values
    return slot.old.kind is Kind.NUMBER and not slot.named_in and any(map(slot.old.equals, said))
