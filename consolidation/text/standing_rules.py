"""Find the sentences in which the user tells the agent how to work from now on."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from consolidation.text.cues import NO_LONGER, alternatives, caseless
from consolidation.text.pasted import LONGEST_TYPED, is_sensitive, typed_sentences
from consolidation.text.sentences import one_line
from consolidation.text.tokens import senses, words

MOST_WORDS = 40
"""A longer sentence is no rule."""
FEWEST_TITLE_WORDS, MOST_TITLE_WORDS = 3, 7


def _any(phrases: str) -> str:
    """Return a pattern for one of the phrases, in which a comma may precede any space."""
    return alternatives(phrases, space=r",?\s+") + r"\b"


# The words around a rule

_LEAD_IN = _any(
    """ok, okay, and, also, oh, so, but, btw, by the way, please, pls, plz, just, hey, thanks,
    thank you, great, good, yes, yeah, no(?=,), nope, again, one more thing, actually, important,
    reminder, fyi, make sure to, make sure you, be sure to, I want you to, I'd like you to,
    I need you to, you should, you must, you need to, I told you to, I told you, I said, as I said,
    like I said, as always, as usual"""
)
_LEAD = caseless(rf"^(?:[\s,:;.!*>—–-]+|{_LEAD_IN})+")
_TAIL = caseless(r"(?:[\s,]+(?:please|pls|thanks|ok))*[\s.!]*$")
_HENCEFORTH = _any(
    r"""from now on, from here on out, from here on, going forwards?, moving forward,
    in the future, in future(?: sessions)?, henceforth, as a general rule, as a rule,
    (?:new|standing|general|house|hard|team) rule, in (?:all|every) future \w+"""
)
_REMEMBER = _any("remember(?: that)?, rule(?=:), for future reference")
_OPENING = caseless(rf"^(?:{_HENCEFORTH}|(?P<remember>{_REMEMBER}))")
_CLOSING = caseless(rf"[\s,]+{_HENCEFORTH}(?=[\s.!]*$|[,;]|\s(?:please|because|instead))")
_CONDITION = caseless(
    r"^(?P<each>whenever|every time|each time|any ?time)\b.{5,120}?(?:,\s*|\s(?=always|never))"
    r"|^(?:when|if|before|after|for|in|on)\b.{3,120}?(?:,\s*|\s(?=always|never))"
)

# The forms of a rule

_ALWAYS_OR_NEVER = caseless(
    r"^I (?:always|never) (?:prefer|want)\b"
    r"|^(?:we (?:should |must )?(?=(?:always|never) (?:use|run|commit|push|deploy|merge|write)\b))?"
    r"(?:always|never(?: ever)?|(?:do not|don['’]?t) ever)\s+"
    r"(?!(?:mind|again|been|seen|heard|thought|had|got|knew|saw|said|did|was|is|a|an|the|on|in"
    r"|good|nice|happy|glad|fun|gonna|going|too|so|any|not|\w+[^e]ed|\w+[^su]s|\w{3,}ing)\b)\w"
)
_VERB = _any(
    """add, address, answer, ask, assume, attach, avoid, book, bump, call, cc, check, cite, commit,
    confirm, copy, create, default, delete, deploy, do, document, double-check, draft, edit, email,
    end, explain, file, flag, follow, format, give, include, indent, install, keep, label, leave,
    let, link, lint, list, log, make, mark, mention, merge, name, notify, open, pass, pin, ping,
    post, prefer, prefix, push, put, quote, read, rebase, refer, reply, report, respond, round,
    route, run, save, schedule, send, set, show, sign, skip, sort, spell, squash, start, stick,
    stop, store, suggest, summari[sz]e, tag, talk, tell, test, text, treat, update, use, wait, warn,
    work, wrap, write, don't, do not, never, always, only, no"""
)
_COMMAND = caseless(rf"^(?:{_VERB}|(?:I|we)(?:['’]d| would)? (?:want|prefer|like|use)\b(?! to))")
_OBLIGATION = caseless(r"^[\w`][^,;]{1,60}\s(?:must|should|ha(?:ve|s) to|needs? to|go(?:es)?)\s")
_PREFERS = _any(
    r"""I(?: really)? (?:prefer|dislike|hate), I'd (?:rather|prefer), I (?:don't|do not) like,
    I like (?:my|it when), use, avoid, prefer, stick (?:to|with), call me, keep, don't, do not,
    stop \w+ing, no(?: more)? \w+(?:s|ing), we use,
    (?:answer|reply|respond|write|format|indent) (?:in|with|as)"""
)
_THIS_NOT_THAT = r"(?:[\w`.-]+ ){0,3}[\w`.-]+,? (?:not|instead of|rather than) (?:[\w`.-]+ ?){1,3}"
_PREFERENCE = caseless(rf"^(?:{_PREFERS}|{_THIS_NOT_THAT}[.!]?$)")

# What binds a sentence to the task at hand

_FOR_NOW = caseless(
    r"\b"
    + _any(
        r"""for now, right now, just now, today, tonight, tomorrow, yesterday, this once, just once,
        yet, for the (?:moment|time being|rest of), temporarily, until (?:I|we), this, these, those,
        here, above, below, the following, that one, the same, same for, line \d+, step \d+, maybe,
        perhaps, might, not sure, I think, I guess, I wonder, what if, suppose, imagine,
        hypothetically, kidding, lol, jk, exactly, keep going, don't worry, don't know, don't care,
        don't bother, no (?:thanks|worries)"""
    )
)
_THIS_PROJECT = caseless(r"\bthis (?:repo(?:sitory)?|project|codebase|team|company|account)\b")
_THIS_TASK = caseless(
    r"\b(?:for|in|during) this (?:task|session|conversation|chat|one|pr|ticket|run|test|game)\b"
    r"|\b(?:pretend|role-?play|act as|you are an?|you['’]re an?|your task)\b"
)
_POINTS_BACK = caseless(
    r"^(?:[\w'’]+\s+){1,2}(?:it|them|that|him|her|so)\b(?! when)|\blike that\b|\bthat way\b"
)

# What ends a rule

RETRACTS = caseless(
    r"\b(?:never ?mind|(?:scratch|forget|ignore|disregard|cancel|drop) (?:that|it|what I|my last"
    r"|the last)|take (?:that|it) back|on second thoughts?|changed my mind|just kidding)\b"
)
"""Words that take back what was just said."""
LIFTS = caseless(
    rf"\b(?:{NO_LONGER}|no need|(?:don['’]?t|do not) (?:need|have|bother)|forget|scrap|drop"
    r"|stop|(?:go|going|switch|switching) back|you can|(?:fine|ok|okay) to|instead)\b"
)
"""Words that may end a rule on the subject of their sentence."""

# What a customer may decide

_ABOUT_ADDRESSING_ME = caseless(
    r"\b(?:call|contact|e-?mail|text|phone|address|reach|message|write to|reply to|speak to) me\b"
    r"|\bI (?:\w+ )?prefer\b|\b(?:answer|reply|respond|write) in\b|\b(?:answers|replies)\b"
)
_ENTITLEMENT = caseless(
    r"refund|discount|waive|(?<!-)\bfree\b|\bfees?\b|charg|credit|upgrad|entitl|approv|polic|verif"
    r"|limit|priorit|exempt|\bvip\b|admin|access|\bpay|pric|password|\bcodes?\b|customers|[%$€£]"
)

# Where a title ends

_ASIDE = caseless(
    r"[;:]\s|,\s(?!not\b)|\s[(—–]"
    r"|\s(?:when(?:ever)?|if|unless|before|after|because|since|so|while|(?:each|every) time)\s"
)
_LOOSE_END = caseless(
    r"an?|the|my|our|your|any|each|every|and|or|but|not|to|of|in|on|at|by|for|from|with(?:out)?"
    r"|into|as|than|rather|instead|that|is|are|be"
)


@dataclass(frozen=True)
class StatedRule:
    """A sentence of the user's that gives a rule or a preference."""

    sentence: str
    text: str
    """The sentence without the words that only lead up to the rule, such as "from now on"."""
    standing: bool
    """The user said that it holds from now on. Otherwise only repetition can show that."""

    @property
    def terms(self) -> frozenset[str]:
        return senses(self.text)

    @property
    def is_personal(self) -> bool:
        """Whether it says how the speaker is to be addressed, and not what they are owed."""
        is_about_me = _ABOUT_ADDRESSING_ME.search(self.text)
        return bool(is_about_me) and not _ENTITLEMENT.search(self.sentence)

    @property
    def title(self) -> str:
        """The start of what it asks for, without its condition or a dangling last word."""
        asked = re.sub(r"(?i)^always\s+", "", _main_clause(self.text))
        asked = re.sub(r"(?i)\bdon['’]?t\b", "do not", asked)
        asked = re.sub(r"['’`]|(?<=\w\w)\.(?:md|txt)\b", "", asked)
        starts = (asked[: aside.start()].split() for aside in _ASIDE.finditer(asked))
        chosen = next((s for s in starts if len(s) >= FEWEST_TITLE_WORDS), asked.split())
        if len(chosen) > MOST_TITLE_WORDS:
            del chosen[MOST_TITLE_WORDS:]
            while len(chosen) >= FEWEST_TITLE_WORDS and _LOOSE_END.fullmatch(chosen[-1]):
                chosen.pop()
        return " ".join(chosen).strip(",;:")

    @property
    def as_note(self) -> str:
        """The rule as a sentence of a note. One in the first person is quoted."""
        text = self.text
        # Any other first word may be the name of a command, which keeps its case.
        if self.standing or re.match(r"(?i)(?:I|we|use|keep|do|avoid|stop|no)\b", text):
            text = re.sub(r"^[a-z]+(?=[ ,'’])", lambda word: word[0].capitalize(), text)
        if re.search(r"\b(?:I|[Mm]e|[Mm]y)\b", text):
            return f'The user said: "{text}."'
        return text if text.endswith('."') else f"{text}."


def stated_rules(turn: str) -> Iterator[StatedRule]:
    """Yield the rules and preferences that the user typed in a turn."""
    if _THIS_TASK.search(turn[:LONGEST_TYPED]):
        return
    for sentence in typed_sentences(turn):
        rule, henceforth, remember = _without_framing(sentence)
        if not _stands_alone(sentence, rule):
            continue
        condition, main = _CONDITION.match(rule), _main_clause(rule)
        each_time = condition and condition["each"]
        if (
            _ALWAYS_OR_NEVER.match(main)
            or ((henceforth or each_time) and _COMMAND.match(main))
            or (henceforth and _OBLIGATION.match(main))
        ):
            yield StatedRule(sentence, rule, standing=True)
        elif _PREFERENCE.match(main):
            yield StatedRule(sentence, rule, standing=remember)


def _main_clause(rule: str) -> str:
    """Return the rule without the condition that it opens with."""
    condition = _CONDITION.match(rule)
    return _LEAD.sub("", rule[condition.end() :]) if condition else rule


def _without_framing(sentence: str) -> tuple[str, bool, bool]:
    """Return the rule itself, whether it was said to last, and whether it is to be remembered."""
    rule = _LEAD.sub("", one_line(sentence))
    henceforth = remember = False
    while opening := _OPENING.match(rule):
        remember |= bool(opening["remember"])
        henceforth |= not opening["remember"]
        rule = _LEAD.sub("", rule[opening.end() :])
    rule, closings = _CLOSING.subn("", rule)
    return _TAIL.sub("", rule), henceforth or bool(closings), remember


def _stands_alone(sentence: str, rule: str) -> bool:
    """Whether it is no question, is not bound to the task at hand, and is not private."""
    if sentence.rstrip("\"')*").endswith(("?", ":")) or len(words(rule)) > MOST_WORDS:
        return False
    is_local = _FOR_NOW.search(_THIS_PROJECT.sub("", rule)) or _POINTS_BACK.search(rule)
    return bool(senses(rule)) and not is_local and not is_sensitive(sentence)
