"""What secrets look like, and what only resembles them."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

MASK = "[redacted]"

_VENDOR_KEYS = r"""
    sk-(?:ant|proj|svcacct|admin|or|lf)-[\w-]{16,}
    sk-[\w-]{0,24}[A-Za-z0-9]{20}[\w-]*
    [sr]k_(?:live|test)_\w{10,}
    whsec_[\w+/=]{20,}
    gh[pousr]_[A-Za-z0-9]{20,}
    github_pat_\w{22,}
    gl(?:pat|rt|dt|ptt)-[\w-]{20,}
    (?:AKIA|ASIA)[A-Z0-9]{16}\b
    AIza[\w-]{30,}
    GOCSPX-[\w-]{20,}
    ya29\.[\w-]{20,}(?:\.[\w-]+)*
    x(?:ox[abeoprs]|app)-[\w-]{10,}
    hooks\.slack\.com/(?:services|workflows)/[\w/]{20,}
    discord(?:app)?\.com/api/webhooks/\d+/[\w-]{20,}
    (?:hf|npm|gsk|r8|sbp|dop_v1|doo_v1|lin_api|ntn|shpat|shpss|secret)_[A-Za-z0-9]{30,}
    (?:xai|pplx|nvapi|tvly)-[\w-]{0,8}[A-Za-z0-9]{20}[\w-]*
    (?:dckr_pat|sb_secret|lsv2_pt|lsv2_sk|glsa|sntrys|pcsk)_[\w-]{24,}
    pn[ub]_[A-Za-z0-9]{30,}
    pypi-Ag[\w-]{30,}
    SG\.[\w-]{16,}\.[\w-]{16,}
    hv[sb]\.[\w-]{24,}
    dapi[0-9a-f]{32}
    SK[0-9a-f]{32}\b
    ATATT[\w=-]{30,}
    \d{8,10}:AA[\w-]{33}
    AGE-SECRET-KEY-1[A-Z0-9]{50,}
    eyJ[\w-]{8,2000}\.eyJ[\w-]{4,}\.[\w-]{4,}
"""
_VENDOR = "|".join(_VENDOR_KEYS.split())
_PASSWORDS = "password|passwd|passphrase|pwd|pass"
_NAMES = f"{_PASSWORDS}|secret|token|credentials?|key_base|key"
_KIND_OF_KEY = re.compile(
    r"(?i)(?:api|access|secret|private|auth|signing|encryption|master|license|account|client|app"
    r"|service_role|subscription|openai|anthropic|stripe)[_ -]?\Z"
)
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
    Rule(_VENDOR, re.sub(r"\{(\d+),2000\}", r"{\1,}", _VENDOR), _is_vendor_key),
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
    Rule(rf"""{_USER_FLAG}(?P<password>[^\s"']+)""", "curl |mysql|mariadb |sshpass ", _is_given),
    Rule(rf"(?<![\w./#-])(?<!\d ){_CARD}(?![\w-]|\.\d| \d{{4}}\b)", rf"\b{_CARD}\b", _is_card),
)
