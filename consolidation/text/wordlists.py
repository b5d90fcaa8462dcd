"""English word lists, side by side. Each is in lower case and serves the purpose that it states."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _opposites(text: str) -> list[tuple[frozenset[str], ...]]:
    return [tuple(map(_words, pair.split("/"))) for pair in text.split(";")]


# Words that say little

STOP_WORDS = _words(
    """a about after again all also am an and any are as at be because been before being both but
    by can could did do does doing each for from had has have having he her here hers him his how
    i if in into is it its just may me might more most my now of off on once one or other our ours
    out over own same she should so some such than that the their them then there these they this
    those through to too under until up us very via was we were what when where which while who
    whom why will with would you your s t d ll m re ve"""
)
"""Do not edit these. They help to decide where a claim ends, so stored claim keys rest on them."""

SEARCH_STOP_WORDS = (STOP_WORDS | _words("during no nor not shall whose")) - _words(
    """again doing having here may more most now off once one other ours out over own same through
    under until up via d ll m re ve"""
)
"""What search leaves out of a query. It keeps words that can matter, as in "sign up" or "May"."""

GENERIC_WORDS = _words(
    """user use run like want prefer make get go need keep set see say ask take new old thing
    always remember please why how apply note because said should must ok okay yes thanks"""
)
"""Words of any note and any conversation, which say nothing about its topic."""

FILLER = _words(
    """always every everything anything something anyone must shall ought need needs want
    wants wanted like likes prefer prefers preferred preference favour favor rather instead use
    uses used using make makes made sure ensure get gets got go goes going gone come comes put
    give given keep keeps kept stay leave let take taken belong live lives located found sit
    happen done please remember note notes rule policy convention habit thing things way time
    times whenever wherever whether already still even ever really simply actually alone directly
    only user person people first ok okay yes important apply reminder via within per onto
    handle run runs running ran execute pass rely trust count look says said say tell told
    listen listens set available reachable reach store stored ca wo g e etc itself else
    send sent refer"""
)
"""Words that one wording of a fact may have and another may lack."""

# Negation

NEGATIONS = _words("no not never none nor without cannot avoid")
NEGATORS = NEGATIONS | _words(
    """neither nothing nobody dont stop forbidden prohibited banned disallowed dislike dislikes
    hate hates"""
)
"""Words that put a clause against what it names, for comparing two notes."""

# Words that mean the same, or the opposite

IRREGULAR = {
    "paid": "pay", "bought": "buy", "sent": "send", "wrote": "write", "written": "write",
    "built": "build", "met": "meet", "brought": "bring", "sold": "sell", "spoke": "speak",
    "taught": "teach", "ran": "run", "chose": "choose", "found": "find", "held": "hold",
    "chosen": "choose", "gave": "give", "given": "give", "told": "tell", "caught": "catch",
    "spent": "spend", "won": "win", "beaten": "beat", "ate": "eat", "eaten": "eat",
    "began": "begin", "begun": "begin", "drove": "drive", "flew": "fly", "fought": "fight",
}  # fmt: skip
"""Past forms that the stemmer does not bring back to their verb."""

_SYNONYMS = """edit modify change alter amend touch; delete remove erase; add create; new fresh;
    database db; production prod; repository repo; configuration config; directory folder dir;
    document doc documentation; dependency dep; postgres postgresql; kubernetes k8s; pr prs;
    environment env; application app; development dev; minute min mins; second sec secs;
    hour hr hrs; answer reply respond response; short brief concise terse; big large huge;
    small tiny; begin start; finish end; fix correct correction; check verify confirm;
    buy purchase; merge land; approve approval; indent indentation;
    colour color; favourite favorite; customer client; error failure; phone telephone;
    photo picture; allergy allergic; before prior ahead; write written; deploy deployment"""
SYNONYMS = {word: group.split()[0] for group in _SYNONYMS.split(";") for word in group.split()}
"""For each word, the one that stands for its group."""

OPPOSITES = _opposites(
    """before prior ahead first / after; on / off; up / down; above over / below under;
    first / last; more most / less least fewer;
    all every always must / some sometimes usually often rarely may"""
)
"""Small words that reverse a statement, wherever in it they stand."""
OPPOSITES_IN_PLACE = OPPOSITES + _opposites(
    """in inside / out outside; from / to; with / without; must / can might; is are / was were;
    and / or; he his / she her; my our / your their"""
)
"""Those, and words that reverse it only when one takes the very place of the other."""

# Words that are values

MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")

_KINDS = {
    "day": frozenset(WEEKDAYS),
    "month": frozenset(MONTHS) - {"may"},
    "period": _words("hourly daily weekly fortnightly monthly quarterly yearly"),
    "colour": _words("red orange yellow green blue purple pink brown black white grey teal"),
    "environment": _words("production prod staging sandbox"),
    "platform": _words("linux macos ios android"),
    "direction": _words("north south east west"),
}
KIND_OF = {word: kind for kind, members in _KINDS.items() for word in members}
"""The kind of each word that rules out the others of its kind, as "red" does "blue"."""

SENTENCE_OPENERS = _words(
    """use run keep ask always never do not no only prefer avoid user why how apply put add open
    send check make set write give start stop wait call book leave skip include follow treat note
    trap reason evidence since instead please plan pass try look tell show answer reply prefix"""
)
"""Words that often open a sentence of a note, so that their capital does not make them names."""
