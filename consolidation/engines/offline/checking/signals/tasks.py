"""A task that a note holds open is reported done, or is taken up again."""

import re
from collections.abc import Iterator

from consolidation.engines.offline.checking import cues
from consolidation.engines.offline.checking.links import Link
from consolidation.engines.offline.checking.signs import Says, Sign, level
from consolidation.engines.offline.checking.stems import absent, all_stems, stems, topical
from consolidation.language import IRREGULAR

_OWN_VERB = re.compile(
    r"(?:\b(?:i|we|i've|we've|ive) |^)(?:(?:have|just|already|finally|actually) )*(?=(\w+))",
    re.IGNORECASE,
)


def read(link: Link) -> Iterator[Sign]:
    belief, said, topics = link.belief, link.statement, link.topics
    label, _, task = belief.text.rpartition(": ")
    if not cues.OPEN_TASK.search(label):
        task = cues.OPEN_TASK.sub("", belief.text)
    wanted = stems(task) - stems("user not")
    share = topics.total(wanted & said.stems) / (topics.total(wanted) or 1)
    clause = max(_clauses(said.text), key=lambda part: len(stems(part) & wanted))
    verb = next(iter(all_stems(task)), "")
    named = wanted - {verb} <= said.stems and len(wanted) > 1
    if not _is_closed(clause, said.text, wanted):
        is_brief = len(topical(clause) - wanted) <= 4
        if (
            link.passage.by_user
            and cues.INTENT.search(clause)
            and (is_brief or _is_compact(clause, wanted))
        ):
            if named or share >= 0.6:
                yield Sign(belief, Says.CONFIRMS, said.event, (said.quote,))
            elif share >= 0.5 and topical(clause) & wanted - {verb}:
                yield Sign(belief, Says.WAVERS, said.event, (said.quote,))
        return
    who = "the user" if link.passage.by_user else "a tool"
    reason = f"Task done: {who} reported this finished or dropped."
    foreign = absent(
        topical(cues.TASK_WORDS.sub("", cues.DONE.sub("", clause))), belief.topic.stems
    )
    whole = share == 1 or (share >= 0.6 and not foreign and link.lead > 1)
    whole = whole or (named and not foreign and link.lead > 1)
    if whole and link.passage.by_user:
        sure = link.passage.is_plain and not cues.PARTLY.search(clause)
        sure = sure and (belief.is_simple or stems(belief.text) - stems(label) <= said.stems)
        yield Sign(belief, level(sure), said.event, (said.quote,), reason)
    elif link.lead >= 1 and topical(clause) & wanted and (share >= 0.6 or _is_particular(link)):
        yield Sign(belief, Says.SUGGESTS, said.event, (said.quote,), reason)


def _is_compact(clause: str, wanted: frozenset[str]) -> bool:
    """Whether the task's words stand together, and are not strewn over a long sentence."""
    places = [place for place, stem in enumerate(all_stems(clause)) if stem in wanted]
    return len(places) > 1 and places[-1] - places[0] <= len(places) + 2


def _is_particular(link: Link) -> bool:
    """Whether the passage shares enough with the note, apart from the words of any task."""
    generic = stems(" ".join(found[0] for found in cues.OPEN_TASK.finditer(link.belief.text)))
    return link.strength_without(generic) >= 1.4


def _clauses(text: str) -> list[str]:
    return re.split(r"[;,]\s|\s[-–]\s|—|\s(?:but|so|because)\s|\sand (?=(?:i|now|still)\b)", text)


def _is_closed(clause: str, sentence: str, wanted: frozenset[str]) -> bool:
    if cues.CEASED.search(clause) or cues.STRIKING.search(clause):
        return not re.search(r"\bdon'?t (?:remove|delete|take|cross)", clause, re.IGNORECASE)
    own_words = re.sub(r"\w+", lambda word: "" if stems(word[0]) & wanted else word[0], clause)
    if cues.NEGATION.search(clause) or cues.INTENT.search(cues.TASK_WORDS.sub("", own_words)):
        return False
    verbs = [verb.lower() for verb in _OWN_VERB.findall(clause) if stems(verb) & wanted]
    if any(verb.endswith("ed") or verb in IRREGULAR for verb in verbs):
        return True
    reported = cues.DONE.search(clause) or cues.ABOLISHED.search(clause)
    return bool(reported or cues.STRIKING.search(sentence))
