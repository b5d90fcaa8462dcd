"""Discourse markers: the words that show agreement, a change of mind, the past or an end."""

import re


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE)


# In what someone says

ASSENT = _pattern(
    r"\W*(?:yes|yep|yeah|yup|ok(?:ay)?|sure|right|correct|exactly|agreed|good|great|perfect"
    r"|sounds good|go ahead|go with|do (?:it|that)|please do|let['’]?s do)\b(?!\W*(?:but|no)\b)"
)
"""How a turn opens that accepts what was proposed."""
REQUEST = _pattern(r"\b(?:can|could|would|will|shall|should) (?:you|we)\b")
"""A question with this sets a task."""
GOING_BACK = _pattern(r"\b(?:back|revert\w*|undo|restor\w+|again|original\w*)\b")
NO_NEED = _pattern(r"\bno need\b|(?:no longer|n['’o]t) (?:need|have) to\b")
CHANGE_OF_MIND = _pattern(
    r"\b(?:no longer|any ?more|used to|untrue|not (?:true|the case)|outdated|obsolete|lift|scrap"
    r"|revok|relax|disregard|forget (?:that|it|about|what)|never ?mind|instead|unless|except\b)"
)
POSSIBLE_CHANGE = _pattern(
    r"\b(?:was|were|old|wrong|false|fine|allowed|ok(?:ay)?(?= to)|optional"
    r"|(?:chang|drop|cancel|remov|delet|retir|ignor)\w+)\b"
)
"""These show a change only in a clause on the claim itself, as in "that was the old rule"."""
TURN = _pattern(r"\b(?:but|however|actually|now|done|finished|over|ended|gone)\b")
"""After one of these, what was said before may not stand."""

# In a claim

OPENING_PRONOUN = _pattern(r"\W*(?:it|its|this|that|they|their|these|he|she|his|her)\b")
"""A sentence that opens so takes its subject from the one before."""
PAST_TENSE = _pattern(r"\b(?:was|were|had|been|used to)\b")
HISTORY = _pattern(r"\b(?:was|were|had|used to|formerly|previously|originally)\b")
"""The sentence tells how things once were."""
UNTIL = _pattern(r"(?s)\b(?:until|till|through|thru|ends?|expires?|expiry|valid to)\b(.{1,60})")
"""An end, with the words in which its date may stand."""
