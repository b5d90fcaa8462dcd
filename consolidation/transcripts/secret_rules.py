"""What secrets look like, and what only resembles them."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

from consolidation.transcripts.secret_names import KIND_OF_KEY, Label, label_of
from consolidation.transcripts.secret_shapes import MARKED_KEY, MARKS, VENDOR_KEY

MASK = "[redacted]"

_PASSWORDS = "password|passwd|passphrase|pwd|pass"
_NAMES = f"{_PASSWORDS}|secret|token|credentials?|key_base|key"
_KIND_OF_KEY = re.compile(rf"(?i)(?:{KIND_OF_KEY})[_ -]?\Z")
_ASSIGNS = r"""\\?["'`*\]]{0,3}[ \t]{0,40}(?:: ?(?:str|string) ?=|:=|=>|[:=])"""
_QUOTED = (
    r"""\\"(?P<escaped>[^"\\\n]{1,4000})\\"|"(?P<double>(?:[^"\\\n]|\\.){1,4000})"|"""
    r"""'(?P<single>[^'\n]{1,4000})'|`(?P<ticked>[^`\n]{1,4000})`"""
)
_VALUE = rf"""(?:{_QUOTED}|(?P<bare>[^\s"'`\\=,;&](?:[^\s"'`\\,;&]|&(?![\w.-]+=|&))*))"""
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
_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_SPEAKABLE = re.compile(r"(?i)(?=...)(?:[^aeiouy]{0,3}[aeiouy]{1,3}[^aeiouy]?)++[^aeiouy]{0,3}")
_BASE64 = re.compile(r"(?=.*[a-z][A-Z])(?=.*\d)[\w+/-]{20,}=*")
_BASE64_LINE = re.compile(r"[A-Za-z0-9+/=]{16,}")
_ISSUER = re.compile(
    r"4(?:\d{15}|\d{12})|(?:5[1-5]|2[2-7]|35|62|64|65)\d{14}|6011\d{12}|3[47]\d{13}|3[068]\d{12}"
)


def masked(secret: str) -> str:
    """A mask for each line of the secret that holds anything."""
    return re.sub(r"\S(?:[^\n\r\v\f\x1c-\x1e\x85\u2028\u2029]*\S)?", MASK, secret)


@dataclass(frozen=True)
class Rule:
    """A pattern whose last named group is a secret, if `confirms` agrees."""

    pattern: str
    hint: str
    """An RE2 pattern that every text with such a secret matches."""
    confirms: Callable[[re.Match[str], str], bool]
    openers: tuple[str, ...] = ()
    """Words that every match starts with, in any case. Finding them is faster than a search."""

    @cached_property
    def _compiled(self) -> re.Pattern[str]:
        return re.compile(self.pattern, re.ASCII)

    def apply(self, text: str) -> str:
        parts, done, read = [], 0, 0
        for place in self._places(text):
            if place < read or not (match := self._compiled.match(text, place)):
                continue
            start, end = match.span(match.lastgroup or 0)
            if match.lastgroup == "bare":
                end = start + len(_without_punctuation(text[start:end]))
            if self.confirms(match, text[start:end]):
                parts += [text[done:start], masked(text[start:end])]
                read = done = end
            else:
                # A short value may hold the next name. A long one is read only once.
                read = max(start, end - 200)
        return "".join([*parts, text[done:]]) if parts else text

    def _places(self, text: str) -> list[int]:
        """Where a match may start."""
        if not self.openers:
            return [match.start() for match in self._compiled.finditer(text)]
        lower = text.encode("ascii", "replace").decode().lower()
        return sorted(place for word in self.openers for place in _occurrences(word, lower))


def _occurrences(word: str, text: str) -> Iterator[int]:
    place = -1
    while (place := text.find(word, place + 1)) >= 0:
        yield place


def _without_punctuation(value: str) -> str:
    return value if value.endswith((MASK, "...")) else value.rstrip(".)]}>:") or value


def _before(match: re.Match[str], reach: int) -> str:
    return match.string[max(0, match.start() - reach) : match.start()]


def _is_vendor_key(match: re.Match[str], key: str) -> bool:
    inside_word = re.search(r"(?<!\\)(?<!%\d)[A-Za-z0-9]\Z", _before(match, 3))
    sample = re.search(r"(?i)[-_](?:your[a-z_-]*|x{4,31})\Z", key)
    return not inside_word and not sample


def _is_key_body(match: re.Match[str], body: str) -> bool:
    """Code that handles keys names the first and last line too, with no key between them."""
    plain = re.fullmatch(r"[A-Za-z0-9+/=.\s]+", body.replace("\\n", "\n"))
    runs = _BASE64_LINE.findall(body)
    return bool(plain and body.strip(". \r\n")) or any(
        not run.isalpha() or len(run) > 40 for run in runs
    )


def _is_given(match: re.Match[str], value: str) -> bool:
    return not _PLACEHOLDER.match(value)


def _is_random(match: re.Match[str], value: str) -> bool:
    """A word of prose, a name and a placeholder are none."""
    wordlike = re.fullmatch(r"[A-Za-z][a-z]*(?:[ _/-][A-Za-z][a-z]*)*\W?|[A-Z_]+", value)
    return not wordlike and not _CODE.match(value) and _is_given(match, value)


def is_generated(value: str) -> bool:
    """Whether the value holds a long run of letters and digits that is not made of words."""
    joined = re.sub(r"[+/_-]", "", value) if _BASE64.fullmatch(value) else value
    for run in re.findall(r"[A-Za-z0-9]{12,}", joined[:400]):
        in_words = sum(len(part) for part in _PART.findall(run) if _SPEAKABLE.fullmatch(part))
        digits = len(re.findall(r"\d+", run))
        choppy = digits > 2 or digits + len(_PART.findall(run)) > 0.4 * len(run)
        if not run.isdigit() and (choppy or in_words < 0.6 * len(run)):
            return True
    return bool(_UUID.fullmatch(value))


def _fits(label: Label | None, match: re.Match[str], value: str) -> bool:
    """Whether the value can be the secret that its label announces."""
    if not label or not _is_given(match, value) or _PLACE.match(value) or " " in value:
        return False
    if is_generated(value):
        return True
    if label is Label.UNSURE and re.search(r"[_:./-]|^\d+[a-z]+$", value):
        return False
    mixed = re.search(r"[A-Za-z]", value) and re.search(r"[\d!@#$%^&*]", value)
    shortest = {Label.PASSWORD: 6, Label.SECRET: 8, Label.UNSURE: 8}.get(label)
    return bool(shortest and len(value) >= shortest and mixed) and _is_random(match, value)


def _is_labelled(match: re.Match[str], value: str) -> bool:
    start = re.search(r"[\w.-]*\Z", _before(match, 60))
    name, sign = (start[0] if start else "") + match["name"], match["sign"]
    label, before = label_of(name), _before(match, 80).removesuffix(start[0] if start else "")
    if label is Label.KEY and name.isalpha() and name.islower() and not before.endswith(("?", "&")):
        # A plain `key` is most often a hash or an id, and those have one case.
        return value not in (value.lower(), value.upper()) and _fits(label, match, value)
    if sign.isspace() and not re.search(r"[A-Za-z][_-]|^-|^[A-Z]+$|requirepass", name):
        return False
    if "," in sign and not re.search(r"""[(,] ?\\?["']\Z""", before):
        return False
    if "," in sign and re.fullmatch(r"[A-Z0-9_]+", value) and not is_generated(value):
        return False  # A list of names.
    is_entry = ":" in sign and match.string[match.end() : match.end() + 1] in ("", "\n", "\r")
    declared = re.search(r"(?:\bENV|\bsetenv|\bsetx|\bset -\w+) \Z", before)
    if label is Label.PASSWORD and name.isupper() and (declared or sign == "=" or is_entry):
        return _is_chosen(match, value) or _fits(label, match, value)
    return _fits(label, match, value)


def _is_chosen(match: re.Match[str], value: str) -> bool:
    """In a file of settings, even a plain word is a password."""
    named = _CODE.match(value) or re.fullmatch(r"[A-Z_]+|\d{1,3}|(?i:on|off)", value)
    return len(value) > 2 and not named and _is_given(match, value)


def _is_paired(match: re.Match[str], value: str) -> bool:
    label = label_of(match["name"])
    return (label is Label.PASSWORD and _is_chosen(match, value)) or _fits(label, match, value)


def _is_paired_before(match: re.Match[str], value: str) -> bool:
    named = _NAME_AFTER.match(match.string, match.end())
    return bool(named) and _fits(named and label_of(named["name"]), match, value)


def _is_variable(match: re.Match[str], value: str) -> bool:
    """In `NAME=value`, a password may hold any sign, and so look like code."""
    start = re.search(r"(?:\A|\s|\\n)([A-Z][A-Z0-9_]*)?\Z", _before(match, 60))
    label = start and label_of((start[1] or "") + match["name"])
    if (
        not label
        or _PLACE.match(value)
        or re.search(r"[;,&]\w+=.|^\$[A-Z_{(]|^<|\[redacted", value)
    ):
        return False
    code = re.fullmatch(r"(?:[A-Za-z_]+\d*(?:[.,;()\[\]]+|$))+", value) or value[-1] in "(["
    odd = re.search(r"\d", value) and _is_given(match, value.lstrip("[{")) and not code
    return is_generated(value) or bool(odd and label is Label.PASSWORD)


def _is_told(match: re.Match[str], value: str) -> bool:
    if match.lastgroup == "bare":
        return len(value) > 5 and bool(re.search(r"\d", value)) and _is_random(match, value)
    return _is_given(match, value) and not _VARIABLE.match(value) and not _CODE.match(value)


def _is_assigned(match: re.Match[str], value: str) -> bool:
    name, sign, before = match["name"], match["sign"], _before(match, 16)
    if name.lower().startswith("key") and not _KIND_OF_KEY.search(before):
        return False
    password = name.lower() in _PASSWORDS.split("|")
    if name.lower() in ("pass", "pwd") and not before.endswith(("_", ".")):
        password = name.lower() == "pwd" and not before[-1:].isalpha()
        if not password:
            return False
    if len(value) < 3 or not _is_given(match, value) or value != value.strip():
        return False
    if re.search(r"(?i)(?:page|next|sync|continuation|[be]os|pad|unk)_?\Z", before):
        return False
    variable = name.isupper() and sign == "="
    random = len(value) >= 8 and " " not in value and _is_random(match, value)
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


def _is_argument(match: re.Match[str], value: str) -> bool:
    return not value.startswith("-") and _is_chosen(match, value)


def _is_card(match: re.Match[str], number: str) -> bool:
    digits = re.sub(r"\D", "", number)
    if not _ISSUER.fullmatch(digits) or re.search(r"(?i)(?:\b|_)id\W{1,4}\Z", _before(match, 8)):
        return False
    doubled = (sum(divmod(int(digit) * 2, 10)) for digit in digits[-2::-2])
    return (sum(map(int, digits[::-2])) + sum(doubled)) % 10 == 0


_KEY_LABEL = "[A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
_BREAK = r"(?:\s|\\[nr])"
_CARD = r"[2-6]\d{3}(?:(?:[ -]\d{4}){3}|[ -]\d{6}[ -]\d{4,5}|\d{9,12})"
_USER_FLAG = r"""(?:curl [^\n]{0,300}?(?:-u|--user)[ =]?["']?[^\s:"']{0,100}:"""
_USER_FLAG += r"""|(?:mysql\w{0,5}|mariadb) (?:[^\n|;&]{0,200}? )?-p["']?|sshpass -p ?["']?)"""
_LABELS = ("pass", "pw", "secret", "token", "cred", "key", "auth", "_pat", "psk")
_LABEL = rf"(?i:{'|'.join(_LABELS)})"
_QUOTE = r"""\\?["']"""
_FIELD = rf"(?:{_QUOTE})?(?:[ \t]*[:=>][ \t]*| +)"
_NAME_FIELD = rf"(?i:name|key){_FIELD}(?:{_QUOTE})?(?P<name>[\w./:-]{{2,100}}+)(?:{_QUOTE})?"
_BETWEEN_FIELDS = rf"(?:</\w+>)?(?:[\s,]|\\n){{1,80}}+(?:\d+[→\t:]\s*+|[+] +)?(?:{_QUOTE}|--|<)?"
_TYPE_FIELD = rf"""(?:(?i:type){_FIELD}[\w"'\\]{{1,30}}{_BETWEEN_FIELDS})?"""
_NAME_AFTER = re.compile(rf"{_BETWEEN_FIELDS}{_NAME_FIELD}")
_PASSWORD_FLAG = (
    r"(?:(?:docker|podman|buildah|skopeo|nerdctl|oras|registry|az|oc|cf) login|mongo\w{0,7}"
    r"|twine upload)(?: [^\n|;&]{0,200}?)? -p[ =]?"
    r"|(?:redis|valkey)-cli(?: [^\n|;&]{0,200}?)? -a "
    r"|(?:sqlcmd|bcp|mosquitto_[ps]ub|ipmitool)(?: [^\n|;&]{0,200}?)? -P ?"
    r"|ldap[a-z]{3,6}(?: [^\n|;&]{0,200}?)? -w "
    r"|htpasswd -\w{0,4}b\w{0,4} (?:[^\s|;&]{1,200} ){1,2}"
    r"|-pass(?:in|out|word)? pass:"
    r"|secrets? set \w{1,100} (?:--body|-b) "
)
_SQL_PASSWORD = (
    r"(?:IDENTIFIED (?:WITH \w{1,40} )?BY |(?i:(?:user|role) \S{1,80} "
    r"(?:identified (?:with \w{1,40} )?by|(?:[a-z]+ ){0,6}password) ))"
)

RULES = (
    Rule(
        rf"-----BEGIN {_KEY_LABEL}(?P<body>(?:[^-]|-(?!----)){{1,20000}}+)-----END",
        "PRIVATE KEY",
        _is_key_body,
    ),
    Rule(
        rf"-----BEGIN {_KEY_LABEL}(?P<body>(?:{_BREAK}++(?:\d+[→\t:]|[+>])?[\w+/=]{{16,}})+)",
        "PRIVATE KEY",
        _is_key_body,
    ),
    Rule(VENDOR_KEY, re.sub(r"\{(\d+),2000\}", r"{\1,}", VENDOR_KEY), _is_vendor_key),
    Rule(MARKED_KEY, MARKS, _is_vendor_key),
    Rule(
        r"""://[^\s/:"'<>]{0,200}:(?P<password>(?!\d+/)[^\s"'<>/]{0,500}(?:/[^\s"'<>/@]{0,99})??)"""
        r"@(?=[\w\[$])",
        r"://[^\s/:]*:\S*@",
        _is_given,
    ),
    Rule(r"https?://(?P<token>[\w-]{20,200})@(?=\w)", r"https?://[\w-]{20,}@", _is_random),
    Rule(
        r"(?i:cookie)[\"']?: ?[\"']?"
        r"(?P<cookies>[\w.-]+=[^\s\"']{8,4000}(?: [\w.-]+=[^\s\"']*)*)",
        r"(?i)cookie[\"']?:",
        lambda match, cookies: _is_random(match, cookies.partition("=")[2]),
        ("cookie",),
    ),
    Rule(
        r"<(?i:password|passphrase|secret|token|api_?key)>(?P<password>[^\s<>]{3,500})</",
        r"(?i)<(?:password|passphrase|secret|token|api_?key)>",
        _is_given,
    ),
    Rule(
        r"(?:Bearer|bearer|BEARER|[Aa]uthorization\W{1,5}(?i:basic|token)) +"
        r"(?P<token>[\w.~+/-]{8,}=*)",
        r"(?i)bearer |authorization\W+(?:basic|token) ",
        _is_random,
        ("bearer ", "authorization"),
    ),
    Rule(
        r"""(?P<name>(?:PASS|PW|SECRET|TOKEN|KEY)[A-Z0-9_]{0,40})=(?P<line>[^\s"'`\\]{6,4000}+)"""
        r"(?=[\r\n]|\\n|\Z)",
        r"(?:PASS|PW|SECRET|TOKEN|KEY)[A-Z0-9_]*=\S{6}",
        _is_variable,
    ),
    Rule(
        rf"(?P<name>(?i:{_NAMES}))(?P<sign>{_ASSIGNS}(?![=:])\*{{0,2}}[ \t]{{0,40}}){_VALUE}",
        rf"(?i)(?:{_NAMES}){_ASSIGNS}",
        _is_assigned,
        ("pass", "pwd", "secret", "token", "credential", "key"),
    ),
    Rule(
        r"(?i:--(?:password|token|api-key|secret)"
        r"|(?:with(?: the)?|login \S{1,80}) password(?! (?:is|was|for|of|to|on)\b)"
        r"|(?:password|passphrase|api key|token)"
        rf"(?: (?:for|of|to|on)(?: [\w.@-]{{1,40}}){{1,4}}?)? (?:is(?: now)?|was|to):?) +{_VALUE}",
        r"(?i)--(?:password|token|api-key|secret) |(?:with(?: the)?|login \S+) password "
        r"|(?:password|passphrase|api key|token) (?:for|of|to|on|is|was)",
        _is_told,
        ("--", "pass", "api key", "token", "with ", "login "),
    ),
    Rule(
        rf"(?P<name>{_LABEL}[\w.-]{{0,40}}+)(?P<sign>{_ASSIGNS}(?![=:])\*{{0,2}}[ \t]{{0,40}}"
        rf"|{_QUOTE}, ?(?={_QUOTE})|[ \t]{{1,40}}(?!-)){_VALUE}",
        rf"{_LABEL}[\w.-]*(?:{_ASSIGNS}|{_QUOTE},|[ \t])[ \t*]*\S*(?:[\d!@#$%^&*]|[A-Za-z]{{12}})"
        r"|(?:PASS|PW)[A-Z\d_.-]*[\\\"'`*\]]*[:= \t]",
        _is_labelled,
        _LABELS,
    ),
    Rule(
        rf"{_NAME_FIELD}{_BETWEEN_FIELDS}{_TYPE_FIELD}(?i:(?:parameter)?value|secret-string)"
        rf"{_FIELD}(?:(?P<element>[^\s<]{{1,4000}})(?=</)|{_VALUE})",
        rf"(?i:value|secret-string){_FIELD}",
        _is_paired,
        ("name", "key"),
    ),
    Rule(rf"(?i:value){_FIELD}{_VALUE}", rf"(?i:value){_FIELD}", _is_paired_before, ("value",)),
    Rule(
        rf"(?:{_PASSWORD_FLAG}){_VALUE}",
        re.sub(r"\{(\d),\d{3}\}", r"{\1,}", _PASSWORD_FLAG),
        _is_argument,
    ),
    Rule(
        rf"(?:echo|printf) (?:-n )?{_VALUE}(?= ?\|[^\n|]{{0,200}}--(?:password-stdin|with-token))",
        "--password-stdin|--with-token",
        _is_given,
    ),
    Rule(
        rf"{_SQL_PASSWORD}(?!`)(?:{_QUOTED})",
        r"""(?i)(?:identified (?:with \w+ )?by|password) \\?["']""",
        _is_given,
        ("identified ", "user ", "role "),
    ),
    Rule(rf"""{_USER_FLAG}(?P<password>[^\s"']+)""", "curl |mysql|mariadb |sshpass ", _is_given),
    Rule(rf"(?<![\w./#-])(?<!\d ){_CARD}(?![\w-]|\.\d| \d{{4}}\b)", rf"\b{_CARD}\b", _is_card),
)
