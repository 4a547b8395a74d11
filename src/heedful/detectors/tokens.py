"""Tokens that announce themselves: vendors' prefixes, private keys and webhook addresses."""

import re
from collections.abc import Iterator

from heedful.core.findings import Finding
from heedful.detectors import values
from heedful.detectors.protocol import value

# Each is followed by at least ten letters, digits, dashes and underscores.
_PREFIXES = (
    r"gh[pousr]_ github_pat_ gl(?:pat|rt|dt|ptt|cbt|ft|oas|agent|imt|soat|ffct)- GR1348941 ATATT3 ATCTT3 ATBB npm_"
    r" pypi-Ag rubygems_ CLOJARS_ dckr_(?:pat|oat)_ AKCp cmVmdGtu CCIPAT_ bkua_ pul- sgp_ sq[apu]_ AIza GOCSPX- ya29\."
    r" do[opr]_v1_ LTAI HRKU- fo1_ nfp_ rnd_ sbp_ sb_secret_ pscale_(?:tkn|pw|oauth)_ AVNS_ dapi tskey- hv[sbr]\."
    r" dp\.(?:pt|st|ct|sa)\. ops_ey AGE-SECRET-KEY-1 glc_ glsa_ eyJrIjoi sntry[su]_ NRAK- NRII- phx_"
    r" sk-(?:ant|proj|or|svcacct|admin)- hf_ api_org_ gsk_ r8_ pplx- xai- nvapi- tvly- pcsk_ lsv2_(?:pt|sk)_"
    r" [sr]k_(?:live|test|prod)_ whsec_ sq0(?:atp|csp)- shp(?:at|ca|pa|ss)_ shippo_(?:live|test)_ EZ[AT]K FLWSECK[_-]"
    r" duffel_(?:live|test)_ access_token\$production\$ xkeysib- xsmtpsib- xox[abeoprs]- xoxe\.xox[bp]- xapp- RGAPI-"
    r" lin_api_ ntn_ figd_ PMAK- rdme_ pnu_ tfp_ CFPAT- pat-(?:na|eu)1- heedful_(?=[0-9a-f]{48})"
)
_FORMATS = (
    rf"(?:{_PREFIXES.replace(' ', '|')})(?P<body>[\w-]{{10,2000}}+(?>(?:[.+/$][\w-]{{1,2000}}+){{0,8}})=*+)",
    r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}",
    r"sk-(?=[\w-]{0,255}\d)[\w-]{20,255}",
    r"SG\.[\w-]{16,64}\.[\w-]{16,64}",
    r"A3-[A-Z\d]{6}(?:-[A-Z\d]{5,11}){4,5}",
    r"1000\.[0-9a-f]{32}\.[0-9a-f]{32}",
    r"SK[0-9a-f]{32}\b",
    r"key-[0-9a-f]{32}\b",
    r"[0-9a-f]{32}-us\d\d?\b",
    r"pat[A-Za-z\d]{14}\.[0-9a-f]{64}",
    r"[A-Za-z\d]{14}\.atlasv1\.[\w=-]{60,80}",
    r"[\w~.-]{3}\dQ~[\w~.-]{31,34}",
    r"[MNO][\w-]{23,25}\.[\w-]{6}\.(?=[\w-]{0,30}\d)[\w-]{27,38}",
    r"eyJ[\w-]{8,2000}+\.(?:ey[\w-]{8,8000}+\.[\w-]{8,2000}+|[\w-]{0,2000}+(?:\.[\w-]{8,8000}+){3})",
    r"https://(?:hooks\.slack\.com/(?:services|workflows|triggers)|discord(?:app)?\.com/api/webhooks"
    r"|hooks\.zapier\.com/hooks/catch|[\w.-]{1,60}\.office(?:365)?\.com/webhook(?:b2)?)/[\w/@-]{12,255}",
)
_TOKEN = re.compile(rf"(?<![A-Za-z0-9])(?:{'|'.join(_FORMATS)})|(?<!\d)\d{{8,10}}:AA[\w-]{{32,34}}", re.ASCII)
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z\d ]{0,30}PRIVATE KEY(?:.*?-----END [A-Z\d ]{0,40}-----|.*)"
    r"|PuTTY-User-Key-File-\d(?:.*?Private-MAC: \w+|.*)",
    re.DOTALL,
)
_KEY_BODY = re.compile(r"[A-Za-z\d+/]{16}")


def find(text: str) -> Iterator[Finding]:
    for match in _TOKEN.finditer(text):
        body = match["body"]
        # A prefix may start an ordinary name too, as in npm_config_registry.
        if (not body or re.search(r"\d|[a-z][A-Z]", body) or values.is_random(body)) and not _is_mock(match[0], body):
            yield value("credential", *match.span())
    for match in _PRIVATE_KEY.finditer(text):
        if "-----END" in match[0] or _KEY_BODY.search(match[0]):
            yield value("credential", *match.span())


def _is_mock(token: str, body: str | None) -> bool:
    if body and re.fullmatch(r"[a-z]+\d?(?:[_.-][a-z]+\d?)+", body):
        return True
    return not token.startswith("https:") and values.stands_in(body or token) and not token.startswith("heedful_")
