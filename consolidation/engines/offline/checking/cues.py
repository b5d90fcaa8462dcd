"""The English words that the offline check knows.

An edit from a session needs every word of a statement to be known, so a word that is missing here
costs a correction and never causes one.
"""

import re

from consolidation.engines.offline.checking.values import values_in


def _any(phrases: str) -> re.Pattern[str]:
    """Matches one of the comma-separated patterns, as whole words. `don't` covers `dont`."""
    body = " ".join(phrases.split()).replace(", ", "|").replace("| ", "|").replace("'", "['’]?")
    return re.compile(rf"(?<![\w/-])(?:{body})(?![\w/-])", re.IGNORECASE)


FUNCTION_WORDS = frozenset(
    """a an the is are am it its s i we my our on at in of for to as do does use uses please note
    fyi btw actually correction remember that thanks update your notes heads up""".split()  # noqa: SIM905
)
"""Words that a plain statement may hold beside the claim's own. None narrows what it says."""
MOVED = frozenset(
    """moved changed switched renamed relocated migrated raised lowered increased reduced bumped
    upgraded downgraded went""".split()  # noqa: SIM905
)
AUXILIARIES = frozenset({"has", "have", "ve", "was", "were", "been", "got", "down", "back"})
"""They may stand beside one of `MOVED`."""
AGAIN = frozenset({"again", "back", "still", "yes"})
NOW = _any("from now on, now, these days")
NOT = _any("no longer, instead of, rather than, (?:is|are|do|does)n't, not")
NEGATION = _any(
    "no, not, never, without, avoid, prevent, instead of, rather than, (?:is|are|do|does|ca|wo)n't"
)
RULE = _any(
    """always, never, must, should, don't, do not, only, needs?, requir\\w+, every, avoid,
    prefers?, wants?, ha(?:s|ve) to, no, not allowed, forbid\\w*, prohibit\\w*, rule, policy"""
)

PAST = _any("was, were, had, as of, used to")
NOT_CURRENT = _any(
    """was, were, had, used to, deleted, removed, renamed, replaced, moved, dropped, gone, old,
    former(?:ly)?, previously, originally, no longer, deprecated, if,
    (?-i:Added|Fixed|Created|Implemented|Merged|Shipped)"""
)
"""A claim with one of these tells of the past, or of what might be."""
EXAMPLE = _any(r"e\.g, examples?, such as, like")
BOUND = _any(
    """at least, minimum, requires?, or (?:later|newer|higher|above), since, before, after, until,
    \\S*\\d\\+, [<>]=? ?v?[\\d.]+"""
)
ENDS_A_MENTION = re.compile(r"[`*]*(?:$|[,;)]|\.(?!\w)| [(|+/–—-]| (?:and|with|for|as|via)\b)")
"""What follows a version that is only named. Anything else makes a statement about it."""
CHOOSES = _any("set, use, pass, try, raise, lower, override")

CHANGE = _any(
    """now, any ?more, no longer, instead, changed, moved, switched, went, raised, lowered, again,
    from (?:here|today|this), permanently, final, actually, wrong, remember"""
)
ENDED_BEFORE = re.compile(
    r"(?:\bnot|n['’]?t|no longer|instead of|\bwas|ed from)(?: \w\w)? \W?$", re.I
)
ENDED_AFTER = _any(
    """any ?more, (?:is|are|was|were|got|been) (?:dead|gone|deleted|scrapped|dropped|retired)"""
)
LEFT_BEHIND = _any(
    """(?:switched|changed) from (\\w+) to, (?:swapped|replaced) (\\w+) (?:for|with),
    (?:no more|gone off|(?:i'm|am) over|(?:bored|tired) of|given up on)(?: the)? (\\w+),
    (?:don't|no longer) (\\w+)(?: \\w+){0,4} any ?more"""
)
RETIRED = re.compile(
    r"\W{0,2}(?: \w+)? ((?:was|has been|is) (?:retired|removed|decommissioned|renamed|replaced)"
    r"|does not exist)\b",
    re.IGNORECASE,
)
CHANGED = re.compile(r"\w+ from\b")
WAS = re.compile(r"^[^.\d]{0,40}\b(?:was|previously|formerly) \W?$", re.IGNORECASE)
RULE_LIFTED = _any(
    """(\\w+) (?:rule|requirement|freeze|ban|policy) (?:is|was|got|has been)
    (?:dead|gone|over|lifted|scrapped|dropped)"""
)
ENDING = _any(
    """no longer, any ?more, used to, done with, finished, completed, cancell?ed, dropped, removed?,
    t(?:ake|ook) back, gone off, tired of"""
)
HEDGE = _any("if, maybe, might, would, could, should, will, whether, suppose, tonight, once")
TAKES_BACK = _any(
    """no, not, nope, wait, sorry, oops, kidding, jk, joke, joking, undo, revert, ignore, scratch,
    forget, never ?mind, mistake, wrong, actually, mean[ts]?, only, just, but, until, back,
    (?:do|did|is|was)n't"""
)
"""In the turn after a plain statement, any of these may withdraw or narrow it."""
POINTS_BACK = _any("it, that, this, those, these, above, said, earlier, last, previous")
SETS_A_SCENE = _any(
    """if, imagine, pretend, suppose, assume, say, translat\\w+, proofread, draft, example, paste,
    sentences?, role-?play, temporar\\w+, for now"""
)
"""In an earlier turn, any of these may make it a supposition, a quotation or a trial."""
NOT_FOUND = _any(
    """no such, not found, does(?: not|n't) exist, no rule to make, missing script, could not find,
    unknown (?:command|task|recipe), (?:can't|cannot|unable to) open"""
)
TASK = re.compile(r"\[ \]|\b(?:to-?do|open task)\b", re.IGNORECASE)
TASTE = re.compile(r"(?i:user|customer|he|she) (?:likes|loves|enjoys)\b")
HAS_TASK = _any("I(?: \\w+){0,2} (?:need|have) to")
HAS_TASTE = _any("I(?:'m|'ve)?(?: \\w+ly| still| been)* (?:like|love|enjoy|into)")
TICKET = re.compile(r"\b[A-Z]{2,}-\d+")
UNTIL = _any("until, till, valid through")
RELATIVE_DAY = re.compile(
    r"""(?<![\w"“'`-])(?:tomorrow|yesterday|tonight|(?:next|this|last) (?:week(?:end)?|\w+day))"""
    r"""(?![\w'’"”`-])""",
    re.IGNORECASE,
)
HABIT = _any("always, never, every, each, daily, weekly, usually, when, whenever, if, like, e\\.g")
_NEW_BEFORE = re.compile(
    r"\b(?:(?:changed|moved|went|raised|lowered) (?:up )?to|now|by) \W?$", re.I
)
_NEW_AFTER = re.compile(r"(?: \w+)? (?:now|from now)\b|\W+(?:new|was)\b", re.IGNORECASE)


def leads_from(lead: str, link: str) -> bool:
    """Whether the words before and between two values say that the second replaced the first."""
    is_range = not re.search(r"(?:ed|ses?|went|rose|fell|up|down) from \W?$", lead[-30:], re.I)
    to = re.fullmatch(r"\W?(?: ?\w+)? to \W?", link) and not is_range
    return bool(to or re.fullmatch(r"\W?(?: ?\w+\)?)? ?(?:->|→|=>|is replaced by) ?\W?", link))


def marks_as_new(text: str, start: int, end: int) -> bool:
    """Whether the words beside this span call it the new value."""
    return bool(_NEW_BEFORE.search(text[max(start - 20, 0) : start]) or _NEW_AFTER.match(text, end))


def is_dated(claim: str) -> bool:
    """Whether the claim is about a day in the past, and so is history (rule 3)."""
    return bool(PAST.search(claim)) and any(value.kind == "date" for value in values_in(claim))
