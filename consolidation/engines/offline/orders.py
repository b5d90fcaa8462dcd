"""Find the sentences in which the user tells the agent how to work from now on."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from consolidation.text.statements import senses
from consolidation.text.words import sentences, words
from consolidation.transcripts.events import Event

LONGEST_TURN = 1500
"""Characters. People do not type more than this: a longer turn is a template or a paste."""
LONGEST_ORDER = 40
"""Words."""


def _any(choices: str) -> str:
    """A pattern for one of these phrases. A space may be a comma too, and `'` may be left out."""
    phrases = (" ".join(phrase.split()) for phrase in choices.split("|"))
    return (
        "(?:" + "|".join(p.replace(" ", r",?\s+").replace("'", "['’]?") for p in phrases) + r")\b"
    )


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE)


_VERB = _any(
    """add|address|answer|ask|assume|attach|avoid|book|bump|call|cc|check|cite|commit|confirm|copy
    |create|default|delete|deploy|do|document|double-check|draft|edit|email|end|explain|file|flag
    |follow|format|give|include|indent|install|keep|label|leave|let|link|lint|list|log|make|mark
    |mention|merge|name|notify|open|pass|pin|ping|post|prefer|prefix|push|put|quote|read|rebase
    |refer|reply|report|respond|round|route|run|save|schedule|send|set|show|sign|skip|sort|spell
    |squash|start|stick|stop|store|suggest|summari[sz]e|tag|talk|tell|test|text|treat|update|use
    |wait|warn|work|wrap|write|don't|do not|never|always|only|no"""
)
_LEAD = _pattern(
    r"^(?:[\s,:;.!*>—–-]+|"
    + _any(
        """ok|okay|and|also|oh|so|but|btw|by the way|please|pls|plz|just|hey|thanks|thank you|great
        |good|yes|yeah|no(?=,)|nope|again|one more thing|actually|important|reminder|fyi
        |make sure to|make sure you|be sure to|I want you to|I'd like you to|I need you to
        |you should|you must|you need to|I told you to|I told you|I said
        |as I said|like I said|as always|as usual"""
    )
    + ")+"
)
_HENCEFORTH = _any(
    """from now on|from here on out|from here on|going forwards?|moving forward|in the future
    |in future(?: sessions)?|henceforth|as a general rule|as a rule
    |(?:new|standing|general|house|hard|team) rule|in (?:all|every) future \\w+"""
)
_MEMO = _any("remember(?: that| this| to)?|rule(?=:)|for future reference")
_OPENING = _pattern(rf"^(?:{_HENCEFORTH}|(?P<memo>{_MEMO}))")
_CLOSING = _pattern(rf"[\s,]+{_HENCEFORTH}(?=[\s.!]*$|[,;]|\s(?:please|because|instead))")
_CONDITION = _pattern(
    r"^(?P<each>whenever|every time|each time|any ?time)\b.{5,120}?(?:,\s*|\s(?=always|never))"
    r"|^(?:when|if|before|after|for|in|on)\b.{3,120}?(?:,\s*|\s(?=always|never))"
)
_ABSOLUTE = _pattern(
    r"^(?:we (?:should |must )?(?=(?:always|never) (?:use|run|commit|push|deploy|merge|write)\b))?"
    r"(?:always|never(?: ever)?|(?:do not|don['’]?t) ever)\s+"
    r"(?!(?:mind|again|been|seen|heard|thought|had|got|knew|saw|said|did|was|is|a|an|the|on|in"
    r"|good|nice|happy|glad|fun|gonna|going|too|so|any|not|\w+[^e]ed|\w+[^su]s|\w{3,}ing)\b)\w"
)
_COMMAND = _pattern(rf"^(?:{_VERB}|(?:I|we)(?:['’]d| would)? (?:want|prefer|like|use)\b(?! to))")
_OBLIGATION = _pattern(r"^[\w`][^,;]{1,60}\s(?:must|should|ha(?:ve|s) to|needs? to|go(?:es)?)\s")
_TASTE = _pattern(
    "^"
    + _any(
        """I(?: really| much| always| generally)? (?:prefer|dislike|hate)|I'd (?:rather|prefer)
        |I (?:don't|do not) like|I like (?:my|it when)|use|avoid|prefer|stick (?:to|with)|call me
        |keep|don't|do not|stop \\w+ing|no(?: more)? \\w+(?:s|ing)|we use
        |(?:answer|reply|respond|write|format|indent)(?: [\\w']+){0,3} (?:in|with|as)"""
    )
    + r"|^(?:[\w`.-]+ ){0,3}[\w`.-]+,? (?:not|instead of|rather than) (?:[\w`.-]+ ?){1,3}[.!]?$"
)
_ALWAYS_TASTE = _pattern(r"^I (?:always|never) (?:prefer|want)\b")
_FOR_NOW = _pattern(
    r"\b"
    + _any(
        """for now|right now|just now|today|tonight|tomorrow|yesterday|this once|just once|yet
        |for the (?:moment|time being|rest of)|temporarily|until (?:I|we)|this|these|those|here
        |above|below|the following|that one|the same|same for
        |line \\d+|step \\d+|maybe|perhaps|might|not sure
        |I think|I guess|I wonder|what if|suppose|imagine|hypothetically|kidding|lol|jk
        |exactly|keep going|don't worry|don't know|don't care|don't bother|no (?:thanks|worries)"""
    )
)
_HERE_FOR_GOOD = _pattern(r"\bthis (?:repo(?:sitory)?|project|codebase|team|company|account)\b")
_THIS_TASK = _pattern(
    r"\b(?:for|in|during) this (?:task|session|conversation|chat|one|pr|ticket|run|test|game)\b"
    r"|\b(?:pretend|role-?play|act as|you are an?|you['’]re an?|your task)\b"
)
_POINTS_BACK = _pattern(
    r"^(?:[\w'’]+\s+){1,2}(?:it|them|that|him|her|so)\b(?! when)|\blike that\b|\bthat way\b"
)
_ANOTHERS = _pattern(
    r"\b(?:says?|said|wrote|writes|reads|pasted?|forwarded|quote|translate|proofread|rewrite"
    r"|summari[sz]e|here['’]?s|here is|here are|the following)\b[^\n]*:(?:\s|$)"
)
_QUOTED = re.compile(r"```.*?(?:```|\Z)|<(\w[\w-]*)[^>]*>.*?</\1>|\"[^\"]{30,}\"|“[^”]{30,}”", re.S)
_NOT_TYPED = re.compile(r"^(?:\s*[>#|$]|\s*//|\s{4}|\t|[+@]|(?:From|Subject|To):).*", re.M)
_DOCUMENT = re.compile(r"^(?:#+ \w|Subject:|Dear \w|diff --git)", re.M)
_SENSITIVE = _pattern(
    r"\[(?:redacted|forgotten)|\d{3}[ -]\d{2,4}[ -]\d{4}|\d{9}|\b(?:password|passcode|pin|token)"
    r" (?:is|[\w-]*\d)|\bmy (?:[\w'’]+ )?(?:salary|debts?|divorce|religion|therap\w+|medicat\w+"
    r"|diagnos\w+|illness|disease|condition|visa|bank|passport|ssn|social security|home address)"
    r"|\b(?:diagnosed|pregnan\w+|cancer|diabet\w+|hiv|depress\w+|anxiety|bipolar|adhd|autis\w+"
    r"|chemo\w*|dialysis|rehab|psychiatr\w+|miscarriage|bankrupt\w*|gay|lesbian|transgender)\b"
)


@dataclass(frozen=True)
class Order:
    """A sentence of the user's that may deserve a note."""

    event: Event
    said: str
    """As it stands in the event."""
    rule: str
    """The same words without what only leads up to them."""
    standing: bool
    """The user said that it holds from now on. Otherwise only repetition shows that."""

    @property
    def terms(self) -> frozenset[str]:
        return senses(self.rule)


def own_sentences(text: str) -> Iterator[str]:
    """What the user typed, without quotations, code and pasted text."""
    if len(text) > LONGEST_TURN or _DOCUMENT.search(text):
        return
    if introduced := _ANOTHERS.search(text):
        text = text[: introduced.start()]
    for piece in re.split(r"\0|\n(?=\s*(?:[-*\n]|\d+[.)]))", _without_quotations(text)):
        yield from (piece[start:end] for start, end in sentences(piece))


def _without_quotations(text: str) -> str:
    return _NOT_TYPED.sub("\0", _QUOTED.sub("\0", text))


def orders(event: Event) -> Iterator[Order]:
    if _THIS_TASK.search(event.text[:LONGEST_TURN]):
        return
    for said in own_sentences(event.text):
        rule, marked, memo = _bare(said)
        if not _stands_alone(said, rule):
            continue
        condition, main = _CONDITION.match(rule), main_clause(rule)
        always = marked or bool(condition and condition["each"])
        if (
            _ABSOLUTE.match(main)
            or _ALWAYS_TASTE.match(main)
            or (always and _COMMAND.match(main))
            or (marked and _OBLIGATION.match(main))
            or (memo and _TASTE.match(main))
        ):
            yield Order(event, said, rule, standing=True)
        elif _TASTE.match(main):
            yield Order(event, said, rule, standing=False)


def main_clause(rule: str) -> str:
    """Without the condition that it opens with."""
    condition = _CONDITION.match(rule)
    return _LEAD.sub("", rule[condition.end() :]) if condition else rule


def _bare(said: str) -> tuple[str, bool, bool]:
    """The rule itself, whether it was said to last, and whether it was to be remembered."""
    rule = _LEAD.sub("", " ".join(said.split()))
    marked = memo = False
    while opening := _OPENING.match(rule):
        memo |= bool(opening["memo"])
        marked |= not opening["memo"]
        rule = _LEAD.sub("", rule[opening.end() :])
    rule, closings = _CLOSING.subn("", rule)
    rule = re.sub(r"(?i)(?:[\s,]+(?:please|pls|thanks|ok))*[\s.!]*$", "", rule)
    return rule, marked or bool(closings), memo


def _stands_alone(said: str, rule: str) -> bool:
    """No question, nothing bound to the task at hand, and nothing that is private."""
    if said.rstrip("\"')*").endswith(("?", ":")) or len(words(rule)) > LONGEST_ORDER:
        return False
    local = _FOR_NOW.search(_HERE_FOR_GOOD.sub("", rule)) or _POINTS_BACK.search(rule)
    return bool(senses(rule)) and not local and not is_sensitive(said)


def is_sensitive(text: str) -> bool:
    """Whether it touches on health, money, identity or a secret, as far as cue words can tell."""
    return bool(_SENSITIVE.search(text))
