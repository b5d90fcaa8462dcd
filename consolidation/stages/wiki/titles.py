"""Name a group of passages with the phrases that most of them, and few others, use."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from consolidation.language import STOP_WORDS
from consolidation.stages.wiki.headings import HEADINGS
from consolidation.stages.wiki.likeness import Likeness, Sample
from consolidation.stages.wiki.vocabulary import is_unspaced, pieces, telling, term_of

LONGEST = 48
TOPICS = 6
MOST = 0.65
"""The share of a group that must use the words of its title."""
FITTING, PLAINLY_FITTING = 0.3, 0.42
"""The cosines at which an everyday name replaces words that few of a group use, or that most do."""
APT = 0.1
"""The cosine that most of the group must have with that name, each by itself."""
_SHORTLIST = 24
_NOT_PROSE = re.compile(r"```.*?```|`[^`\n]*`|\]\([^)\n]*\)|\S+[/@_]\S+|\w+\.\w\S*", re.DOTALL)
_BEFORE_NOUN = re.compile(
    r"(?:\b(?:the|an?|of|for|in|on|every|each|any|no|per|its|his|her|their|our)|['’]s) $", re.I
)
_BEFORE_ONE = re.compile(r"\b(?:an?|each|every) $", re.IGNORECASE)
_MID_SENTENCE = re.compile(r"[a-z,] $")
_NO_NOUN = re.compile(r"[a-z]{2}[^e]ed$|[a-z]{3}ly$")

Terms = tuple[str, ...]


@dataclass
class _Phrase:
    terms: Terms
    holders: dict[int, float] = field(default_factory=dict)
    """By row: 1 where it is in the name or heading, less in the body."""
    spellings: Counter[str] = field(default_factory=Counter)
    noun: bool = False
    countable: bool = False
    weight: float = 0

    def score(self, covered: Collection[int] = ()) -> float:
        return self.weight * sum(
            n / (5 if row in covered else 1) for row, n in self.holders.items()
        )


def titles(likeness: Likeness, rows: Sequence[int]) -> Iterator[str]:
    """Titles for the group, best first."""
    samples = [likeness.samples[row] for row in rows]
    labels: dict[str, float] = defaultdict(float)
    for sample in samples:
        labels[tidy(sample.label)] += sample.bulk
    label = max(labels, key=labels.__getitem__)
    if labels[label] > 0.6 * sum(labels.values()) and _is_title(label):
        yield _capitalised(label)
    under = Counter(heading for sample in samples for heading in reversed(sample.headings))
    for heading, count in under.items():  # The group may be what stands under one heading.
        everywhere = sum(heading in sample.headings for sample in likeness.samples)
        if count >= MOST * max(len(rows), everywhere) and _is_title(tidy(heading)):
            yield _capitalised(tidy(heading))
    if not (phrases := _phrases(likeness, rows)):
        return
    yield from map(_capitalised, _from_phrases(likeness, rows, phrases))


def _from_phrases(likeness: Likeness, rows: Sequence[int], phrases: list[_Phrase]) -> Iterator[str]:
    samples = [likeness.samples[row] for row in rows]
    spell, first = _Speller(samples), phrases[0]
    alone, joint = spell(first), "、" if is_unspaced(first.terms[0]) else " and "
    others = [phrase for phrase in phrases if not set(phrase.terms) & set(first.terms)]
    others.sort(key=lambda phrase: -phrase.score(first.holders))
    pairs = [title for p in others if len(title := alone + joint + spell(p)) <= LONGEST]
    fit, heading = _everyday_name(likeness, rows, (pairs or [alone])[0])
    if len(first.holders) >= MOST * len(rows):
        # One common word is a poor title, unless the notes are named after it.
        named = max(first.holders.values()) == 1 and first.terms[0] not in telling(heading)
        if fit >= PLAINLY_FITTING and re.fullmatch("[a-z]+", alone) and not named:
            yield heading
        if alone.istitle() and pairs and len(others[0].holders) >= max(MOST * len(rows), 1.5):
            yield pairs[0]  # A name, and what is said of it.
        yield alone
    elif heading:
        yield heading
    yield from (*pairs, alone)


def _everyday_name(likeness: Likeness, rows: Sequence[int], rival: str) -> tuple[float, str]:
    """The one that fits the group, if any does about as well as the group's own words."""
    *fits, bar = likeness.fits([*HEADINGS, rival], rows) or [0]
    fit, heading = max(zip(fits, HEADINGS, strict=False), default=(0, ""))
    if fit < max(FITTING, 0.7 * bar):
        return 0, ""
    users = sum(
        not likeness.samples[row].weights.keys().isdisjoint(telling(heading)) for row in rows
    )
    apt = sum(likeness.fits([heading], [row]) >= [APT] for row in rows)
    borne_out = apt >= MOST * len(rows) and (fit >= PLAINLY_FITTING or 5 * users >= len(rows))
    return (fit, heading) if borne_out else (0, "")


def _is_title(label: str) -> bool:
    return bool(telling(label)) and len(label) <= LONGEST


def topics(likeness: Likeness, rows: Sequence[int], title: str) -> list[str]:
    """A few names that show a reader of the index what else the page holds."""
    samples = [likeness.samples[row] for row in rows]
    names = [tidy(sample.label) for sample in samples]
    if 2 * len({tuple(telling(name)) for name in names} - {()}) <= len(rows):
        names = list(map(_Speller(samples), _phrases(likeness, rows)))
    found, said = list[str](), set(telling(title))
    while names and len(found) < TOPICS:
        name = max(names, key=lambda name: min(len(set(telling(name)) - said), 2))
        names.remove(name)
        if set(telling(name)) - said and len(name) <= LONGEST:
            found.append(name)
            said.update(telling(name))
    return found


def tidy(label: str) -> str:
    """A name or heading without its markup, dates, asides and decoration."""
    label = re.sub(r"\([^()]*\)|\[[^\[\]]*\]|\d{4}-\d\d-\d\d|\.md\b|^\d+[.)] ", " ", label)
    label = re.sub(r"\*\*[A-Z]+\*\*|(?<=[a-z] )[-—– ]*[A-Z]{6,}\W*$", "", label)  # Such as URGENT.
    label = " - ".join(filter(telling, re.split(" [-—–] ", label)))
    label = re.sub(r"[^\w\s%&/+.,:'’—–-]", "", label)
    label = re.sub(
        r"^([a-z]{3,})([A-Z][a-z]+) *$", lambda name: f"{name[1]} {name[2].lower()}", label
    )
    return " ".join(label.split()).strip(" -—–:.,")


def _phrases(likeness: Likeness, rows: Sequence[int]) -> list[_Phrase]:
    """The best candidates first."""
    found: dict[Terms, _Phrase] = {}
    for row in rows:
        sample = likeness.samples[row]
        for text, weight in ((_NOT_PROSE.sub(";", sample.text), 0.5), (tidy(sample.label), 1.0)):
            for terms, spelling, before, after in _runs(text):
                phrase = found.setdefault(terms, _Phrase(terms))
                phrase.holders[row] = weight
                phrase.spellings[spelling] += 1
                phrase.noun |= weight == 1 or bool(_BEFORE_NOUN.search(before))
                phrase.countable |= bool(_BEFORE_ONE.search(before) and _ends_phrase(after))
    for phrase in found.values():
        count, size = len(phrase.holders), len(phrase.terms)
        elsewhere = min(likeness.holders[term] for term in phrase.terms)
        phrase.weight = (count / max(elsewhere, count)) ** 0.3 * (1 if phrase.noun else 0.5)
        phrase.weight *= (
            1 + 0.4 * (size - 1) if count > 1 else min(1.5 / len(rows), 0.7) * (size < 3)
        )
    best = sorted(found.values(), key=lambda phrase: -phrase.score())[:_SHORTLIST]
    spelled = [phrase.spellings.most_common(1)[0][0].lower() for phrase in best]
    for phrase, fit in zip(best, likeness.fits(spelled, rows), strict=False):
        phrase.weight *= max(fit, 0.05)
    return sorted(best, key=lambda phrase: -phrase.score())


def _runs(text: str) -> Iterator[tuple[Terms, str, str, str]]:
    """Each run of up to three telling words, with its spelling and the text on each side."""
    run: list[re.Match[str]] = []
    for word in pieces(text):
        source = word.string
        if word[1]:
            spans = (word[1][n : n + size] for size in range(2, 7) for n in range(len(word[1])))
            yield from ((tuple(telling(span)), span, "the ", "") for span in spans if len(span) > 1)
        if word[1] or not term_of(word[0]):
            run = []
            continue
        joined = run and source[run[-1].end() : word.start()] in (" ", "-")
        run = [*run[-2:], word] if joined else [word]
        if not _NO_NOUN.search(word[0]):
            for n, first in enumerate(run):
                terms = tuple(term_of(part[0]) for part in run[n:])
                before = source[max(first.start() - 8, 0) : first.start()]
                yield (
                    terms,
                    source[first.start() : word.end()],
                    before,
                    source[word.end() : word.end() + 20],
                )


def _ends_phrase(after: str) -> bool:
    following = re.match(r"[ -](\w+)", after)
    return not following or following[1] in STOP_WORDS


class _Speller:
    """Spells a phrase as the notes do inside a sentence, in the plural if they have it."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        self.seen: dict[str, Counter[str]] = defaultdict(Counter)
        for sample in samples:
            for text in (_NOT_PROSE.sub(";", sample.text), sample.label):
                for word in pieces(text):
                    before = word.string[max(word.start() - 2, 0) : word.start()]
                    inside = text is not sample.label and _MID_SENTENCE.search(before)
                    if inside or not word[0].istitle():
                        self.seen[word[0].lower()][word[0]] += 9 if inside else 1

    def __call__(self, phrase: _Phrase) -> str:
        counts = Counter(spelling.lower() for spelling in phrase.spellings.elements())
        usual = max(counts, key=lambda s: counts[s] * (3 if s.endswith(("s", "ing")) else 1))
        spelled = re.sub(r"\w+", lambda word: self._cased(word[0]), usual)
        regular = re.search(r"\b[a-z]+(?:[bdeklmnprtw]|[aeo]y)$", spelled)
        plural = regular and (phrase.countable or f"{regular[0]}s" in self.seen)
        return f"{spelled}s" if plural else spelled

    def _cased(self, word: str) -> str:
        return next((spelling for spelling, _ in self.seen[word].most_common(1)), word)


def _capitalised(title: str) -> str:
    return title[0].upper() + title[1:] if title.split()[0].islower() else title
