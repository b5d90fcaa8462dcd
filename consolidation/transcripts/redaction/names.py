"""Tell whether a setting's name says that its value is a secret."""

import re
from enum import Enum, auto

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_PASSWORD = re.compile(r"pass(?:word|wd|phrase|code)$|(?<!by)(?<!com)(?<!sur)pass$|pwd$|^pw$")
_SECRET = re.compile(r"(?:secret|token|credential|password)s?$|^(?:creds|auth|pat|psk)$")
_KEY = re.compile(r"keys?$")
KIND_OF_KEY = (
    "api|access|secret|private|auth|signing|encryption|master|license|account|client|app"
    "|service_role|subscription|openai|anthropic|stripe"
)
_NOT_SECRET = re.compile(
    r"(?:^|_)(?:public|pub|publishable|site|host|gpg|pgp|cache|foreign|sort|partition|row|object"
    r"|file|idempotency|dedupe?|lock|routing|project|issue|page|next|sync|continuation|[be]os"
    r"|pad|unk|max|min|num|total|input|output)_?(?:key|token)s?$"
)
_ABOUT_A_SECRET = re.compile(
    r"(?:id|uuid|arn|name|label|title|file|filename|path|dir|url|uri|endpoint|host|server|port"
    r"|user|username|email|type|kind|format|encoding|algorithm|alg|method|mode|scheme|provider"
    r"|backend|class|model|policy|pattern|regex|prefix|header|field|param|env|var|ref|source|store"
    r"|vault|version|length|len|size|count|limit|min|max|ttl|timeout|expiry|expire|expiration"
    r"|lifetime|age|at|date|time|rate|ratio|hint|prompt|message|error|text|description|scope"
    r"|issuer|audience|region|hasher|fingerprint|thumbprint|digest|checksum|sha|commit|addres)s?"
)
_QUALIFIER = re.compile(
    r"prod(?:uction)?|stag(?:e|ing)|dev(?:elopment)?|test|qa|uat|live|local|sandbox|ci|old|new"
    r"|previous|current|primary|secondary|backup|admin|root|value|plain|base|b|v|hex"
)
"""Words that tell one secret from another of its name."""


class SecretKind(Enum):
    """What a name says of its value."""

    PASSWORD = auto()
    """People choose these, so even a short one is a secret."""
    SECRET = auto()
    UNSURE = auto()
    """Other words follow, so it may be a setting about secrets, like `PASSWORD_ROUNDS`."""
    KEY = auto()
    """Tables and caches have keys too, so only a generated value is a secret."""


def kind_of(name: str) -> SecretKind | None:
    """Return the kind of secret that a name announces, if any.

    It is read from its end: `DB_PASSWORD_PROD` holds a secret, and `DB_PASSWORD_FILE` does not.
    """
    words = [word.lower() for word in _WORD.findall(name)]
    for end in range(len(words), 0, -1):
        word, start = words[end - 1], "_".join(words[:end])
        if _ABOUT_A_SECRET.fullmatch(word) or _NOT_SECRET.search(start):
            return None
        if kind := _last_word(start, word):
            sure = kind is SecretKind.KEY or all(map(_QUALIFIER.fullmatch, words[end:]))
            return kind if sure else SecretKind.UNSURE
    return None


def _last_word(name: str, word: str) -> SecretKind | None:
    if _PASSWORD.search(word):
        return SecretKind.KEY if name in ("pass", "pwd", "oldpwd") else SecretKind.PASSWORD
    if _SECRET.search(word):
        return SecretKind.KEY if word.endswith(("s", "auth")) else SecretKind.SECRET
    if _KEY.search(word):
        return SecretKind.SECRET if re.search(rf"(?:{KIND_OF_KEY})_?key$", name) else SecretKind.KEY
    return None
