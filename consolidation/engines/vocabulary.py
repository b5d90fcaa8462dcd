"""The English that comparing two statements needs: filler, synonyms and opposites."""

from functools import lru_cache

from consolidation.language import STOP_WORDS, stem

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
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")

_FILLER = """always every everything anything something anyone must shall ought need needs want
    wants wanted like likes prefer prefers preferred preference favour favor rather instead use
    uses used using make makes made sure ensure get gets got go goes going gone come comes put
    give given keep keeps kept stay leave let take taken belong live lives located found sit
    happen done please remember note notes rule policy convention habit thing things way time
    times whenever wherever whether already still even ever really simply actually alone directly
    only user person people first ok okay yes important apply reminder via within per onto
    handle run runs running ran execute pass rely trust count look says said say tell told
    listen listens set available reachable reach store stored ca wo g e etc itself else""".split()  # noqa: SIM905

_SYNONYMS = """edit modify change alter amend touch; delete remove erase; add create; new fresh;
    database db; production prod; repository repo; configuration config; directory folder dir;
    document doc documentation; dependency dep; postgres postgresql; kubernetes k8s; pr prs;
    environment env; application app; development dev; minute min mins; second sec secs;
    hour hr hrs; answer reply respond response; short brief concise terse; big large huge;
    small tiny; begin start; finish end; fix correct correction; check verify confirm;
    send refer forward route; buy purchase; merge land; approve approval; indent indentation;
    colour color; favourite favorite; customer client; error failure; phone telephone;
    photo picture; allergy allergic; before prior ahead; write written; deploy deployment"""

OPPOSITES = [
    tuple(frozenset(side.split()) for side in pair.split("/"))
    for pair in """before prior ahead / after; on / off; up / down; above over / below under;
    more most / less least fewer; in inside / out outside; from / to; with / without;
    all every always / some sometimes usually often rarely; must / may can might;
    is are / was were; and / or; first / last; he his / she her; my our / your their""".split(";")
]
"""Small words that turn a statement round when one takes the place of the other."""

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
