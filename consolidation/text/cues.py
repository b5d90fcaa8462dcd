"""The English cue words that the offline engine knows.

An edit from a session needs every word of a statement to be known, so a word that is missing here
costs a correction and never causes one.
"""

import re

from consolidation.text.sentences import one_line


def alternatives(phrases: str, space: str = " ") -> str:
    """Return a pattern for any of the comma-separated patterns. `don't` covers `dont`."""
    choices = one_line(phrases).replace(", ", "|")
    return "(?:" + choices.replace(" ", space).replace("'", "['’]?") + ")"


def any_of(phrases: str) -> re.Pattern[str]:
    """Compile `alternatives` to match whole words, in any case."""
    return re.compile(rf"(?<![\w/-]){alternatives(phrases)}(?![\w/-])", re.IGNORECASE)


# The words of a plain statement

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
"""Words that may stand beside one of `MOVED`."""
AGAIN = frozenset({"again", "back", "still", "yes"})
NOW = any_of("from now on, now, these days")
NOT = any_of("no longer, instead of, rather than, (?:is|are|do|does)n't, not")
PLAIN_PUNCTUATION = re.compile(r"(?:[\w\s,;:'’`*$£€%/@~>→–—-]|\.(?!\.))*")
"""Text with no question, quotation, exclamation, ellipsis or emoji, which may turn its meaning."""

# The turns around a plain statement

TAKES_BACK = any_of(
    """no, not, nope, wait, sorry, oops, kidding, jk, joke, joking, undo, revert, ignore, scratch,
    forget, never ?mind, mistake, wrong, actually, mean[ts]?, only, just, but, until, back,
    (?:do|did|is|was)n't"""
)
"""In the next turn, any of these may withdraw or narrow the statement."""
POINTS_BACK = any_of("it, that, this, those, these, above, said, earlier, last, previous")
SETS_A_SCENE = any_of(
    r"""if, imagine, pretend, suppose, assume, say, translat\w+, proofread, draft, example, paste,
    sentences?, role-?play, temporar\w+, for now"""
)
"""In an earlier turn, any of these may make the statement a supposition, a quotation or a trial."""

# What kind of claim it is

NEGATION = any_of(
    "no, not, never, without, avoid, prevent, instead of, rather than, (?:is|are|do|does|ca|wo)n't"
)
MAY_BE_A_RULE = any_of(
    r"""always, never, must, should, don't, do not, only, needs?, requir\w+, every, avoid,
    prefers?, wants?, ha(?:s|ve) to, no, not allowed, forbid\w*, prohibit\w*, rule, policy"""
)
"""Broader than `rules.RULE`, since a claim with one of these is never removed with its file."""
PAST = any_of("was, were, had, as of, used to")
NOT_CURRENT = any_of(
    """was, were, had, used to, deleted, removed, renamed, replaced, moved, dropped, gone, old,
    former(?:ly)?, previously, originally, no longer, deprecated, if,
    (?-i:Added|Fixed|Created|Implemented|Merged|Shipped)"""
)
"""A claim with one of these tells of the past, or of what might be."""
EXAMPLE = any_of(r"e\.g, examples?, such as, like")
BOUND = any_of(
    r"""at least, minimum, requires?, or (?:later|newer|higher|above), since, before, after, until,
    \S*\d\+, [<>]=? ?v?[\d.]+"""
)
ENDS_A_MENTION = re.compile(r"[`*]*(?:$|[,;)]|\.(?!\w)| [(|+/–—-]| (?:and|with|for|as|via)\b)")
"""What follows a version that is only named. Anything else makes a statement about it."""
CHOOSES = any_of("set, use, pass, try, raise, lower, override")
TASK = re.compile(r"\[ \]|\b(?:to-?do|open task)\b", re.IGNORECASE)
TASTE = re.compile(r"(?i:user|customer|he|she) (?:likes|loves|enjoys)\b")
TICKET = re.compile(r"\b[A-Z]{2,}-\d+")
PRONOUN = re.compile(r"(?:it|its|they|their|he|she|this)\b", re.IGNORECASE)
UNTIL = any_of("until, till, valid through")
SECOND_CLAUSE = re.compile(r"[,;:(](?! 20\d\d)| (?:and|but|then|so) ")
RELATIVE_DAY = re.compile(
    r"""(?<![\w"“'`-])(?:tomorrow|yesterday|tonight|(?:next|this|last) (?:week(?:end)?|\w+day))"""
    r"""(?![\w'’"”`-])""",
    re.IGNORECASE,
)
HABIT = any_of(
    r"always, never, every, each, daily, weekly, usually, when, whenever, if, like, e\.g"
)

# Words that contradict or confirm a claim

HEDGE = any_of("if, maybe, might, would, could, should, will, whether, suppose, tonight, once")
CHANGE = any_of(
    """now, any ?more, no longer, instead, changed, moved, switched, went, raised, lowered, again,
    from (?:here|today|this), permanently, final, actually, wrong, remember"""
)
ENDED_BEFORE = re.compile(
    r"(?:\bnot|n['’]?t|no longer|instead of|\bwas|ed from)(?: \w\w)? \W?$", re.I
)
ENDED_AFTER = any_of(
    "any ?more, (?:is|are|was|were|got|been) (?:dead|gone|deleted|scrapped|dropped|retired)"
)
"""What stands before a value, or after it, to say that it no longer holds."""
ENDING = any_of(
    """no longer, any ?more, used to, done with, finished, completed, cancell?ed, dropped, removed?,
    t(?:ake|ook) back, gone off, tired of"""
)
"""Words that end a task or a taste."""
LEFT_BEHIND = any_of(
    r"""(?:switched|changed) from (\w+) to, (?:swapped|replaced) (\w+) (?:for|with),
    (?:no more|gone off|(?:i'm|am) over|(?:bored|tired) of|given up on)(?: the)? (\w+),
    (?:don't|no longer) (\w+)(?: \w+){0,4} any ?more"""
)
"""Captures the word for what the speaker has given up."""
RULE_LIFTED = any_of(
    r"""(\w+) (?:rule|requirement|freeze|ban|policy) (?:is|was|got|has been)
    (?:dead|gone|over|lifted|scrapped|dropped)"""
)
RETIRED = re.compile(
    r"\W{0,2}(?: \w+)? ((?:was|has been|is) (?:retired|removed|decommissioned|renamed|replaced)"
    r"|does not exist)\b",
    re.IGNORECASE,
)
"""What follows a name in a tool's output, to say that the thing is gone."""
NOT_FOUND = any_of(
    """no such, not found, does(?: not|n't) exist, no rule to make, missing script, could not find,
    unknown (?:command|task|recipe), (?:can't|cannot|unable to) open"""
)
CHANGED_FROM = re.compile(r"\w+ from\b")
WAS = re.compile(r"^[^.\d]{0,40}\b(?:was|previously|formerly) \W?$", re.IGNORECASE)
"""What stands between a new value and an old one, as in "10 (was 5)"."""
NEW_BEFORE = re.compile(r"\b(?:(?:changed|moved|went|raised|lowered) (?:up )?to|now|by) \W?$", re.I)
NEW_AFTER = re.compile(r"(?: \w+)? (?:now|from now)\b|\W+(?:new|was)\b", re.IGNORECASE)
"""What stands before a value, or after it, to call it the new one."""
HAS_TASK = any_of(r"I(?: \w+){0,2} (?:need|have) to")
HAS_TASTE = any_of(r"I(?:'m|'ve)?(?: \w+ly)* (?:like|love|enjoy|into)")
CONTRAST = re.compile(r";|\bbut\b|\band now\b")
"""What parts the thing that was given up from the thing that took its place."""


def leads_from(lead: str, link: str) -> bool:
    """Whether the words before and between two values say that the second replaced the first."""
    is_range = not re.search(r"(?:ed|ses?|went|rose|fell|up|down) from \W?$", lead, re.I)
    to = re.fullmatch(r"\W?(?: ?\w+)? to \W?", link) and not is_range
    return bool(to or re.fullmatch(r"\W?(?: ?\w+\)?)? ?(?:->|→|=>|is replaced by) ?\W?", link))
