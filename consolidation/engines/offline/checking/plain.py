"""Read a plain statement (rule 14), in which no content word is left over.

Each word must be the claim's own, a word of change, or the old or new value. "Over Diwali" and "for
Acme" are none of these, so they need no list.

A turn is reduced to the roles of its words. For the claim "Backups run at 02:00", the turn "Backups
run at 04:30, not 02:00" is "own own NEW not OLD". Without "own", that must be a known shape.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from consolidation.text import cues
from consolidation.text.phrases import phrase_pattern
from consolidation.text.tokens import stem, words
from consolidation.text.values import MEASURES, ValueSpan, topic, values_in
from consolidation.text.wordlists import AGAIN, AUXILIARIES, FUNCTION_WORDS, MOVED, STOP_WORDS

_CONTRAST = re.compile(
    "NEW not OLD|not OLD NEW( anymore)?|not OLD anymore NEW"
    "|moved from OLD to NEW|moved to NEW (from|not) OLD"
)
"""The shapes that set a new value against the old one. "Now" may stand anywhere in them."""
_RENAMING = re.compile(
    "OLD moved to NEW|moved (from )?OLD to NEW|(replaced OLD|OLD replaced) with NEW|OLD now NEW"
)
"""The shapes that rename a path or a name in code."""
_NEW_ALONE = re.compile("now NEW|NEW now|(now )?moved (now )?to NEW( now)?")
"""The shapes that give only the new value, which must then be of one of these kinds."""
_NEEDS_NO_OLD = (*MEASURES, "path", "address")
_ROLES = {"NOT": "not", "NOW": "now", "anymore": "anymore", "replaced": "replaced"}
_ROLES |= dict.fromkeys(MOVED, "moved")
_LINKING = {"moved": {"from": "from", "to": "to"}, "replaced": {"with": "with", "by": "with"}}
"""The roles that small words have, in a turn with one of these verbs."""


@dataclass(frozen=True)
class _Token:
    """A word or value of a turn."""

    role: str
    """A word of the shapes above, `own` for one of the claim's, or `NEW` for one left over."""
    value: ValueSpan


def edit(claim: str, title: str, turn: str) -> tuple[str, str] | None:
    """Return the claim as the turn corrects it, or "" if it withdraws it, and the reason."""
    if not cues.PLAIN_PUNCTUATION.fullmatch(turn) or cues.PAST.search(claim):
        return None
    tokens = _tokens(claim, title, turn)
    shape = _shape(tokens)
    ends = shape == "not anymore" or (shape == "not" and "no longer" in turn.lower())
    if ends and _says_all_of(turn, claim) and not cues.NEGATION.search(claim):
        return "", "The user said that this no longer holds."
    left_over = [token.value for token in tokens if token.role == "NEW"]
    if len(left_over) != 1 or (new := left_over[0]).key in STOP_WORDS:
        return None
    if not (old := _named_old(claim, turn, tokens, new) or _only_old(claim, turn, tokens, new)):
        return None
    is_dated = any(value.kind == "date" and value != old for value in values_in(claim))
    clause = re.split(r"[,;:] ", claim[: old.start])[-1]
    if is_dated or (cues.NEGATION.search(clause) and old.kind != "path"):
        return None
    return _swapped(claim, old, new, turn), f"The user gave {new.text} in place of {old.text}."


def restates(claim: str, title: str, sentence: str) -> bool:
    """Whether the sentence says all that the claim does, with the same values, and no more."""
    if not _says_all_of(sentence, claim) or not cues.PLAIN_PUNCTUATION.fullmatch(sentence):
        return False
    tokens = _tokens(claim, title, sentence)
    extra = {token.value.key for token in tokens if token.role in ("NEW", "moved", "replaced")}
    is_turned = len(cues.NEGATION.findall(claim)) != len(cues.NEGATION.findall(sentence))
    return extra <= AGAIN and not is_turned


def other_value(claim: str, sentence: str) -> tuple[ValueSpan, ValueSpan] | None:
    """Return the two values, if the sentence is the claim word for word but for one of them."""
    ours, theirs = values_in(claim), values_in(sentence)
    pairs = [(a, b) for a, b in zip(ours, theirs, strict=False) if not a.equals(b)]
    if len(pairs) != 1 or not (old := pairs[0][0]).is_like(new := pairs[0][1]):
        return None
    return (old, new) if words(old.cut_from(claim)) == words(new.cut_from(sentence)) else None


def _says_all_of(text: str, claim: str) -> bool:
    return bool(topic(claim)) and topic(claim) <= topic(text) and _has_values(text, claim)


def _has_values(text: str, claim: str) -> bool:
    """Whether the text has each value of the claim. A name may lack its capital or backticks."""
    spelled = set(words(text))
    return all(
        value.is_in(text) or (value.kind in ("name", "code") and {*words(value.text)} <= spelled)
        for value in values_in(claim)
    )


def _shape(tokens: list[_Token], without: str = "") -> str:
    return " ".join(token.role for token in tokens if token.role not in ("own", without))


def _tokens(claim: str, title: str, turn: str) -> list[_Token]:
    """Return the turn's values and words with their roles, without those that say nothing."""
    own = {stem(word) for word in words(f"{claim} {title}")}
    pieces = list(_pieces(turn))
    said = {_ROLES.get(piece.key) for piece in pieces}
    linking = next((roles for verb, roles in _LINKING.items() if verb in said), {})
    empty = FUNCTION_WORDS | (AUXILIARIES if linking else frozenset())
    found = []
    for piece in pieces:
        if piece.kind == "word" and (role := linking.get(piece.key) or _ROLES.get(piece.key)):
            found.append(_Token(role, piece))
        elif same := next(filter(piece.equals, values_in(claim)), None):
            found.append(_Token("own", same))
        elif piece.key not in empty:
            is_word = piece.kind in ("word", "name", "code")
            is_own = is_word and {*map(stem, words(piece.key))} <= own
            found.append(_Token("own" if is_own else "NEW", piece))
    return found


def _pieces(turn: str) -> Iterator[ValueSpan]:
    """Yield the turn's values and the words between them, with `NOT` and `NOW` for their cues."""
    start = 0
    for value in (*values_in(turn), None):
        between = turn[start : value.start if value else None].lower()
        between = cues.NOT.sub(" NOT ", between.replace("any more", "anymore"))
        between = re.sub("->|→", " moved to ", cues.NOW.sub(" NOW ", between))
        yield from (ValueSpan("word", word, word, 0, 0) for word in re.findall(r"\w+", between))
        if value:
            start = value.end
            yield value


def _named_old(claim: str, turn: str, tokens: list[_Token], new: ValueSpan) -> ValueSpan | None:
    """Return the value or word of the claim that the turn sets against the new one."""
    for place, token in enumerate(tokens):
        if token.role != "own" or not (old := _place_in_claim(claim, token.value, new)):
            continue
        marked = [*tokens[:place], _Token("OLD", old), *tokens[place + 1 :]]
        if not _words_are_values(claim, turn, marked, old, new):
            continue
        is_renamed = _RENAMING.fullmatch(_shape(marked))
        if is_renamed and old.kind == "path":
            return old
        is_contrast = _CONTRAST.fullmatch(_shape(marked, without="now"))
        is_replaced = is_contrast or (is_renamed and old.kind == "code")
        if is_replaced and _names_subject(claim, turn, old):
            return old
    return None


def _place_in_claim(claim: str, said: ValueSpan, new: ValueSpan) -> ValueSpan | None:
    """Return the one place in the claim of a value or word, if the new one could replace it."""
    if said.kind == "word":
        places = list(phrase_pattern(said.text).finditer(claim))
        fits = new.kind in ("word", "code") and len(places) == 1
        return replace(said, start=places[0].start(), end=places[0].end()) if fits else None
    kinds = {said.kind, new.kind}
    fits = said.is_like(new) or ("code" in kinds and kinds <= {"code", "word", "name"})
    alike = [value for value in values_in(claim) if value.equals(said)]
    return said if fits and alike == [said] else None


def _words_are_values(
    claim: str, turn: str, tokens: list[_Token], old: ValueSpan, new: ValueSpan
) -> bool:
    """Whether the turn shows that an ordinary word, as the old or new value, is meant as one.

    An old word must be denied by itself. A new one needs a verb of change, or must follow the
    word that the old one follows.
    """
    roles = " ".join(token.role for token in tokens)
    if old.kind == "word" and not re.search("(not|from|replaced) OLD(?! own)", roles):
        return False
    if new.kind != "word" or "moved" in roles or "replaced" in roles:
        return True
    phrase = [*map(stem, words(claim[: old.start])[-1:]), *map(stem, words(new.text))]
    return len(phrase) > 1 and " ".join(phrase) in " ".join(map(stem, words(turn)))


def _names_subject(claim: str, turn: str, old: ValueSpan) -> bool:
    """Whether the turn has the first of the claim's terms before the value, and half of them."""
    named = [term in topic(turn) for word in words(claim[: old.start]) for term in topic(word)]
    return not named or (named[0] and sum(named) >= len(named) / 2)


def _only_old(claim: str, turn: str, tokens: list[_Token], new: ValueSpan) -> ValueSpan | None:
    """Return the claim's one value of the new one's kind, if the turn says all the rest again."""
    alike = [value for value in values_in(claim) if value.is_like(new)]
    if len(alike) != 1 or new.kind not in _NEEDS_NO_OLD or not _NEW_ALONE.fullmatch(_shape(tokens)):
        return None
    old, rest = alike[0], alike[0].cut_from(claim)
    if any(token.value == old for token in tokens) or not topic(rest) <= topic(turn):
        return None
    # In "Room 5 is closed", the number says which room is meant, and is no value.
    terms_before = 2 if old.kind == "number" and not old.unit else 1
    has_subject = len(topic(claim[: old.start])) >= terms_before
    return old if has_subject and _has_values(turn, rest) else None


def _swapped(claim: str, old: ValueSpan, new: ValueSpan, turn: str) -> str:
    """Put the new value into the claim, keeping "Tuesdays" plural and "1 month" singular."""
    text, rest = new.text, claim[old.end :]
    if old.kind == "day":
        text = new.key.title() + "s" * old.text.endswith("s")
    if old.unit == new.unit and "1" in (old.key, new.key) and rest.startswith(" "):
        unit = re.compile(r" ?[^\W\d]*")
        rest = unit.findall(turn[new.end :])[0] + unit.sub("", rest, 1)
    return claim[: old.start] + text + rest
