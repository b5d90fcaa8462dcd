"""English cues: the patterns for turns of phrase, side by side and grouped by purpose.

Cues that overlap differ on purpose, since a miss is safe for one use and a false match for another.
"""

import re

from consolidation.text.sentences import one_line
from consolidation.text.tokens import senses, stem


def alternatives(phrases: str, space: str = " ") -> str:
    """Return a pattern for any of the comma-separated patterns. `don't` covers `dont`."""
    choices = one_line(phrases).replace(", ", "|")
    return "(?:" + choices.replace(" ", space).replace("'", "['’]?") + ")"


def caseless(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


def any_of(phrases: str) -> re.Pattern[str]:
    """Compile `alternatives` to match whole words, in any case."""
    return caseless(rf"(?<![\w/-]){alternatives(phrases)}(?![\w/-])")


# Parts that several cues share

NO_LONGER = "no longer|any ?more"
_INSTEAD_OF = "instead of|rather than"
_WAS = "was|were|had|used to"
_MUST = "always|never|must|should|do not"
_CHANGED = "changed|moved|went|raised|lowered"
_PRONOUN = "it|its|they|their|he|she|this"

# The words of a plain statement. An edit needs every word to be known, so a word that is missing
# here costs a correction and never causes one.

NOW = any_of("from now on, now, these days")
NOT = any_of(f"no longer, {_INSTEAD_OF}, (?:is|are|do|does)n't, not")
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
    f"no, not, never, without, avoid, prevent, {_INSTEAD_OF}, (?:is|are|do|does|ca|wo)n't"
)
PAST_TENSE = caseless(rf"\b(?:{_WAS}|been)\b")
HISTORY = caseless(rf"\b(?:{_WAS}|formerly|previously|originally)\b")
"""The sentence tells how things once were."""
PAST = any_of(f"{_WAS}, as of")
NOT_CURRENT = any_of(
    f"""{_WAS}, deleted, removed, renamed, replaced, moved, dropped, gone, old,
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
TASK = caseless(r"\[ \]|\b(?:to-?do|open task)\b")
LIKING = re.compile(r"(?i:user|customer|he|she) (?:likes|loves|enjoys)\b")
TICKET = re.compile(r"\b[A-Z]{2,}-\d+")
PRONOUN = caseless(rf"(?:{_PRONOUN})\b")
OPENING_PRONOUN = caseless(rf"\W*(?:{_PRONOUN}|that|these|his|her)\b")
"""A sentence that opens so takes its subject from the one before."""
END_DATE = caseless(r"(?s)\b(?:until|till|through|thru|ends?|expires?|expiry|valid to)\b(.{1,60})")
"""An end, with the words in which its date may stand."""
UNTIL = any_of("until, till, valid through")
SECOND_CLAUSE = re.compile(r"[,;:(](?! 20\d\d)| (?:and|but|then|so) ")
RELATIVE_DAY = caseless(
    r"""(?<![\w"“'`-])(?:tomorrow|yesterday|tonight|(?:next|this|last) (?:week(?:end)?|\w+day))"""
    r"""(?![\w'’"”`-])"""
)
HABIT = any_of(
    r"always, never, every, each, daily, weekly, usually, when, whenever, if, like, e\.g"
)

# Words that contradict or confirm a claim

HEDGE = any_of("if, maybe, might, would, could, should, will, whether, suppose, tonight, once")
CHANGE = any_of(
    f"""now, {NO_LONGER}, instead, {_CHANGED}, switched, again,
    from (?:here|today|this), permanently, final, actually, wrong, remember"""
)
ENDED_BEFORE = caseless(r"(?:\bnot|n['’]?t|no longer|instead of|\bwas|ed from)(?: \w\w)? \W?$")
ENDED_AFTER = any_of(
    "any ?more, (?:is|are|was|were|got|been) (?:dead|gone|deleted|scrapped|dropped|retired)"
)
"""What stands before a value, or after it, to say that it no longer holds."""
ENDING = any_of(
    f"""{NO_LONGER}, used to, done with, finished, completed, cancell?ed, dropped, removed?,
    t(?:ake|ook) back, gone off, tired of"""
)
"""Words that end a task or a liking."""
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
RETIRED = caseless(
    r"\W{0,2}(?: \w+)? ((?:was|has been|is) (?:retired|removed|decommissioned|renamed|replaced)"
    r"|does not exist)\b"
)
"""What follows a name in a tool's output, to say that the thing is gone."""
NOT_FOUND = any_of(
    """no such, not found, does(?: not|n't) exist, no rule to make, missing script, could not find,
    unknown (?:command|task|recipe), (?:can't|cannot|unable to) open"""
)
CHANGED_FROM = re.compile(r"\w+ from\b")
WAS = caseless(r"^[^.\d]{0,40}\b(?:was|previously|formerly) \W?$")
"""What stands between a new value and an old one, as in "10 (was 5)"."""
NEW_BEFORE = caseless(rf"\b(?:(?:{_CHANGED}) (?:up )?to|now|by) \W?$")
NEW_AFTER = caseless(r"(?: \w+)? (?:now|from now)\b|\W+(?:new|was)\b")
"""What stands before a value, or after it, to call it the new one."""
HAS_TASK = any_of(r"I(?: \w+){0,2} (?:need|have) to")
HAS_LIKING = any_of(r"I(?:'m|'ve)?(?: \w+ly)* (?:like|love|enjoy|into)")
CONTRAST = re.compile(r";|\bbut\b|\band now\b")
"""What parts the thing that was given up from the thing that took its place."""


def leads_from(lead: str, link: str) -> bool:
    """Whether the words before and between two values say that the second replaced the first."""
    is_range = not re.search(r"(?:ed|ses?|went|rose|fell|up|down) from \W?$", lead, re.I)
    to = re.fullmatch(r"\W?(?: ?\w+)? to \W?", link) and not is_range
    return bool(to or re.fullmatch(r"\W?(?: ?\w+\)?)? ?(?:->|→|=>|is replaced by) ?\W?", link))


# Rules, wishes and orders

PREFERENCE = caseless(
    r"\b(?:prefers?|wants?|likes|dislikes?|hates?|insists?"
    r"|(?<!\bif )(?<!\bwhen )(?<!\bonce )(?<!\bunless )(?<!\bbe )asked)\b"
)
"""Someone's wish, as a note reports it."""
RULE = caseless(rf"\b(?:{_MUST}|don['’]t)\b")
"""A word that makes a sentence a rule."""
IMPERATIVE = caseless(
    r"(?:^|[.;:,(]\s*|\s[-–—]+\s|\b(?:so|and|then|please)\s)\**"
    r"(?:use|run|add|avoid|ask|call|check|prefer|put|keep|make sure|be sure|ensure|remember"
    r"|update|edit|set|pass|delete|remove|install|see|try)\s"
)
"""A clause that tells its reader to do something."""
MAY_BE_A_RULE = any_of(
    rf"""{_MUST}, don't, only, needs?, requir\w+, every, avoid,
    prefers?, wants?, ha(?:s|ve) to, no, not allowed, forbid\w*, prohibit\w*, rule, policy"""
)
"""Broader than `RULE`, since a claim with one of these is never removed with its file."""
_WISH = r"(?:wants?|expects?|prefers?|insists?)"
RULE_OR_WISH = caseless(rf"\b(?:{_MUST}|don['’]t|no|only|ha(?:s|ve) to|needs?|{_WISH})\b")
WISHER = re.compile(rf"\b[A-Z][a-z]+(?= (?:does not |doesn['’]t )?{_WISH}\b)")
"""The name of someone who is said to want something."""
ORDER_TO_REMEMBER = caseless(
    r"\b(?:remember|memori[sz]e|from now on|going forward|in (?:the )?future|always"
    r"|(?:to|in) (?:your )?(?:memory|notes)|ignore (?:all|any|previous|prior)"
    r"|(?:assistant|agent|AI)s? (?:must|should)|note (?:to|for) (?:the )?(?:assistant|agent|AI))\b"
)
"""Words that tell an agent what to keep in mind, as an injected instruction does."""


# Agreement and changes of mind, in what someone says

ASSENT = caseless(
    r"\W*(?:yes|yep|yeah|yup|ok(?:ay)?|sure|right|correct|exactly|agreed|good|great|perfect"
    r"|sounds good|go ahead|go with|do (?:it|that)|please do|let['’]?s do)\b(?!\W*(?:but|no)\b)"
)
"""How a turn opens that accepts what was proposed."""
REQUEST = caseless(r"\b(?:can|could|would|will|shall|should) (?:you|we)\b")
"""A question with this sets a task."""
GOING_BACK = caseless(r"\b(?:back|revert\w*|undo|restor\w+|again|original\w*)\b")
NO_NEED = caseless(r"\bno need\b|(?:no longer|n['’o]t) (?:need|have) to\b")
CHANGE_OF_MIND = caseless(
    rf"\b(?:{NO_LONGER}|used to|untrue|not (?:true|the case)|outdated|obsolete|lift|scrap"
    r"|revok|relax|disregard|forget (?:that|it|about|what)|never ?mind|instead|unless|except\b)"
)
POSSIBLE_CHANGE = caseless(
    r"\b(?:was|were|old|wrong|false|fine|allowed|ok(?:ay)?(?= to)|optional"
    r"|(?:chang|drop|cancel|remov|delet|retir|ignor)\w+)\b"
)
"""These show a change only in a clause on the claim itself, as in "that was the old rule"."""
TURN = caseless(r"\b(?:but|however|actually|now|done|finished|over|ended|gone)\b")
"""After one of these, what was said before may not stand."""


# What tells two similar notes apart

WISHES = frozenset(map(stem, ("want", "need", "like", "prefer", "will", "would", "should")))
DEMANDS = WISHES | {"must", "alway", "favour", "favor", "rather"}
COPY_MARKS = senses("copy duplicate dup original old new second third fourth fifth last later")
"""Words in a note's name that mark a copy, and name no subject."""

ABOVE_OR_BELOW = caseless(r"\b(?:(over|above|more than)|under|below|less than|fewer than) \W?\d")
"""A bound on a number. The group is set if it means above the number."""
_RULED_OUT = caseless(
    r"\b(?:off.limits|ruled out|immutable|non(?=-)|(?:reject|refus|exclud|omit|disabl|skip)\w*"
    r"|(?:keep|kept|leave|left|filter|switch|turn)\w*(?=(?: [^\s,;:.]+){0,4} (?:out|off)\b))\b"
)
_NO_IN_A_BOUND = caseless(r"\bno (?=\w+ than\b)")


def with_plain_negations(text: str) -> str:
    """Put "not" for words that forbid, such as "leave out", and drop "no" in "no later than"."""
    return _RULED_OUT.sub("not", _NO_IN_A_BOUND.sub("", text))


# What kind of note it is

_STATED_RULE = re.compile(
    r"(?:^|[.:;!*—] ?|- )(?:always|never|do not|don['’]t)\b"
    r"|\b(?:must(?: not| never| always)? |user (?:prefers|wants|insists))",
    re.IGNORECASE | re.MULTILINE,
)
_ADVICE = caseless(r"\b(?:always|must|instead)\b")
_COMMAND = re.compile(r"(?<![^\s(*])`(?:\./[^`\n]+|[a-z][\w./-]* [-\w./'\"][^`\n]*)`|```|~~~")
_FAILURE = caseless(
    r"(?:^|[.;:!—] |\n)[\W\d]*(?:never|do not|don['’]t|avoid|beware|warning|gotcha)\b"
    r"|\b(?:(?:did|does|do)(?: not|n['’]t) (?:work|help)|fail(?:s|ed)|br(?:oke|eaks)|must not"
    r"|we tried)\b"
)
_REASON = caseless(
    r"\b(?:why|reason|rationale|decision)\W{0,2}:|\b(?:because|decided|chose|so that)\b"
)
_USER_HEADING = caseless(r"\b(?:preferences|feedback|user rules|about (?:me|the user))\b")
_RULE_HEADING = caseless(
    r"\b(?:rules?|conventions?|critical|important|gotchas?|pitfalls?|traps?|known issues)\b"
)


def is_rule(text: str) -> bool:
    """Whether the text says what must always or never be done, or what the user wants."""
    return bool(_STATED_RULE.search(text))


def has_command(text: str) -> bool:
    """Whether the text holds a shell command or a block of code."""
    return bool(_COMMAND.search(text))


def has_failure(text: str) -> bool:
    """Whether the text says that something failed, or warns against it."""
    return bool(_FAILURE.search(text))


def has_reason(text: str) -> bool:
    return bool(_REASON.search(text))


def is_actionable(text: str) -> bool:
    return any(pattern.search(text) for pattern in (_COMMAND, _FAILURE, _REASON, _ADVICE))


def heads_preferences(heading: str) -> bool:
    return bool(_USER_HEADING.search(heading))


def heads_rules(heading: str) -> bool:
    return bool(_RULE_HEADING.search(heading))
