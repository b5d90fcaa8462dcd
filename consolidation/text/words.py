"""Sentences, words and literals: the one way that every stage takes text apart."""

import hashlib
import re
import threading
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import lru_cache

import snowballstemmer

STOP_WORDS = frozenset(
    """a about after again all also am an and any are as at be because been before being both but
    by can could did do does doing each for from had has have having he her here hers him his how
    i if in into is it its just may me might more most my now of off on once one or other our ours
    out over own same she should so some such than that the their them then there these they this
    those through to too under until up us very via was we were what when where which while who
    whom why will with would you your s t d ll m re ve""".split()  # noqa: SIM905
)
NEGATIONS = frozenset({"no", "not", "never", "none", "nor", "without", "cannot", "avoid"})
IRREGULAR = {
    "paid": "pay", "bought": "buy", "sent": "send", "wrote": "write", "written": "write",
    "built": "build", "met": "meet", "brought": "bring", "sold": "sell", "spoke": "speak",
    "taught": "teach", "ran": "run", "chose": "choose", "found": "find", "held": "hold",
    "chosen": "choose", "gave": "give", "given": "give", "told": "tell", "caught": "catch",
    "spent": "spend", "won": "win", "beaten": "beat", "ate": "eat", "eaten": "eat",
    "began": "begin", "begun": "begin", "drove": "drive", "flew": "fly", "fought": "fight",
}  # fmt: skip
"""Past forms that the stemmer does not bring back to their verb."""

_CJK = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af"
_WORD = re.compile(rf"[{_CJK}]|[^\W_{_CJK}]+")
_TOKEN = re.compile(
    rf"""[a-z][a-z0-9+.-]{{0,20}}://[^\s<>"'`)\]]*[^\s<>"'`)\].,;:!?]
    |[{_CJK}]
    |(?:--?(?=[a-z])|\.{{0,2}}/|~/|\.(?=[a-z]))?(?:[^\W{_CJK}]|(?<=\d),(?=\d{{3}}\b))+
     (?:[-./\\:@=]+[^\W{_CJK}]+)*/?""",
    re.VERBOSE | re.IGNORECASE,
)
_CODE = re.compile(r"`[^`\n]+(?:\n[^`\n]+)?`")
_SENTENCE_END = re.compile(r"""[.!?][.!?]{0,5}["')\]*_”’]{0,5}(?=\s)|[。！？]|\n""")
_ABBREVIATION = re.compile(r"\b(?:e\.g|i\.e|vs?|cf|approx|incl|Mr|Mrs|Ms|Dr|St|Prof|[A-Z])\.$")
_PLAIN_PUNCTUATION = str.maketrans("‘’“”–—", "''\"\"--")
_stemmer = snowballstemmer.stemmer("english")
_stemming = threading.Lock()


def normal(text: str) -> str:
    """Text with case, white space and typographic punctuation levelled."""
    plain = text if text.isascii() else text.translate(_PLAIN_PUNCTUATION)
    return " ".join(plain.casefold().split())


def digest(*parts: object) -> str:
    """A short, stable hash."""
    joined = "\0".join(map(str, parts))
    return hashlib.sha256(joined.encode("utf-8", "backslashreplace")).hexdigest()[:20]


def words(text: str) -> list[str]:
    """Lower-case words, with `n't` spelled `not`. Each CJK character is a word."""
    return _WORD.findall(re.sub(r"n['’]t\b", " not", text.casefold()))


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    with _stemming:
        return str(_stemmer.stemWord(word))


def terms(text: str) -> set[str]:
    """The stems of the words that carry meaning, negations included."""
    return {stem(word) for word in words(text) if word not in STOP_WORDS}


FRAMING = terms(
    """user use run like want prefer make get go need keep set see say ask take new old thing
    always remember please why how apply note because said should must ok okay yes thanks"""
)
"""Words of any note and any talk, which say nothing of the subject."""


def is_reordered(text: str, other: str) -> bool:
    """Whether the other turns the text's words round: "tests write logs" is not "write tests"."""
    ours = [*dict.fromkeys(stem(word) for word in words(text) if word not in STOP_WORDS)]
    clauses = re.split(r"[,;:.]\s|\n", other)
    active = (clause for clause in clauses if not re.search(r"\b(?:is|are|be)\b", clause))
    found = ([t for t in dict.fromkeys(map(stem, words(c))) if t in ours] for c in active)
    return any(theirs != sorted(theirs, key=ours.index) for theirs in found)


def tokens(text: str) -> Iterator[re.Match[str]]:
    """Words, with each path, address, flag, version and number kept whole."""
    return _TOKEN.finditer(text)


def is_literal(token: str) -> bool:
    """Whether a token is a number, version, path, flag or identifier rather than a word."""
    return bool(re.search(r"[\d/\\_@=]|\w\.\w\w|^[-.]|[a-z][A-Z]", token))


def literals(text: str) -> set[str]:
    """The literal tokens of a text, and every token inside backticks, in lower case."""
    found = {token[0] for token in tokens(text) if is_literal(token[0])}
    found.update(token[0] for code in _CODE.findall(text) for token in tokens(code))
    return {token.casefold() for token in found}


def sentences(text: str) -> Iterator[tuple[int, int]]:
    """The span of each sentence of a paragraph, whose lines may be wrapped."""
    masked = _CODE.sub(lambda code: "`" * len(code[0]), text)
    start = 0
    ends = [end.end() for end in _SENTENCE_END.finditer(masked) if _ends_sentence(masked, end)]
    for end in (*ends, len(text)):
        piece = text[start:end]
        if _WORD.search(piece):
            yield start + len(piece) - len(piece.lstrip()), start + len(piece.rstrip())
        start = end


def _ends_sentence(text: str, end: re.Match[str]) -> bool:
    if end[0] != "\n":
        return not _ABBREVIATION.search(text, max(end.start() - 8, 0), end.end())
    line = text[text.rfind("\n", 0, end.start()) + 1 : end.start()].rstrip()
    following = text[end.end() : end.end() + 20].lstrip(" \t>")
    if not line or following.startswith(("**", "- ", "* ")):
        return True
    last_word = line.rsplit(None, 1)[-1]
    runs_on = line.endswith(",") or last_word in STOP_WORDS
    return len(line) < 60 and following[:1].isupper() and not runs_on


def first_sentence(text: str) -> str:
    """On one line."""
    start, end = next(sentences(text), (0, len(text)))
    return " ".join(text[start:end].split())


def phrase_pattern(phrase: str) -> re.Pattern[str]:
    """Matches the phrase however it is cased, wrapped or quoted, but not inside a longer token."""
    alike = {"'": "['‘’]", '"': '["“”]', "-": "[-–—]", " ": r"\s+"}
    plain = " ".join(phrase.translate(_PLAIN_PUNCTUATION).split())
    body = "".join(alike.get(char) or re.escape(char) for char in plain)
    letter = rf"[^\W{_CJK}]"
    left = rf"(?<!{letter})(?<!\d[.,])" if re.match(letter, plain) else ""
    right = rf"(?!{letter})(?![.,]\d)" if re.match(letter, plain[-1:]) else ""
    return re.compile(left + (body or "(?!)") + right, re.IGNORECASE)


def estimate_tokens(text: str) -> int:
    """Tokens that a model would count, erring high: a token for 3.5 bytes of UTF-8."""
    return -(-2 * len(text.encode("utf-8", "replace")) // 7)


def smallest_edit(actual: str, old: str, new: str) -> str:
    """Edit `actual`, a copy of `old` word for word, as `old` was edited into `new`.

    Words that stay keep the copy's case, line breaks and secrets.
    """
    theirs = re.findall(r"\S+\s*", new.strip())
    ours = re.findall(r"\S+\s*", actual)
    seen = old.split()
    if len(seen) != len(ours):
        return new.strip()
    steps = SequenceMatcher(None, seen, [word.strip() for word in theirs], autojunk=False)
    pieces: list[str] = []
    for tag, first, last, start, end in steps.get_opcodes():
        if tag == "equal":
            pieces += ours[first:last]
        elif start < end:
            gap = ours[last - 1][len(ours[last - 1].rstrip()) :] if first < last else " "
            pieces += [*theirs[start : end - 1], theirs[end - 1].rstrip() + gap]
    return "".join(word if word[-1].isspace() else f"{word} " for word in pieces).rstrip()
