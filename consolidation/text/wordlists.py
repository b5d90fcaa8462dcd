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

_UNITS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen"""
TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth"
CARDINALS = {word: number for number, word in enumerate(_UNITS.split())} | {
    word: 10 * number for number, word in enumerate(TENS.split(), 2)
}
NUMBER_WORDS = {
    word: str(number)
    for word, number in CARDINALS.items()
    if number in (0, *range(2, 13), 15, 20, 30, 60, 90)
}
"""The digits of the numbers that notes often spell out. "One" is more often a pronoun."""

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

PLAIN_WORDS = STOP_WORDS.union(NEGATIONS, MONTHS, WEEKDAYS, [f"{d}s" for d in WEEKDAYS]) | _words(
    """note notes memory memories user users md txt misc miscellaneous general stuff thing things
    today yesterday tomorrow day days daily week weeks month months year years hour hours minute
    minutes second seconds am pm
    two three four five six seven eight nine ten first last next new old every any always only
    must need needs needed use uses used using want wants wanted get gets got go goes make makes
    made keep keeps kept take takes put puts say says said see ask asks asked set give gives
    live lives like likes dislike dislikes prefer prefers instead rather per etc don doesn isn
    still already even ever else many much less least within between against across since unless
    whether however current currently recent key important complete completed done updated
    work start starts end ends phase step steps apply why how way yes ok www http https com
    project feedback reference overview summary status fix add added"""
)
"""Words that any subject might use, and that make no key phrase."""

# Words that tell the verifier what a quote or an edit does to a claim

ENDING_WORDS = _words(
    """done finish complete stop drop remove delete cancel end gone lift retire scrap forget close
    resolve fix anymore longer got arrive came paid sent bought sold left quit tired lost"""
)
"""Words which say that something is over."""

NEGATIVE_WORDS = _words(
    """nobody nothing stop quit ban forbid forbidden prohibit disable dislike hate forget refuse
    skip fail lack unable"""
)
"""Words that reverse a clause as a negation does."""

EDITORS_WORDS = _words(
    """now longer currently instead already anymore still yet done complete finish close resolve
    receive arrive paid sent move rename replace remove retire drop lift cancel end stop allow fine
    dislike enjoy interest live go went gone come came made taken got work own least about around
    near approximately roughly total per one two three four five six seven eight nine ten
    day week month year hour minute time rather include place exist implement either neither"""
)
"""Words for a change of state or an amount, which a careful editor adds without a source."""

# The words of a plain statement

FUNCTION_WORDS = _words(
    """a an the is are am it its s i we my our on at in of for to as do does use uses please note
    fyi btw actually correction remember that thanks update your notes heads up"""
)
"""Words that a plain statement may hold beside the claim's own. None narrows what it says."""
MOVED = _words(
    """moved changed switched renamed relocated migrated raised lowered increased reduced bumped
    upgraded downgraded went"""
)
AUXILIARIES = frozenset({"has", "have", "ve", "was", "were", "been", "got", "down", "back"})
"""Words that may stand beside one of `MOVED`."""
AGAIN = frozenset({"again", "back", "still", "yes"})

# Words that restrict a statement

EXCEPTIONS = _words("except unless")
CONDITIONS = EXCEPTIONS | _words("only until")
LIMITS = CONDITIONS | _words("if when while during")
PHRASE_OPENERS = LIMITS | _words("for on in at with from")
"""Words that open a phrase which may restrict it."""
SMALL_WORDS = LIMITS | _words("before after first over under above below within")
"""Words that have no sense of their own, and without which a sentence says something else."""
QUALIFIERS = NEGATIONS | CONDITIONS | _words("but if when instead")
"""A shortened text never ends before one of these."""

# Words that tell a statement from a mere title, or from a step

ARTICLES = _words("a an the")
ABSOLUTES = _words("always never")
RULE_WORDS = ABSOLUTES | _words("every whenever must should prefer avoid not no")
QUESTION_WORDS = _words("what why how when where who which if")
_BE_OR_HAVE = _words("is are was were has have")
TITLE_VERBS = _BE_OR_HAVE | ABSOLUTES | _words("must should")
FACT_VERBS = _BE_OR_HAVE | _words("can will use keep")
SUBJECT_OPENERS = ARTICLES | _words(
    "this these all each our my his her their its i we he she they it user"
)
OBJECT_OPENERS = ARTICLES | _words("it all both your that on off in out up down for to until")
