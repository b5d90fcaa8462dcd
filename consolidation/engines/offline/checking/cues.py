"""The English words that mark a change, a hedge, a taste or a task. All of them are here."""

import re


def _any(phrases: str) -> re.Pattern[str]:
    """Matches one of the comma-separated patterns, as whole words. `don't` covers `dont`.

    A pattern may be wrapped before a `|`, or after an optional group.
    """
    listed = (" ".join(phrase.split()) for phrase in re.split(r",\s", phrases.strip()))
    body = "|".join(listed).replace(" |", "|").replace(")? (", ")? ?(").replace("'t", "'?t")
    return re.compile(rf"(?:(?<![\w/-])|(?='))(?:{body})(?![\w/-])", re.IGNORECASE)


_NOT = (
    "not|no|never|nor|cannot|without"
    "|(?:do|does|did|is|are|was|were|ca|wo|has|have|had|should|must|would|could|ai)n'?t"
)
NEGATION = _any(f"{_NOT}, nobody, nothing, none, avoid\\w*, skip, forbid\\w*, banned, stop")

# How something is said

QUESTION = re.compile(
    r"\?\W*$|^\W*(?:(?:and|but|so|also|ok|hey|btw|wait|hm+)\W+)*"
    r"(?:what(?! used| was)'?s?|why|how|which|who"
    r"|any idea|where'?s?|(?:when|is|are|was|were|does|did|has|can|could|should|would|will|shall)"
    r"\s+(?:i|we|you|u|it|he|she|they|the|that|this|there|our|my|is|are|do|does|did)"
    r"|(?:do|have)\s+(?:i|we|you|u|they))\b",
    re.IGNORECASE,
)
SUPPOSING = _any(
    """if(?! you(?:'re| are)? (?:look|need|wonder)), unless, whether, suppose, supposing, imagine,
    hypothetical\\w*, in theory, might, maybe, pretend\\w*, ideally,
    ^(?:let's )?(?:assum(?:e|ing)|say|had (?:i|we|you|they)|for (?:example|instance)),
    may(?! \\d)(?<!\\d may)(?<!in may), perhaps, possibly, probably, someday, one day, eventually,
    would(?! like| rather| prefer), could, wonder\\w*, considering, tempted, debating, toying,
    thinking (?:about|of) \\w+ing, (?:plan|plans|planning|hoping|hope|going|about|want\\w*) to
    (?:move|switch|change|rename|raise|migrate|drop|upgrade), propos(?:ed|es|ing), suggest\\w*,
    (?:asked|wanted|offered|tried|threatened) to,
    not sure, i guess, i thought, i wish, rumou?r\\w*, supposedly, allegedly, talk of, almost,
    nearly,
    next (?:year|quarter), (?:blog|article|post|website|forum|guide|someone|somebody) (?:\\w+ )?
    (?:says?|said|claims?|reckons?)"""
)
CONDITION = _any("(?<!wondering )(?<!know )if, unless, assuming, provided, right\\?, correct\\?")
NOT_YET = _any("will, going to, next (?:week|month), in 20\\d\\d, soon, should, ought to")
"""What is to be, which may not be so yet."""
_CHANGING = "(?:mov|switch|chang|renam|replac|migrat|upgrad|rais|lower|increas|reduc|drop|stop)\\w*"
UNSETTLED = _any(
    f"""(?<!i )(?<!we )(?:thinks|believes|reckons|insist(?:s|ed)|claim(?:s|ed) (?:that|the|we|our)),
    complain\\w+ that, heard(?! back| from), according to,
    (?:{_NOT}|will|'ll|going to|needs? to) (?:be |been |yet |ever )?{_CHANGING}, not true,
    (?:decided|voted) against, (?:reject|refus|declin|veto|fail)ed (?:to \\w+|\\w+ing),
    ^to-?do, (?:proposal|plan is|idea is|intends?) to, next (?:week|month),
    (?:today|tomorrow)'s, ^(?:once|when), tell me (?:why|when), talk(?:ed|ing) about,
    (?:(?<!had )(?<!decided )(?<!agreed )(?<!managed )to (?:go|{_CHANGING})
    |(?:of|about|\\w+ing) (?=\\w+ing ){_CHANGING}) (?:\\S+ )*?from"""
)
"""Hearsay, or a change that is denied, turned down or still to come."""
OCCASION = _any(
    """(?<!from )(?<!of )(?<!starting )(?:today|tomorrow), during, on the \\w+ day,
    over (?:the )?(?:christmas|easter|holidays?|weekend|summer|winter)"""
)
"""These limit a value, unless they only say when it was changed."""
SUBJECT = re.compile(
    rf"(?:.*\b(?=\w+ed (?!from |to |up |down )\w){_CHANGING} )?(?P<subject>.*?)"
    rf"(?:\b(?:is|are|was|were|has|have|shall|went|goes|rose|fell|from|now|(?=\w+ed\b){_CHANGING})\b|$)",
    re.IGNORECASE,
)
"""What a clause gives a value to: the words before its verb, or the object of a change."""
MUSING = _any(
    """just (?:curious|wondering|asking|thinking|an idea|a thought), out loud, out of curiosity,
    not (?:switching|changing|decided), (?:nothing|haven't|hasn't been) decided, no decision,
    don't (?:change|do|touch) anything, just kidding, hypothetically"""
)
ONE_OFF = _any(
    """(?:this|just|the) once, one[- ]off, one[- ]time, this time(?! of), this one, temporar\\w+,
    (?:just|only) (?:for )?(?:this|today|tonight|tomorrow|now), exception, exceptionally,
    (?:today|tonight|week|time|run|month) only, as (?:a test|an experiment|a trial), and see,
    for (?:now|the moment|the day|the demo|a (?:bit|sec|minute)), to see (?:if|whether|how),
    on (?:this|my|a|that|the \\S+) branch, on my (?:machine|laptop), back to normal"""
)
"""These hold for the whole turn."""
FOR_A_WHILE = _any(
    """for (?:today|tonight|tomorrow), for this (?!reason)\\w+, try(?! (?:it |that )?again), until,
    till, (?:while|whilst) \\w+(?: \\w+)?(?:'s| is| are), tonight, covering,
    (?<!from )(?<!of )(?<!earlier )(?<!starting )this week(?:end)?, (?:next|this) \\w+day(?:'s)?,
    filling in, standing in"""
)
"""These hold for their own sentence."""
LASTING = _any(
    """from (?:now|here|today)(?: on)?, going (?:forward|fwd), for good, permanent\\w*,
    in (?:the )?future, any ?more, no longer, any longer, henceforth, for everyone"""
)
ADDING = _any(
    """also, too(?=\\W*$), as well, another, additional\\w*, a second, an extra, in addition,
    alongside, next to, on top of, besides, both, added, adding, plus"""
)

# Change

CHANGE = _any(
    """(?<!right )(?<!for )(?<!^)(?<!there is )now, nowadays, these days, any ?more, no longer,
    any longer, no more,
    (?<!^)instead, rather than, used to, from (?:here|today), going (?:forward|fwd),
    in (?:the )?future,
    for good, permanently, as of, effective, starting, (?:chang|mov|renam|relocat|migrat|replac
    |upgrad|downgrad|rais|increas|decreas|reduc|doubl|halv|supersed|reschedul|revis|updat)ed,
    replaces, supersedes, moves to,
    (?:switch|bump|lower|extend|shorten|reassign|transferr|swapp|shift|correct|promot|push)ed,
    (?:change|switch|move|bump|raise|lower|cut|set|swap|drop) (?:\\S+ ){0,5}(?:to|for),
    make (?:it|that),
    (?:up|down|rises?|rose|falls?|fell|drops|goes|went) to (?:\\W?\\d\\S*),
    (?:from|since) (?:next )?(?:\\w+day|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\\w*),
    (?:went|gone|going|goes|is|are|it's) (?:up|down) to, went (?:up|down),
    (?:took|taken|taking|takes) over,
    became, (?:the|my|our|their|his|her) new \\w+(?: \\w+)? (?:is|are),
    (?:is|was|'s) (?:wrong|incorrect|outdated|stale),
    out of date, correction, new (?:rule|policy|plan), every (?:time|\\w+ (?:after|from))"""
)
SAVED = _any("file .*updated")
"""What a tool says of any edit."""
ABOLISHED = _any(
    """scrapped, dropped, ditched, axed, binned, killed, lifted, abolished, cancell?ed, retired,
    discontinued, withdrawn, revoked, rescinded, repealed, waived, removed, deprecated, obsolete,
    decommissioned, sunset, ended, lapsed, expired, (?:is|are|'s) (?:dead|gone|over|history),
    (?:shut|closed|torn) down, (?:turned|switched) off, (?:got|get|getting) rid of, did away,
    (?:forget|scrap|scratch|ditch|drop|bin|ignore|kill|axe) (?:about|the|that|what|my),
    i take back, (?:took|taken) (?:\\w+ ){0,3}(?:out|off),
    called off"""
)
CEASED = _any(
    f"""no longer, no more, (?:{_NOT})\\b.* (?:any ?more|any longer), quit,
    stop(?:ped)? (?!forget|skip|ignor|miss|omit|leav)\\w+ing,
    gave up, given up, no need, (?:don't|do not|doesn't|needn't) (?:need|have to|bother),
    (?:sick|tired) of, had enough, (?:i'?m|am|we're|are) (?:(?:done|finished|through) with|over),
    (?:has|have|'s) left, left the, stepped down"""
)
CEASED_WORDS = _any("stop\\w*, quit, gave up, given up, bother, done with")
ALLOWED = _any(
    """(?:is|are|'s) (?:fine|ok|okay|allowed|permitted|welcome), (?:you|u|we) (?:can|may),
    feel free, go ahead"""
)
REMINDING = _any(
    "(?:stop|don't|never|keep) (?:forget|skip|ignor|miss|omit)\\w*, you forgot, i told you"
)
RULE_NAME = _any("rules?, requirements?, polic(?:y|ies), bans?, freeze, restrictions?, embargo")
OBJECTION = re.compile(
    r"^\W*(?:\w+\W+){0,2}?(?:no+|nope|nah|not|don'?t|stop|wait|wrong|actually)\b", re.IGNORECASE
)
GOING_BACK = _any(
    """undo, undid, undone, revert\\w*, roll(?:ed|ing)? ?back, roll (?:\\S+ ){1,3}back,
    (?:put|set|chang|switch|mov|go|went|turn|bring|brought|flip|giv|gave)\\w*
    (?:\\S+ ){0,4}(?<! on )(?<! the )(?<! my )back,
    (?<!get )(?<!getting )(?<!come )back (?:to|on|in|at|as)(?= ), (?:is|are|'s) back,
    as before, (?:as|how|where|the way) (?:it was|they were), restor(?:e|ed),
    back (?:it|that|this) out, as (?:you|we) were, (?:bin|scrap|forget|ditch|cancel) (?:that|it),
    reinstat\\w+, after all, never ?mind, scratch that, fell through, false alarm"""
)

# The place of a value in its sentence. Each is matched against the words next to the value.

_GAP = r"(?:\W+(?:the|a|an|on|at|in|to|be|of|by|use|using|port|version|under|our|my))*\W*$"
BEFORE_OLD = re.compile(
    rf"\b(?:{_NOT}|from|instead of|rather than|used to(?: \w+)?|no longer(?: \w+)?"
    r"|replac\w+(?! by| with)\b"
    rf"|previously|formerly|old|was|were|forget|stop using|dropped|ditch(?:ed)?|scrap|quit"
    r"|supersedes)"
    rf"{_GAP}",
    re.IGNORECASE,
)
AFTER_OLD = re.compile(
    r"\W*?(?:\w+\W+?){0,2}?(?:->|→|=>|(?:is|was|are|were|got|has been|'s)\s+(?:dead|gone|wrong|old"
    r"|history|out|retired|replaced|removed|dropped|deprecated|obsolete"
    r"|no longer|now|too)\b|was\b(?! (?:right|fine|better|good|ok|correct|enough))"
    r"|became\b|(?:has )?(?:left|quit|retired|stepped down)\b|any ?more\b)",
    re.IGNORECASE,
)
BEFORE_NEW = re.compile(
    rf"(?:\b(?:to|into|now|it'?s|make it|replaced (?:by|with))|->|→|=>){_GAP}", re.IGNORECASE
)
FORMER = _any("the (?:old|former|previous|legacy)")
STILL = _any("still, stays?, staying, remains?, keep, keeping, unchanged, as (?:usual|always)")
CLAUSE_BREAK = re.compile(
    r"[;,](?=\s)|\s[-–—]+\s|—|[()|]|\s(?=(?:but|and|so|because|since|though|whereas|while)\s)"
)

# What a claim is

PAST = _any("was, were, had, did, \\w{3,}(?<!e)ed(?<!used)")
HISTORY = _any("used to, previously, formerly, originally, at the time, back then, no longer")
AS_OF = _any("as of, as at, snapshot, at the (?:end|start|close) of, baseline")
UNTIL = _any("until, till, through, valid to")
RULE = _any(
    """always, never, must, should, don't, do not, only, needs?, requir\\w+, every, avoid,
    prefers?, wants?, ha(?:s|ve) to, no, not allowed, forbid\\w*, prohibit\\w*, rule, policy"""
)
CREDITED = _any(
    """user(?: has| had)?(?: \\w+ly)? (?:said|says|told|asked|asks|wants|prefers|insists|insisted
    |requires|requested|instructed|forbids|forbade|prohibit\\w+|banned|doesn't want|does not \\w+),
    per (?:the )?user, user's (?:rule|request|instruction|preference), user (?:rule|instruction)"""
)
ORDER_RULE = re.compile(r"\W*(?:always|never|do not|don't)\b", re.IGNORECASE)
RECALLED = _any(
    "my notes?, memory says, (?:as )?you (?:said|asked|told me), i have a (?:note|rule)"
)
PERSONAL = _any("(?:the|this) (?:user|customer|client|caller), ^(?:user|customer|he|she|his|her)")
POLICY = _any(
    """polic(?:y|ies), entitled, eligible, allowed, approv\\w+, refunds?, discounts?, waive\\w*,
    fees?, limit, must, customers, authori[sz]\\w+"""
)

# Tastes

LIKING = _any(
    """(?<!feel )(?<![,s]\\s)like, lik(?:es|ed|ing), lov(?:e|es|ed|ing), enjoy\\w*,
    prefer\\w*,
    ador\\w+, fan, fond, keen, into, favou?rites?, appreciat\\w+, drawn to, interest(?:ed|s)?,
    care for, all about, obsessed, fascinat\\w+, appeal\\w*, resonat\\w+, warmed, come around,
    grown on, my thing, amazing, great, wonderful, captivat\\w+"""
)
DISLIKING = _any(
    """dislik\\w+, hat(?:e|es|ed), detest\\w*, loath\\w+, despis\\w+, can't stand, couldn't stand,
    gone off, went off, (?:tired|sick|bored|weary) (?:of|with), fed up, lost (?:\\w+ )?
    (?:interest|taste|appeal), outgrown, grown out of, (?:i'm|am) (?:\\w+ )?over, boring, avoid\\w*,
    (?:moved|moving|drifted) (?:on|away) from, less (?:into|keen|interested), put off, overrated"""
)
TASTE = re.compile(
    r"\b(?:(?P<against>dislikes|hates|can't stand|(?:does not|doesn't) (?:like|enjoy)"
    r"|is not (?:a fan of|into|interested in))"
    r"|likes|loves|enjoys|prefers|is (?:a (?:big )?fan of|into|fond of|interested in))\s+",
    re.IGNORECASE,
)
FORMERLY = _any(
    "(?<!get )(?<!got )(?<!am )(?<!'m )used to, once, previously, formerly, in the past"
)
SHIFT = _any(
    """any ?more, no longer, now, lately, these days, recently, changed, shifted,
    come (?:to|around),
    grown, started, gone off, lost, actually, after all, reali[sz]ed, turns out"""
)
CHANGE_OF_MIND = _any("changed my mind, change of heart, take (?:it|that) back")
CATEGORY = _any("kinds?, types?, sorts?, genres?, topics?, styles?, category, regions?, subjects?")
STRIKING = _any("remove, delete, (?:take|cross|check|tick|scratch|strike) .* off, mark .* done")

# Tasks

OPEN_TASK = _any(
    """to-?do(?: list)?, open (?:task|item), action item, (?:has|have|is|are) yet to, pending,
    not (?:\\w+ ){0,3}yet, \\w+n't (?:\\w+ ){0,3}yet, outstanding, (?:a)?waiting(?: for| on)?,
    still (?:needs?|has|have|owes?|to|open|missing|broken|un\\w+(?:ed|id))(?: to)?, remains? to be,
    (?:is|are) (?:currently )?(?:down(?! to)|broken|failing), known (?:bug|issue),
    blocked (?:on|by), in progress, remember to, (?:user|i|we) needs? to, unpaid, unresolved"""
)
STANDING = _any("always, never, every, each, whenever, when, if, must, before, while")
TASK_WORDS = _any("to-?do(?: list)?, list, tasks?, track, finally, glad, morning, afternoon")
DONE = _any(
    """done, finished, completed?, wrapped up, (?:took|taken) care of, handled, sorted, resolved,
    fixed, merged, shipped, landed, closed, received, arrived, came, paid,
    sent, submitted, delivered, signed, approved, confirmed, went (?:out|through|live),
    (?:got|gotten) a?round to, managed to, knocked out,
    dealt with"""
)
INTENT = _any(
    """needs? to, ha(?:ve|s) to, got to, gotta, must, should, going to, gonna, will, i'll, want to,
    plan(?:ning)? to, remind me, remember to, add, put, still, yet, supposed to, meaning to,
    to-?do, (?:once|when|after|before) (?:i|we|you|it|the|that)"""
)
PARTLY = _any(
    """half\\w*, parts? of, partly, partial\\w*, some of, most of, mostly, started, began, except,
    one of"""
)

# Paths and commands

MOVED = _any(
    """(?:mov|renam|relocat|migrat|replac|chang)(?:ed|es), (?:shift|switch|transferr|rehom)ed,
    now, nowadays, these days, instead, rather than, no longer, any ?more, gone, used to, became,
    new (?:home|location|path|place|name|spot), went, ended up, not, was, formerly, previously,
    wrong, outdated, stale, old, from here on, going forward, (?:the|a) (?:move|rename)"""
)
NOT_MOVED = _any(
    f"""(?:{_NOT}) (?:\\w+ )?(?:mov|renam|relocat)\\w+, will, going to, let's,
    please (?:move|rename),
    (?:need|want|have|plan)s? to (?:move|rename), should (?:move|rename|be)"""
)
ORDER = re.compile(r"\W*(?:\w+\W+)?(?:move|rename|put)\b", re.IGNORECASE)
PLACED = re.compile(
    r"(?:\b(?:to|into|in|at|under|inside|as|by|with|is|are|it'?s|now|called|named|became|use|see"
    r"|check|try|be|(?:path|location|home|place|name|one)s?)|[-=]>|→|:|^)"
    r"(?:\W+(?:the|new|folder|directory|dir|file))*\W*$",
    re.IGNORECASE,
)
"""What stands before the new place of a path."""
SUCCEEDS = re.compile(
    r"\W*(?:is (?:now )?(?:the new|where)|(?:has |now )?replace[sd]|supersedes)\b(?! by| with)"
)
"""What stands after a new path that is named first."""
WHOLE = _any(
    """all, whole, entire, code, sources?, files?, director(?:y|ies), dirs?, folders?, packages?,
    modules?, live[sd]?, sit, sat, path, location, home, \\w+ly, remember, look\\w*, found"""
)
RUNNERS = "python python3 node bash sh npx run exec"
EXTENSION = re.compile(r"\.\w+$")
POINTS_TO = _any("did you mean, renamed?, replace[sd]?, instead, use, now, moved, try")
COMMON_FILE = re.compile(
    r"(?:index|main|mod|lib|__init__|readme|config|package|makefile|utils?)\b.*"
)
COPIED = _any("cop(?:y|ied|ies), symlink\\w*, duplicated?, split, extracted, mirror\\w*, backed up")
MISSING = _any(
    """no such (?:file|command|script|task|target|option), not found, cannot find,
    can't (?:find|open), unable to (?:open|find|locate),
    (?:does not|doesn't) exist, (?:unknown|unrecognized|invalid|missing|unexpected)
    (?:sub)?(?:command|script|task|target|option|argument|choice|flag)s?, no rule to make, ENOENT,
    is not a \\S+ command, no module named, (?:has been|was) (?:removed|renamed|replaced),
    deprecated, no longer, could not find, couldn't find, (?:does not|doesn't) (?:contain|have)"""
)

ATTRIBUTES = """port price cost limit size version address path time date number
    count fee rate value capacity"""
"""Nouns that name a property of the subject before them, and so no other subject."""

SETTINGS = "value number amount setting definition"
"""Nouns that can stand for any property."""

LIGHT_WORDS = """
    use go goes get got make made take took put keep need want like work run set see say said tell
    ask give come know think try let look find start stop call show add new old good right well way
    thing stuff time day week first last next every always never still really actually already even
    back only much many lot bit please thanks ok okay yes yeah oh hey btw fyi no not nope must one
    user file name note today yesterday anymore longer instead change move switch rather per since
    anything something everything don doesn didn isn aren won dont im ive thats its u ur w heads
    eh ah ugh um hm hmm lol pls yep nah went
    """
"""Words too common to say what a sentence is about."""

ALTERNATIVES = (
    "production prod live|staging stage|development dev local|sandbox|ci|qa",
    "sister|brother|mother mom mum|father dad|wife|husband|son|daughter|friend|colleague coworker"
    "|neighbour neighbor|boss|cousin|aunt|uncle",
)
"""Sets of subjects that exclude each other. The words between two bars mean the same."""

_WORD = r"`?(?P<{}>[A-Za-z][\w+#-]*)`?"
_OLD, _NEW = _WORD.format("old"), _WORD.format("new")
USING = re.compile(r"(?:\w+ ){0,3}(?:with|uses?|using|run) `", re.IGNORECASE)
"""How a claim starts that names the tool for a job."""
INSTEAD = _any("instead, rather than")
SWAPS = tuple(
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"\bfrom {_OLD} (?:over )?to {_NEW}",
        rf"\b(?:replaced|swapped|renamed) {_OLD} (?:with|by|for|to) {_NEW}",
        rf"\b{_OLD} (?:is|was|has been|got) (?:replaced|renamed) (?:with|by|to) {_NEW}",
        rf"\b(?:use|using|prefer|want|like|is|it's|to|on|in|with) {_NEW}(?: now| from now on)?,? "
        rf"(?:instead of|rather than|not|over) {_OLD}",
    )
)
"""Sentences that name an old word and a new one."""
