"""Patterns of the keys that are recognisable by their shape alone."""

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
VENDOR_KEY = "|".join(_PREFIXED.split())
"""Keys that start with their vendor's prefix. It must suit both `re` and RE2."""

_MARKED = r"""
    [\w~.-]{3}\dQ~[\w~.-]{30,}[\w~-]
    [A-Za-z0-9]{52}JQQJ9[A-Za-z0-9]{19,}=*
    [A-Za-z0-9+/]{76}(?:\+ASt|ACDb|\+ABa|\+AMC|APIM)[A-Za-z0-9+/]{6}==
    [0-9a-f]{32}-us\d\d?\b
    [A-Za-z0-9]{14}\.atlasv1\.[\w=-]{40,}
"""
MARKED_KEY = "|".join(_MARKED.split())
"""Keys with a fixed part in the middle, as Azure's have. `MARKS` lists those parts."""
MARKS = r"\dQ~|JQQJ9|\+ASt|ACDb|\+ABa|\+AMC|APIM|[0-9a-f]{4}-us\d|\.atlasv1\."
