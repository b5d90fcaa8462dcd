"""Tell a heading that states something from one that only names what follows."""

from consolidation.text.dates import dates_in
from consolidation.text.tokens import literals, words
from consolidation.text.wordlists import STOP_WORDS

_VERBS = {"is", "are", "was", "were", "has", "have", "must", "should", "never", "always"}
_QUESTIONS = {"what", "why", "how", "when", "where", "who", "which", "if"}


def is_statement(title: str) -> bool:
    """Whether the title is a sentence, a name with its value, or leads up to a value."""
    title, said = title.strip("*_ "), words(title)
    if len(said) < 2 or said[0] in _QUESTIONS or title.endswith(("?", ":")) or dates_in(title):
        return False
    if len(said) > 2 and (title.endswith((".", "。")) or _VERBS.intersection(said[:-1])):
        return True
    parts = title.split()
    leads = any(part in STOP_WORDS or part.endswith(":") for part in parts[-3:-1])
    return leads and has_value(parts[-1])


def has_value(text: str) -> bool:
    """Whether the text holds a number, path or other literal, and no date."""
    return bool(literals(text)) and not dates_in(text)
