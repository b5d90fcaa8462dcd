"""Tell whether what a rule's pattern found is a secret, or only code, prose or a placeholder.

A setting's name says which kind of secret its value may be. Each `is_` function but
`is_generated` takes the match and the value that may be a secret.
"""

import re
from enum import Enum, auto

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_PASSWORD = re.compile(r"pass(?:word|wd|phrase|code)$|(?<!by)(?<!com)(?<!sur)pass$|pwd$|^pw$")
_SECRET = re.compile(r"(?:secret|token|credential|password)s?$|^(?:creds|auth|pat|psk)$")
_KEY = re.compile(r"keys?$")
_KIND_OF_KEY = (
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

PASSWORDS = "password|passwd|passphrase|pwd|pass"
QUOTE = r"""\\?["']"""
FIELD = rf"(?:{QUOTE})?(?:[ \t]*[:=>][ \t]*| +)"
NAME_FIELD = rf"(?i:name|key){FIELD}(?:{QUOTE})?(?P<name>[\w./:-]{{2,100}}+)(?:{QUOTE})?"
BETWEEN_FIELDS = rf"(?:</\w+>)?(?:[\s,]|\\n){{1,80}}+(?:\d+[→\t:]\s*+|[+] +)?(?:{QUOTE}|--|<)?"
_NAME_AFTER = re.compile(rf"{BETWEEN_FIELDS}{NAME_FIELD}")
_AFTER_KIND_OF_KEY = re.compile(rf"(?i)(?:{_KIND_OF_KEY})[_ -]?\Z")
_PLACEHOLDER = re.compile(
    r"""\$[A-Z_]+\d?$ | \$[a-z_]+$ | \$[{(] | \$\d$ | [<{\[] | \#\{ | %[s(] | %\w+%$ | [\W_xX]*$
      | .*(?:\[redacted\]|\[forgotten\]|\.\.\.|…|\*\*\*|\$\{|\{\{)
      | (?i: (?:[a-z]+[-_ ]){0,4}(?:your|example|placeholder|redacted|dummy|changeme)[a-z_ -]*$
           | (?:[a-z]+[-_ ]){1,5}here$
           | (?:(?:my|the|a|new|old)[-_ ]?)?(?:password|passwd|pass|secret|token|(?:api.?)?key)$
           | (?:none|null|nil|true|false|undefined|str|string|bytes|int|bool|boolean|any|text|yes|no
               |required|optional|unset|empty|hidden|unknown|missing|invalid|same|unchanged)$
        )""",
    re.VERBOSE,
)
_CODE = re.compile(
    r"[*&!(]*[A-Za-z_][\w.:?>-]*[(\[<]|[*&(]*[A-Za-z_]+(?:(?:\??\.|::|->)[A-Za-z_]\w*)+\W*$"
    r"|(?:~|\.{0,2})/[a-z._][\w.-]*(?:/[\w.-]*)*$|/(?:Users|Volumes)/|\w+://|arn:"
    r"|[A-Za-z_]+\)+\.[A-Za-z_]|\([A-Za-z]+$"
)
_VARIABLE = re.compile(
    r"[a-z]+(?:_[a-z]+)+\d?$|[A-Z]+(?:_[A-Z0-9]+)+$|(?i:[a-z_]*(?:password|secret|token|key))$"
)
_PLACE = re.compile(r"(?:~|\.{0,2})/[a-z._][\w.-]*/|/(?:Users|Volumes)/|[\w+]+://|arn:|[A-Z]:\\")
_UUID = re.compile(r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_SPEAKABLE = re.compile(r"(?i)(?=...)(?:[^aeiouy]{0,3}[aeiouy]{1,3}[^aeiouy]?)++[^aeiouy]{0,3}")
_BASE64 = re.compile(r"(?=.*[a-z][A-Z])(?=.*\d)[\w+/-]{20,}=*")
_BASE64_LINE = re.compile(r"[A-Za-z0-9+/=]{16,}")
_ISSUER = re.compile(
    r"4(?:\d{15}|\d{12})|(?:5[1-5]|2[2-7]|35|62|64|65)\d{14}|6011\d{12}|3[47]\d{13}|3[068]\d{12}"
)


class SecretKind(Enum):
    PASSWORD = auto()
    """People choose these, so even a short one is a secret."""
    SECRET = auto()
    UNSURE = auto()
    """Other words follow, so it may be a setting about secrets, like `PASSWORD_ROUNDS`."""
    KEY = auto()
    """Tables and caches have keys too, so only a generated value is a secret."""


def _kind_of(name: str) -> SecretKind | None:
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
        return (
            SecretKind.SECRET if re.search(rf"(?:{_KIND_OF_KEY})_?key$", name) else SecretKind.KEY
        )
    return None


def _before(match: re.Match[str], reach: int) -> str:
    return match.string[max(0, match.start() - reach) : match.start()]


def is_vendor_key(match: re.Match[str], key: str) -> bool:
    """Reject a sample key, and a match that starts inside a word."""
    inside_word = re.search(r"(?<!\\)(?<!%\d)[A-Za-z0-9]\Z", _before(match, 3))
    sample = re.search(r"(?i)[-_](?:your[a-z_-]*|x{4,31})\Z", key)
    return not inside_word and not sample


def is_key_body(match: re.Match[str], body: str) -> bool:
    """Reject code that names a key's first and last line with no key between them."""
    plain = re.fullmatch(r"[A-Za-z0-9+/=.\s]+", body.replace("\\n", "\n"))
    runs = _BASE64_LINE.findall(body)
    return bool(plain and body.strip(". \r\n")) or any(
        not run.isalpha() or len(run) > 40 for run in runs
    )


def is_given(match: re.Match[str], value: str) -> bool:
    """Reject a placeholder."""
    return not _PLACEHOLDER.match(value)


def is_random(match: re.Match[str], value: str) -> bool:
    """Reject a placeholder, a word of prose and code."""
    wordlike = re.fullmatch(r"[A-Za-z][a-z]*(?:[ _/-][A-Za-z][a-z]*)*\W?|[A-Z_]+", value)
    return not wordlike and not _CODE.match(value) and is_given(match, value)


def is_generated(value: str) -> bool:
    """Return whether the value has a long run of letters and digits that is not made of words."""
    joined = re.sub(r"[+/_-]", "", value) if _BASE64.fullmatch(value) else value
    for run in re.findall(r"[A-Za-z0-9]{12,}", joined[:400]):
        in_words = sum(len(part) for part in _WORD.findall(run) if _SPEAKABLE.fullmatch(part))
        digits = len(re.findall(r"\d+", run))
        choppy = digits > 2 or digits + len(_WORD.findall(run)) > 0.4 * len(run)
        if not run.isdigit() and (choppy or in_words < 0.6 * len(run)):
            return True
    return bool(_UUID.fullmatch(value))


def _fits(kind: SecretKind | None, match: re.Match[str], value: str) -> bool:
    """Return whether the value can be the kind of secret that its name announces."""
    if not kind or not is_given(match, value) or _PLACE.match(value) or " " in value:
        return False
    if is_generated(value):
        return True
    if kind is SecretKind.UNSURE and re.search(r"[_:./-]|^\d+[a-z]+$", value):
        return False
    mixed = re.search(r"[A-Za-z]", value) and re.search(r"[\d!@#$%^&*]", value)
    shortest = {SecretKind.PASSWORD: 6, SecretKind.SECRET: 8, SecretKind.UNSURE: 8}.get(kind)
    return bool(shortest and len(value) >= shortest and mixed) and is_random(match, value)


def is_labelled(match: re.Match[str], value: str) -> bool:
    """Judge a value after a name that has a word such as `token` anywhere in it."""
    start = re.search(r"[\w.-]*\Z", _before(match, 60))
    name, sign = (start[0] if start else "") + match["name"], match["sign"]
    kind, before = _kind_of(name), _before(match, 80).removesuffix(start[0] if start else "")
    is_plain = name.isalpha() and name.islower()
    if kind is SecretKind.KEY and is_plain and not before.endswith(("?", "&")):
        # A plain `key` is most often a hash or an id, and those have one case.
        return value not in (value.lower(), value.upper()) and _fits(kind, match, value)
    if sign.isspace() and not re.search(r"[A-Za-z][_-]|^-|^[A-Z]+$|requirepass", name):
        return False
    if "," in sign and not re.search(r"""[(,] ?\\?["']\Z""", before):
        return False
    if "," in sign and re.fullmatch(r"[A-Z0-9_]+", value) and not is_generated(value):
        return False  # A list of names.
    is_entry = ":" in sign and match.string[match.end() : match.end() + 1] in ("", "\n", "\r")
    declared = re.search(r"(?:\bENV|\bsetenv|\bsetx|\bset -\w+) \Z", before)
    if kind is SecretKind.PASSWORD and name.isupper() and (declared or sign == "=" or is_entry):
        return _is_chosen(match, value) or _fits(kind, match, value)
    return _fits(kind, match, value)


def _is_chosen(match: re.Match[str], value: str) -> bool:
    """Return whether the value can be a password in a setting, where even a plain word is one."""
    named = _CODE.match(value) or re.fullmatch(r"[A-Z_]+|\d{1,3}|(?i:on|off)", value)
    return len(value) > 2 and not named and is_given(match, value)


def is_paired(match: re.Match[str], value: str) -> bool:
    """Judge a `value` field that follows its `name` field."""
    kind = _kind_of(match["name"])
    return (kind is SecretKind.PASSWORD and _is_chosen(match, value)) or _fits(kind, match, value)


def is_paired_before(match: re.Match[str], value: str) -> bool:
    """Judge a `value` field that comes before its `name` field."""
    named = _NAME_AFTER.match(match.string, match.end())
    return bool(named) and _fits(named and _kind_of(named["name"]), match, value)


def is_variable(match: re.Match[str], value: str) -> bool:
    """Judge the value in a line `NAME=value`, where a password may look like code."""
    start = re.search(r"(?:\A|\s|\\n)([A-Z][A-Z0-9_]*)?\Z", _before(match, 60))
    kind = start and _kind_of((start[1] or "") + match["name"])
    if not kind or _PLACE.match(value) or re.search(r"[;,&]\w+=.|^\$[A-Z_{(]|^<|\[redacted", value):
        return False
    code = re.fullmatch(r"(?:[A-Za-z_]+\d*(?:[.,;()\[\]]+|$))+", value) or value[-1] in "(["
    odd = re.search(r"\d", value) and is_given(match, value.lstrip("[{")) and not code
    return is_generated(value) or bool(odd and kind is SecretKind.PASSWORD)


def is_told(match: re.Match[str], value: str) -> bool:
    """Judge a value that a sentence or a flag calls a password, a token or a key."""
    if match.lastgroup == "bare":
        return len(value) > 5 and bool(re.search(r"\d", value)) and is_random(match, value)
    return is_given(match, value) and not _VARIABLE.match(value) and not _CODE.match(value)


def is_assigned(match: re.Match[str], value: str) -> bool:
    """Judge a value that is assigned to a name which ends in a word such as `password`."""
    name, sign, before = match["name"], match["sign"], _before(match, 16)
    if name.lower().startswith("key") and not _AFTER_KIND_OF_KEY.search(before):
        return False
    password = name.lower() in PASSWORDS.split("|")
    if name.lower() in ("pass", "pwd") and not before.endswith(("_", ".")):
        password = name.lower() == "pwd" and not before[-1:].isalpha()
        if not password:
            return False
    if len(value) < 3 or not is_given(match, value) or value != value.strip():
        return False
    if re.search(r"(?i)(?:page|next|sync|continuation|[be]os|pad|unk)_?\Z", before):
        return False
    variable = name.isupper() and sign == "="
    random = len(value) >= 8 and " " not in value and is_random(match, value)
    if match.lastgroup != "bare":
        named = _VARIABLE.match(value) and not variable
        return not named and (password or random or (len(value) >= 8 and name.isupper()))
    if _CODE.match(value) or (_VARIABLE.match(value) and not variable):
        return False
    if re.fullmatch(r"[A-Za-z_]+", value):
        # A bare word is a variable in code, and a secret in a file of settings.
        after = match.string[match.end() : match.end() + 1]
        ends = after in ("", "\n", "\r") and value == match["bare"]
        setting = (sign == "=" and after != "," and value == match["bare"]) or (
            ":" in sign and ends
        )
        return (password and (variable or setting)) or (len(value) >= (8 if variable else 28))
    short = name.lower() == "secret" and len(value) > 5 and value.isalnum()
    return password or random or short or (variable and len(value) >= 8)


def is_argument(match: re.Match[str], value: str) -> bool:
    """Judge what follows a program's password flag."""
    return not value.startswith("-") and _is_chosen(match, value)


def is_card(match: re.Match[str], number: str) -> bool:
    """Accept a number with a card issuer's prefix and a valid Luhn check digit."""
    digits = re.sub(r"\D", "", number)
    if not _ISSUER.fullmatch(digits) or re.search(r"(?i)(?:\b|_)id\W{1,4}\Z", _before(match, 8)):
        return False
    doubled = (sum(divmod(int(digit) * 2, 10)) for digit in digits[-2::-2])
    return (sum(map(int, digits[::-2])) + sum(doubled)) % 10 == 0
