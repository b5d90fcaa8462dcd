"""The rules that find secrets: each is a pattern, and a check of what the pattern found."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

from consolidation.transcripts.redaction import checks
from consolidation.transcripts.redaction.checks import (
    BETWEEN_FIELDS,
    FIELD,
    NAME_FIELD,
    PASSWORDS,
    QUOTE,
)

MASK = "[redacted]"

_NAMES = f"{PASSWORDS}|secret|token|credentials?|key_base|key"
_ASSIGNS = r"""\\?["'`*\]]{0,3}[ \t]{0,40}(?:: ?(?:str|string) ?=|:=|=>|[:=])"""
_QUOTED = (
    r"""\\"(?P<escaped>[^"\\\n]{1,4000})\\"|"(?P<double>(?:[^"\\\n]|\\.){1,4000})"|"""
    r"""'(?P<single>[^'\n]{1,4000})'|`(?P<ticked>[^`\n]{1,4000})`"""
)
_VALUE = rf"""(?:{_QUOTED}|(?P<bare>[^\s"'`\\=,;&](?:[^\s"'`\\,;&]|&(?![\w.-]+=|&))*))"""


def masked(secret: str) -> str:
    """Return a mask for each line of the secret that is not blank."""
    return re.sub(r"\S(?:[^\n\r\v\f\x1c-\x1e\x85\u2028\u2029]*\S)?", MASK, secret)


@dataclass(frozen=True)
class Rule:
    """A pattern whose last named group is a secret, if `confirms` agrees."""

    pattern: str
    hint: str
    """An RE2 pattern that every text with such a secret must match. Other texts skip the rule."""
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
            if match.lastgroup == "bare" and not (value := text[start:end]).endswith((MASK, "...")):
                end = start + len(value.rstrip(".)]}>:") or value)
            if self.confirms(match, text[start:end]):
                parts += [text[done:start], masked(text[start:end])]
                read = done = end
            else:
                # A short value may hold the next name. A long one is read only once.
                read = max(start, end - 200)
        return "".join([*parts, text[done:]]) if parts else text

    def _places(self, text: str) -> list[int]:
        if not self.openers:
            return [match.start() for match in self._compiled.finditer(text)]
        lower = text.encode("ascii", "replace").decode().lower()
        return sorted(place for word in self.openers for place in _occurrences(word, lower))


def _occurrences(word: str, text: str) -> Iterator[int]:
    place = -1
    while (place := text.find(word, place + 1)) >= 0:
        yield place


_PREFIXED = r"""
    sk-(?:ant|proj|svcacct|admin|or|lf)-[\w-]{16,}
    sk-[\w-]{0,24}[A-Za-z0-9]{20}[\w-]*
    [sr]k_(?:live|test)_\w{10,}
    whsec_[\w+/=]{20,}
    gh[pousr]_[A-Za-z0-9]{20,}
    github_pat_\w{22,}
    gl(?:pat|rt|dt|ptt|cbt|oas|soat|ft|imt|agent)-[\w-]{20,}(?:\.[\w-]{2,})*
    (?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b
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
    ops_eyJ[\w+/=-]{40,}
    A3-[A-Z0-9]{6}(?:-[A-Z0-9]{5,11}){4,5}
    ABSK[A-Za-z0-9+/]{40,}=*
    bedrock-api-key-[A-Za-z0-9+/]{28,}=*
    (?:AKCp|cmVmdGtu)[A-Za-z0-9]{50,}
    cmVmd[A-Za-z0-9]{59}
    LTAI[A-Za-z0-9]{12,}
    AKID[A-Za-z0-9]{32}
    1//0[\w-]{40,}
    dp\.(?:pt|st|sa|ct)(?:\.[a-z0-9_-]{2,35})?\.[\w=-]{40,}
    pat[A-Za-z0-9]{14}\.[0-9a-f]{64}
    pat-(?:na|eu)\d-[0-9a-f-]{36}
    PMAK-[0-9a-f]{24}-[0-9a-f]{34}
    NR(?:AK|II|AA)-[\w-]{27,}
    dt0[a-z]\d\d\.[A-Za-z0-9]{24}\.[A-Za-z0-9]{64}
    (?:xkeysib|xsmtpsib)-[0-9a-f]{64}-\w{16}
    sq0(?:atp|csp)-[\w-]{22,}
    (?:pul|rubygems|sntryu|shpca|shppa|dor_v1|nfp|vcp|rnd|bkua|cfut|cfat)[_-][A-Za-z0-9]{28,}
    (?:pscale_(?:tkn|pw|oauth)|fo1|figd)_[\w-]{32,}
    (?:glc_eyJ|fm2_)[\w+/=]{40,}
    tskey-[a-z]{3,10}-[A-Za-z0-9]{6,}-[A-Za-z0-9]{20,}
    HRKU-[\w-]{36,}
    sha256~[\w-]{43}
    AT(?:BB|CTT)[\w=-]{28,}
"""
_VENDOR_KEY = "|".join(_PREFIXED.split())
"""Keys that start with their vendor's prefix. It must suit both `re` and RE2."""

_MARKED = r"""
    [\w~.-]{3}\dQ~[\w~.-]{30,}[\w~-]
    [A-Za-z0-9]{52}JQQJ9[A-Za-z0-9]{19,}=*
    [A-Za-z0-9+/]{76}(?:\+ASt|ACDb|\+ABa|\+AMC|APIM)[A-Za-z0-9+/]{6}==
    [0-9a-f]{32}-us\d\d?\b
    [A-Za-z0-9]{14}\.atlasv1\.[\w=-]{40,}
"""
_MARKED_KEY = "|".join(_MARKED.split())
"""Keys with a fixed part in the middle, as Azure's have. `_MARKS` lists those parts."""
_MARKS = r"\dQ~|JQQJ9|\+ASt|ACDb|\+ABa|\+AMC|APIM|[0-9a-f]{4}-us\d|\.atlasv1\."

_KEY_LABEL = "[A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
_BREAK = r"(?:\s|\\[nr])"
_CARD = r"[2-6]\d{3}(?:(?:[ -]\d{4}){3}|[ -]\d{6}[ -]\d{4,5}|\d{9,12})"
_USER_FLAG = r"""(?:curl [^\n]{0,300}?(?:-u|--user)[ =]?["']?[^\s:"']{0,100}:"""
_USER_FLAG += r"""|(?:mysql\w{0,5}|mariadb) (?:[^\n|;&]{0,200}? )?-p["']?|sshpass -p ?["']?)"""
_LABELS = ("pass", "pw", "secret", "token", "cred", "key", "auth", "_pat", "psk")
_LABEL = rf"(?i:{'|'.join(_LABELS)})"
_TYPE_FIELD = rf"""(?:(?i:type){FIELD}[\w"'\\]{{1,30}}{BETWEEN_FIELDS})?"""
_BETWEEN_HINT = r"(?:\W|\d|\\n)+"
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
    Rule(  # A private key, from its first line to its last.
        rf"-----BEGIN {_KEY_LABEL}(?P<body>(?:[^-]|-(?!----)){{1,20000}}+)-----END",
        "PRIVATE KEY",
        checks.is_key_body,
    ),
    Rule(  # One that is cut short.
        rf"-----BEGIN {_KEY_LABEL}(?P<body>(?:{_BREAK}++(?:\d+[→\t:]|[+>])?[\w+/=]{{16,}})+)",
        "PRIVATE KEY",
        checks.is_key_body,
    ),
    Rule(_VENDOR_KEY, re.sub(r"\{(\d+),2000\}", r"{\1,}", _VENDOR_KEY), checks.is_vendor_key),
    Rule(_MARKED_KEY, _MARKS, checks.is_vendor_key),
    Rule(  # postgres://user:SECRET@host
        r"""://[^\s/:"'<>]{0,200}:(?P<password>(?!\d+/)[^\s"'<>/]{0,500}(?:/[^\s"'<>/@]{0,99})??)"""
        r"@(?=[\w\[$])",
        r"://[^\s/:]*:\S*@",
        checks.is_given,
    ),
    Rule(r"https?://(?P<token>[\w-]{20,200})@(?=\w)", r"https?://[\w-]{20,}@", checks.is_random),
    Rule(  # Cookie: session=SECRET
        r"(?i:cookie)[\"']?: ?[\"']?"
        r"(?P<cookies>[\w.-]+=[^\s\"']{8,4000}(?: [\w.-]+=[^\s\"']*)*)",
        r"(?i)cookie[\"']?:",
        lambda match, cookies: checks.is_random(match, cookies.partition("=")[2]),
        ("cookie",),
    ),
    Rule(  # <password>SECRET</password>
        r"<(?i:password|passphrase|secret|token|api_?key)>(?P<password>[^\s<>]{3,500})</",
        r"(?i)<(?:password|passphrase|secret|token|api_?key)>",
        checks.is_given,
    ),
    Rule(  # Authorization: Bearer SECRET
        r"(?:Bearer|bearer|BEARER|[Aa]uthorization\W{1,5}(?i:basic|token)) +"
        r"(?P<token>[\w.~+/-]{8,}=*)",
        r"(?i)bearer |authorization\W+(?:basic|token) ",
        checks.is_random,
        ("bearer ", "authorization"),
    ),
    Rule(  # DB_PASSWORD=SECRET, to the end of the line
        r"""(?P<name>(?:PASS|PW|SECRET|TOKEN|KEY)[A-Z0-9_]{0,40})=(?P<line>[^\s"'`\\]{6,4000}+)"""
        r"(?=[\r\n]|\\n|\Z)",
        r"(?:PASS|PW|SECRET|TOKEN|KEY)[A-Z0-9_]*=\S{6}",
        checks.is_variable,
    ),
    Rule(  # password = "SECRET"
        rf"(?P<name>(?i:{_NAMES}))(?P<sign>{_ASSIGNS}(?![=:])\*{{0,2}}[ \t]{{0,40}}){_VALUE}",
        rf"(?i)(?:{_NAMES}){_ASSIGNS}",
        checks.is_assigned,
        ("pass", "pwd", "secret", "token", "credential", "key"),
    ),
    Rule(  # The password is SECRET.
        r"(?i:--(?:password|token|api-key|secret)"
        r"|(?:with(?: the)?|login \S{1,80}) password(?! (?:is|was|for|of|to|on)\b)"
        r"|(?:password|passphrase|api key|token)"
        rf"(?: (?:for|of|to|on)(?: [\w.@-]{{1,40}}){{1,4}}?)? (?:is(?: now)?|was|to):?) +{_VALUE}",
        r"(?i)--(?:password|token|api-key|secret) |(?:with(?: the)?|login \S+) password "
        r"|(?:password|passphrase|api key|token) (?:for|of|to|on|is|was)",
        checks.is_told,
        ("--", "pass", "api key", "token", "with ", "login "),
    ),
    Rule(  # apiKeyProd: SECRET
        rf"(?P<name>{_LABEL}[\w.-]{{0,40}}+)(?P<sign>{_ASSIGNS}(?![=:])\*{{0,2}}[ \t]{{0,40}}"
        rf"|{QUOTE}, ?(?={QUOTE})|[ \t]{{1,40}}(?!-)){_VALUE}",
        rf"{_LABEL}[\w.-]*(?:{_ASSIGNS}|{QUOTE},|[ \t])[ \t*]*[^ \n]*"
        r"(?:[\d!@#$%^&*]|[^\x00-\x7f]|[A-Za-z]{12})"
        r"|(?:PASS|PW)[A-Z\d_.-]*[\\\"'`*\]]*[:= \t]",
        checks.is_labelled,
        _LABELS,
    ),
    Rule(  # {"name": "API_TOKEN", "value": "SECRET"}
        rf"{NAME_FIELD}{BETWEEN_FIELDS}{_TYPE_FIELD}(?i:(?:parameter)?value|secret-string)"
        rf"{FIELD}(?:(?P<element>[^\s<]{{1,4000}})(?=</)|{_VALUE})",
        rf"(?i)(?:name|key){FIELD}\S+{_BETWEEN_HINT}"
        rf"(?:type|(?:parameter)?value|secret-string){FIELD}",
        checks.is_paired,
        ("name", "key"),
    ),
    Rule(
        rf"(?i:value){FIELD}{_VALUE}",
        rf"(?i)value{FIELD}.+{_BETWEEN_HINT}(?:name|key){FIELD}",
        checks.is_paired_before,
        ("value",),
    ),
    Rule(  # docker login -p SECRET
        rf"(?:{_PASSWORD_FLAG}){_VALUE}",
        re.sub(r"\{(\d),\d{3}\}", r"{\1,}", _PASSWORD_FLAG),
        checks.is_argument,
    ),
    Rule(  # echo SECRET | docker login --password-stdin
        rf"(?:echo|printf) (?:-n )?{_VALUE}(?= ?\|[^\n|]{{0,200}}--(?:password-stdin|with-token))",
        "--password-stdin|--with-token",
        checks.is_given,
    ),
    Rule(  # ALTER USER ann IDENTIFIED BY 'SECRET'
        rf"{_SQL_PASSWORD}(?!`)(?:{_QUOTED})",
        r"""(?i)(?:identified (?:with \w+ )?by|password) \\?["']""",
        checks.is_given,
        ("identified ", "user ", "role "),
    ),
    Rule(
        rf"""{_USER_FLAG}(?P<password>[^\s"']+)""", "curl |mysql|mariadb |sshpass ", checks.is_given
    ),
    Rule(
        rf"(?<![\w./#-])(?<!\d ){_CARD}(?![\w-]|\.\d| \d{{4}}\b)", rf"\b{_CARD}\b", checks.is_card
    ),
)
