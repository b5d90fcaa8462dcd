"""The English that comparing two statements needs: filler, synonyms and opposites."""

from functools import lru_cache

from consolidation.text.words import STOP_WORDS, stem

NEGATORS = frozenset(
    """no not never none nor neither nothing nobody cannot avoid dont without stop forbidden
    prohibited banned disallowed dislike dislikes hate hates""".split()  # noqa: SIM905
)
NUMBER_WORDS = {
    word: str(number)
    for number, word in enumerate(
        "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
    )
    if number != 1  # "One" is more often a pronoun.
} | {"fifteen": "15", "twenty": "20", "thirty": "30", "sixty": "60", "ninety": "90"}
_KINDS = {
    "day": "monday tuesday wednesday thursday friday saturday sunday",
    "month": "january february march april june july august september october november december",
    "period": "hourly daily weekly fortnightly monthly quarterly yearly",
    "colour": "red orange yellow green blue purple pink brown black white grey teal",
    "environment": "production prod staging sandbox",
    "platform": "linux macos ios android",
    "direction": "north south east west",
}
KIND_OF = {word: kind for kind, members in _KINDS.items() for word in members.split()}
"""Words that are values: one of a kind rules out the others."""

_FILLER = """always every everything anything something anyone must shall ought need needs want
    wants wanted like likes prefer prefers preferred preference favour favor rather instead use
    uses used using make makes made sure ensure get gets got go goes going gone come comes put
    give given keep keeps kept stay leave let take taken belong live lives located found sit
    happen done please remember note notes rule policy convention habit thing things way time
    times whenever wherever whether already still even ever really simply actually alone directly
    only user person people first ok okay yes important apply reminder via within per onto
    handle run runs running ran execute pass rely trust count look says said say tell told
    listen listens set available reachable reach store stored ca wo g e etc itself else
    send sent refer""".split()  # noqa: SIM905

_SYNONYMS = """edit modify change alter amend touch; delete remove erase; add create; new fresh;
    database db; production prod; repository repo; configuration config; directory folder dir;
    document doc documentation; dependency dep; postgres postgresql; kubernetes k8s; pr prs;
    environment env; application app; development dev; minute min mins; second sec secs;
    hour hr hrs; answer reply respond response; short brief concise terse; big large huge;
    small tiny; begin start; finish end; fix correct correction; check verify confirm;
    buy purchase; merge land; approve approval; indent indentation;
    colour color; favourite favorite; customer client; error failure; phone telephone;
    photo picture; allergy allergic; before prior ahead; write written; deploy deployment"""


def _sides(pairs: str) -> list[tuple[frozenset[str], ...]]:
    return [tuple(frozenset(side.split()) for side in pair.split("/")) for pair in pairs.split(";")]


OPPOSITES = _sides(
    """before prior ahead first / after; on / off; up / down; above over / below under;
    first / last; more most / less least fewer;
    all every always must / some sometimes usually often rarely may"""
)
"""Small words that turn a statement round, wherever in it they stand."""
OPPOSITES_IN_PLACE = OPPOSITES + _sides(
    """in inside / out outside; from / to; with / without; must / can might; is are / was were;
    and / or; he his / she her; my our / your their"""
)
"""Those, and words that do so only when one takes the very place of the other."""

_STANDS_FOR = {
    stem(word): stem(group.split()[0]) for group in _SYNONYMS.split(";") for word in group.split()
}
_EMPTY = frozenset(map(stem, _FILLER))


@lru_cache(maxsize=100_000)
def sense(word: str) -> str:
    """What a lower-case word shares with its forms and synonyms. Empty if it states no fact."""
    if word in NUMBER_WORDS:
        return NUMBER_WORDS[word]
    if word in STOP_WORDS or word in NEGATORS or stem(word) in _EMPTY:
        return ""
    meant = _STANDS_FOR.get(stem(word), stem(word))
    return "" if meant == stem("before") else meant
