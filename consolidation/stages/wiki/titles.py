"""Name a group of passages with the phrases that most of them, and few others, use."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from consolidation.stages.wiki.likeness import Likeness, Sample
from consolidation.stages.wiki.vocabulary import is_unspaced, pieces, telling, term_of

LONGEST = 48
TOPICS = 6
_SHORTLIST = 24
_NOT_PROSE = re.compile(r"```.*?```|`[^`\n]*`|\]\([^)\n]*\)|\S+[/@_]\S+|\w+\.\w\S*", re.DOTALL)
_BEFORE_NOUN = re.compile(
    r"(?:\b(?:the|an?|of|for|in|on|every|each|any|no|per|its|his|her|their|our)|['’]s) $", re.I
)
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
    weight: float = 0

    def score(self, covered: Collection[int] = ()) -> float:
        return self.weight * sum(
            n / (5 if row in covered else 1) for row, n in self.holders.items()
        )


def titles(likeness: Likeness, rows: Sequence[int]) -> Iterator[str]:
    """Titles for the group, best first."""
    samples = [likeness.samples[row] for row in rows]
    labels = Counter(tidy(sample.label) for sample in samples if telling(sample.label))
    for label, count in labels.most_common(1):
        if 2 * count > len(rows) and len(label) <= LONGEST:
            yield _capitalised(label)
    phrases = _phrases(likeness, rows)
    if not phrases:
        return
    spell = _Speller(samples)
    first = phrases[0]
    others = [phrase for phrase in phrases if not set(phrase.terms) & set(first.terms)]
    others.sort(key=lambda phrase: -phrase.score(first.holders))
    if not others or len(first.holders) >= 0.7 * len(rows):
        yield _capitalised(spell(first))
    for second in others:
        joint = "、" if is_unspaced(first.terms[0]) else " and "
        if len(title := spell(first) + joint + spell(second)) <= LONGEST:
            yield _capitalised(title)
    yield _capitalised(spell(first))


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
    label = re.sub(r"[^\w\s&/+.,:'’—–-]", "", label)
    return " ".join(label.split()).strip(" -—–:.,")


def _phrases(likeness: Likeness, rows: Sequence[int]) -> list[_Phrase]:
    """The best candidates first."""
    found: dict[Terms, _Phrase] = {}
    for row in rows:
        sample = likeness.samples[row]
        for text, weight in ((_NOT_PROSE.sub(";", sample.text), 0.6), (sample.label, 1.0)):
            for terms, spelling, before in _runs(text):
                phrase = found.setdefault(terms, _Phrase(terms))
                phrase.holders[row] = weight
                phrase.spellings[spelling] += 1
                phrase.noun |= weight == 1 or bool(_BEFORE_NOUN.search(before))
    for phrase in found.values():
        count, size = len(phrase.holders), len(phrase.terms)
        elsewhere = min(likeness.holders[term] for term in phrase.terms)
        phrase.weight = (count / max(elsewhere, count)) ** 0.4 * (1 if phrase.noun else 0.5)
        phrase.weight *= 1 + 0.4 * (size - 1) if count > 1 else 0.7 if size < 3 else 0.4
    best = sorted(found.values(), key=lambda phrase: -phrase.score())[:_SHORTLIST]
    centre = likeness.meanings[list(rows)].mean(axis=0)
    spelled = [phrase.spellings.most_common(1)[0][0].lower() for phrase in best]
    if best and centre.any() and (vectors := likeness.embedder.embed(spelled)) is not None:
        for phrase, cosine in zip(best, vectors @ centre / (centre @ centre) ** 0.5, strict=True):
            phrase.weight *= max(float(cosine), 0.05)
    return sorted(best, key=lambda phrase: -phrase.score())


def _runs(text: str) -> Iterator[tuple[Terms, str, str]]:
    """Each run of up to three telling words, with its spelling and the text ahead of it."""
    run: list[re.Match[str]] = []
    for word in pieces(text):
        source = word.string
        if word[1]:
            spans = (word[1][n : n + size] for size in range(2, 7) for n in range(len(word[1])))
            yield from ((tuple(telling(span)), span, "the ") for span in spans if len(span) > 1)
        if word[1] or not term_of(word[0]):
            run = []
            continue
        joined = run and source[run[-1].end() : word.start()] in (" ", "-")
        run = [*run[-2:], word] if joined else [word]
        if not _NO_NOUN.search(word[0]):
            for n, first in enumerate(run):
                terms = tuple(term_of(part[0]) for part in run[n:])
                before = source[max(first.start() - 8, 0) : first.start()]
                yield terms, source[first.start() : word.end()], before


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
        return re.sub(r"\w+", lambda word: self._cased(word[0]), usual)

    def _cased(self, word: str) -> str:
        return next((spelling for spelling, _ in self.seen[word].most_common(1)), word)


def _capitalised(title: str) -> str:
    return title[0].upper() + title[1:] if title.split()[0].islower() else title
