"""Read a plain statement (rule 14), in which no content word is left over.

Each word must be the claim's own, a word of change, or the old or new value. "Over Diwali" and "for
Acme" are none of these, so they need no list.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from consolidation.engines.offline.checking import cues
from consolidation.engines.offline.checking.values import Value, topic, values_in
from consolidation.text.words import STOP_WORDS, phrase_pattern, stem, words

_PLAIN_TEXT = re.compile(r"(?:[\w\s,;:'’`*$£€%/@~>→–—-]|\.(?!\.))*")
"""No question, quotation, exclamation, ellipsis or emoji, any of which may turn the meaning."""
_MARKS = {"NOT": "x", "NOW": "n", "anymore": "a", "replaced": "r"} | dict.fromkeys(cues.MOVED, "m")
_CONTRAST = re.compile("NxO|xONa?|xOaN|mfOtN|mtN[fx]O")
_RENAMING = re.compile("OmtN|mOtN|mfOtN|rOwN|OrwN|OnN")
_ALONE = re.compile("nN|Nn|n?mn?tNn?")
"""The orders of: Old and New value, x for not, now, anymore, moved, replaced, from, to and with."""
_NEEDS_NO_OLD = ("number", "time", "date", "version", "day", "path", "address")


@dataclass(frozen=True)
class _Token:
    mark: str
    """A letter of the patterns above, `o` for a word of the claim, `?` for one left over."""
    value: Value


def edit(claim: str, title: str, turn: str) -> tuple[str, str] | None:
    """The claim as the turn corrects it, and the reason. The text is empty if it is withdrawn."""
    if not _PLAIN_TEXT.fullmatch(turn) or cues.PAST.search(claim):
        return None
    tokens = _tokens(claim, title, turn)
    marks = "".join(token.mark for token in tokens if token.mark != "o")
    if marks == "xa" or (marks == "x" and "no longer" in turn.lower()):
        is_whole = topic(claim) and topic(claim) <= topic(turn) and _has_values(turn, claim)
        if is_whole and not cues.NEGATION.search(claim):
            return "", "The user said that this no longer holds."
    unknown = [token for token in tokens if token.mark == "?"]
    if len(unknown) != 1 or unknown[0].value.key in STOP_WORDS:
        return None
    new = unknown[0].value
    if not (old := _named_old(claim, turn, tokens, new) or _only_old(claim, turn, tokens, new)):
        return None
    is_dated = any(value.kind == "date" and value != old for value in values_in(claim))
    clause = re.split(r"[,;:] ", claim[: old.start])[-1]
    if is_dated or (cues.NEGATION.search(clause) and old.kind != "path"):
        return None
    return _swapped(claim, old, new, turn), f"The user gave {new.text} in place of {old.text}."


def restates(claim: str, title: str, sentence: str) -> bool:
    """Whether the sentence says all that the claim does, with the same values, and no more."""
    if not topic(claim) or not topic(claim) <= topic(sentence) or not _has_values(sentence, claim):
        return False
    extra = {t.value.key for t in _tokens(claim, title, sentence) if t.mark in "?mr" and t.mark}
    is_turned = len(cues.NEGATION.findall(claim)) != len(cues.NEGATION.findall(sentence))
    return extra <= cues.AGAIN and not is_turned and bool(_PLAIN_TEXT.fullmatch(sentence))


def other_value(claim: str, sentence: str) -> tuple[Value, Value] | None:
    """The two values, if the sentence is the claim word for word but for one of them."""
    ours, theirs = values_in(claim), values_in(sentence)
    pairs = [(a, b) for a, b in zip(ours, theirs, strict=False) if not a.equals(b)]
    if len(pairs) != 1 or not (old := pairs[0][0]).is_like(new := pairs[0][1]):
        return None
    same = words(claim[: old.start] + claim[old.end :]) == words(
        sentence[: new.start] + sentence[new.end :]
    )
    return (old, new) if same else None


def _has_values(text: str, claim: str) -> bool:
    said, spelled = values_in(text), set(words(text))
    return all(
        any(map(value.equals, said))
        or (value.kind in ("name", "code") and {*words(value.text)} <= spelled)
        for value in values_in(claim)
    )


def _tokens(claim: str, title: str, turn: str) -> list[_Token]:
    """The turn's values and words, without those that say nothing."""
    own = {stem(word) for word in words(f"{claim} {title}")}
    pieces = list(_pieces(turn))
    said = {_MARKS.get(piece.key) for piece in pieces}
    linking = (
        {"from": "f", "to": "t"} if "m" in said else {"with": "w", "by": "w"} if "r" in said else {}
    )
    empty = cues.FUNCTION_WORDS | (cues.AUXILIARIES if linking else frozenset())
    found = []
    for piece in pieces:
        if piece.kind == "word" and (mark := linking.get(piece.key) or _MARKS.get(piece.key)):
            found.append(_Token(mark, piece))
        elif same := next(filter(piece.equals, values_in(claim)), None):
            found.append(_Token("o", same))
        elif piece.key not in empty:
            is_own = (
                piece.kind in ("word", "name", "code") and {*map(stem, words(piece.key))} <= own
            )
            found.append(_Token("o" if is_own else "?", piece))
    return found


def _pieces(turn: str) -> Iterator[Value]:
    start = 0
    for value in (*values_in(turn), None):
        between = (
            turn[start : value.start if value else None].lower().replace("any more", "anymore")
        )
        between = cues.NOW.sub(" NOW ", cues.NOT.sub(" NOT ", between))
        between = re.sub("->|→", " moved to ", between)
        yield from (Value("word", word, word, 0, 0) for word in re.findall(r"\w+", between))
        if value:
            start = value.end
            yield value


def _named_old(claim: str, turn: str, tokens: list[_Token], new: Value) -> Value | None:
    """The value of the claim that the turn sets against the new one."""
    for place, token in enumerate(tokens):
        if token.mark != "o" or not (old := _in_claim(claim, token.value, new)):
            continue
        marks = [*(t.mark for t in tokens[:place]), "O", *(t.mark for t in tokens[place + 1 :])]
        order = "".join(marks).replace("?", "N")
        if old.kind == "word" and not re.search("[xfr]O(?!o)", order):
            continue
        # Any word could be the new value, so it must follow what the old one follows.
        follows = [*map(stem, words(claim[: old.start])[-1:]), *map(stem, words(new.text))]
        is_parallel = follows[1:] and " ".join(follows) in " ".join(map(stem, words(turn)))
        if new.kind == "word" and not (is_parallel or {"m", "r"} & {*order}):
            continue
        order = order.replace("o", "")
        is_renamed = _RENAMING.fullmatch(order)
        if is_renamed and old.kind == "path":
            return old
        is_swapped = _CONTRAST.fullmatch(order.replace("n", "")) or (
            is_renamed and old.kind == "code"
        )
        lead = [term for word in words(claim[: old.start]) for term in topic(word)]
        named = [term in topic(turn) for term in lead or topic(claim) - topic(old.text)]
        if is_swapped and (2 * sum(named) >= len(named) and named[0] if lead else True):
            return old
    return None


def _in_claim(claim: str, said: Value, new: Value) -> Value | None:
    """The one place in the claim of a value or word that the new one could replace."""
    places = list(phrase_pattern(said.text).finditer(claim))
    if said.kind == "word":
        is_word = new.kind in ("word", "code") and len(places) == 1
        return replace(said, start=places[0].start(), end=places[0].end()) if is_word else None
    fits = said.is_like(new) or (
        {said.kind, new.kind} <= {"code", "word", "name"} and "code" in (said.kind, new.kind)
    )
    alike = [value for value in values_in(claim) if value.equals(said)]
    return said if fits and alike == [said] else None


def _only_old(claim: str, turn: str, tokens: list[_Token], new: Value) -> Value | None:
    """The claim's one value of that kind, where the turn says all the rest of the claim again."""
    order = "".join(token.mark for token in tokens if token.mark != "o").replace("?", "N")
    alike = [value for value in values_in(claim) if value.is_like(new)]
    if len(alike) != 1 or new.kind not in _NEEDS_NO_OLD or not _ALONE.fullmatch(order):
        return None
    old = alike[0]
    rest = claim[: old.start] + claim[old.end :]
    if any(token.value == old for token in tokens) or not topic(rest) <= topic(turn):
        return None
    # In "Room 5 is closed", the number says which room is meant.
    is_subject = len(topic(claim[: old.start])) < 1 + (old.kind == "number" and not old.unit)
    return old if _has_values(turn, rest) and not is_subject else None


def _swapped(claim: str, old: Value, new: Value, turn: str) -> str:
    text, rest = new.text, claim[old.end :]
    if old.kind == "day":
        text = new.key.title() + "s" * old.text.endswith("s")
    if old.unit == new.unit and "1" in (old.key, new.key) and rest.startswith(" "):
        unit = re.compile(r" ?[^\W\d]*")
        rest = "".join(unit.findall(turn[new.end :])[:1]) + unit.sub("", rest, 1)
    return claim[: old.start] + text + rest
