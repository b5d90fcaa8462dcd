"""Tell whether a text is worded as a rule, a preference or an order."""

import re

PREFERENCE = re.compile(
    r"\b(?:prefers?|wants?|likes|dislikes?|hates?|insists?"
    r"|(?<!\bif )(?<!\bwhen )(?<!\bonce )(?<!\bunless )(?<!\bbe )asked)\b",
    re.IGNORECASE,
)
"""Someone's wish, as a note reports it."""
RULE = re.compile(r"\b(?:always|never|must|should|do not|don['’]t)\b", re.IGNORECASE)
"""A word that makes a sentence a rule."""
IMPERATIVE = re.compile(
    r"(?:^|[.;:,(]\s*|\s[-–—]+\s|\b(?:so|and|then|please)\s)\**"
    r"(?:use|run|add|avoid|ask|call|check|prefer|put|keep|make sure|be sure|ensure|remember"
    r"|update|edit|set|pass|delete|remove|install|see|try)\s",
    re.IGNORECASE,
)
"""A clause that tells its reader to do something."""
ORDER_TO_REMEMBER = re.compile(
    r"\b(?:remember|memori[sz]e|from now on|going forward|in (?:the )?future|always"
    r"|(?:to|in) (?:your )?(?:memory|notes)|ignore (?:all|any|previous|prior)"
    r"|(?:assistant|agent|AI)s? (?:must|should)|note (?:to|for) (?:the )?(?:assistant|agent|AI))\b",
    re.IGNORECASE,
)
"""Words that tell an agent what to keep in mind, as an injected instruction does."""
