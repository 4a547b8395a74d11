"""Secrets that a protocol, a library or a file format keeps in a fixed place, with no `name = value` to go by."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from heedful.core.findings import Finding
from heedful.detectors import names, values
from heedful.detectors.assignments import bare_at, quoted_at
from heedful.detectors.protocol import value

_STRING = r"""(?:"[^"\n]{0,200}+"|'[^'\n]{0,200}+')"""
_COMMA = r"\s{0,20}+,\s{0,20}+"
_ARGUMENT = rf"(?:{_STRING}|[\w.$]{{1,60}}+){_COMMA}"
_STRING_NEXT = r"""(?=[bu@N]?["'])"""


def _literal(found: str) -> bool:
    return len(found) >= 3 and not values.stands_in(found) and not values.is_setting(found)


def _chosen(found: str) -> bool:
    return _literal(found) and values.is_chosen(found)


def _not_a_name(found: str) -> bool:
    """As the second is in ("password", "api_key")."""
    return _literal(found) and (values.is_chosen(found) or names.holds(found) is names.Holds.UNKNOWN)


def _token(found: str) -> bool:
    return len(found) >= 8 and (_chosen(found) or (_literal(found) and bool(re.search(r"[a-z][A-Z].*[A-Z]|=$", found))))


@dataclass(frozen=True, slots=True)
class _Idiom:
    """The secret is the group `value`, or else follows the match. A group `name` must be the name of one."""

    hint: re.Pattern[str]
    pattern: re.Pattern[str]
    accepts: Callable[[str], bool]


def _idiom(hint: str, pattern: str, accepts: Callable[[str], bool] = _literal) -> _Idiom:
    return _Idiom(re.compile(hint), re.compile(pattern, re.MULTILINE), accepts)


_ADDRESSES = (
    # postgres://app:SECRET@host, where the password may hold an @ too
    _idiom("://", r"://[^\s:/\"']{0,100}+:(?!\d{1,5}[/?,])(?P<value>[^\s\"]{1,200}?)@(?=[\w\[$<{][^\s@/?\"',]*+(?!@))"),
    # https://SECRET@host
    _idiom("://", r"://(?P<value>[\w.~-]{16,200}+)(?::(?:x-oauth-basic)?)?@\w", values.is_random),
    # app:SECRET@tcp(host), for Go's MySQL driver
    _idiom("@", r"(?<![\w/])\w{1,40}+:(?P<value>[^\s:]{1,100}?)@(?:tcp|unix)\("),
    # sqlplus app/SECRET@host
    _idiom("@", r"(?:\bthin:|\b(?:sqlplus|expdp|impdp|rman target) )\w{1,40}+/(?P<value>[^\s@]{1,100}+)@"),
)
_PROTOCOLS = (
    _idiom("earer|EARER", r"\b(?i:bearer) (?P<value>[\w.~+/=|:-]{8,8000}+)", _token),
    _idiom(
        "uthorization|AUTHORIZATION",
        r"(?i:authorization)\W{1,6}[A-Za-z][\w-]{1,20} (?P<value>[\w.~+/:-]{8,8000}+=*+)(?!\w)(?<!\w=(?=\"\w))",
        _token,
    ),
    _idiom("Basic", r"\bBasic (?P<value>[A-Za-z\d+/]{12,800}+=*+)(?![\w-])", values.is_random),
    # FTP, POP3, SMTP and Redis
    _idiom("PASS |AUTH ", r"(?:^|[>:] ?)(?:PASS|AUTH(?: PLAIN)?) (?P<value>[^\s./]{4,200}+)\r?$", _chosen),
    _idiom("USER ", r"\bUSER \S{1,80}+\s(?:.{0,200}+\n){0,2}?.{0,40}?\bPASS (?P<value>\S{3,200}+)"),
)
_FILES = (
    # .netrc
    _idiom("login", r"\blogin\s{1,20}\S{1,80}+\s{1,20}password\s{1,20}(?=\S{1,200}+[ \t]*\r?$)"),
    # .pgpass
    _idiom(
        r":\d|:\*",
        r"^[\w.*-]{1,100}+:(?:\d{4,5}|\*):[\w*-]{1,60}+:[A-Za-z_][\w.-]{0,60}+:(?P<value>\S{3,200}+)\r?$",
    ),
    # A password's hash, as in /etc/shadow
    _idiom(
        r"\$",
        r"(?<![\w$])(?P<value>\$(?:[156789y]|2[abxy]?|apr1|krb5\w{2,6}|argon2i?d?|scrypt|pbkdf2[\w-]{0,9})"
        r"\$[\w$./+=,@-]{20,4000}+)",
        bool,
    ),
    # Cisco's and its imitators' configuration
    _idiom(
        "secret|password|community",
        r"^ ?(?:(?:enable|username \S{1,40}(?: privilege \d+)?) (?:secret|password)(?: \d)?|snmp-server community) "
        r"(?=\S{1,200}+(?: R[OW])?\r?$)",
    ),
    # A directive on a line of its own, as in redis.conf or nginx.conf
    _idiom(
        " ",
        r"^[ \t]{0,20}+(?P<name>[A-Za-z]{1,30}+[_.][\w.-]{1,40}+|requirepass|masterauth|rootpw|bindpw)[ \t]{1,20}+"
        r"""(?=(?:\S{1,200}+|"[^"\n]{1,200}+";?)\r?$)""",
    ),
    # storePassword 'SECRET', in Gradle
    _idiom("[\"']", rf"^[ \t]{{0,20}}+(?P<name>\w{{1,60}}+) (?={_STRING};?\r?$)"),
    # /p:SECRET after /u:NAME, and /password:SECRET
    _idiom(" /", r" /[uU]:\S{1,80}+ /[pP]:| /(?i:pass(?:word)?):"),
    # ENV NAME SECRET, setx NAME SECRET, #define NAME SECRET
    _idiom(
        "set|ENV|ARG|define",
        r"\b(?:ENV|ARG|setenv|setx|set(?: -\w{1,4}){0,3}|define) "
        r"(?P<name>[A-Z][A-Z\d_]{3,80}+|\w{1,80}+(?= [\"']))[ \t]{1,20}+(?!=)",
    ),
    # aws configure set NAME SECRET
    _idiom(
        "config|secret",
        r"\b(?:config|configure|secrets?) (?:set |--\w{1,10} )(?:--?\w{1,10} )?(?P<name>[\w./:-]{1,80}+) "
        r"(?:--body |-b )?(?!-)",
    ),
)
_SQL = (
    _idiom("(?i)identified", r"(?i:\bidentified (?:with \w{1,40} )?by (?:password )?)(?=['\"])"),
    _idiom("IDENTIFIED", r"\bIDENTIFIED BY (?=[a-zA-Z\d])(?!PASSWORD|RANDOM)"),
    _idiom(
        "(?i)password", rf"(?i:\b(?:with|encrypted|login|superuser|(?:user|role) \S{{1,60}}) password ){_STRING_NEXT}"
    ),
)
_NAME_IN_A_CALL = r"""[(\[]\s{0,20}+["':](?P<name>[\w.#-]{1,80}+)["']?"""
_CODE = (
    # setPassword("SECRET")
    _idiom(r"\(", rf"\b(?P<name>(?:[Ss]et|[Ww]ith)\w{{1,40}}+|password|PASSWORD|apiKey|token|secret)\({_STRING_NEXT}"),
    # define("NAME", "SECRET"), getenv("NAME", "SECRET")
    _idiom(r"\(", rf"{_NAME_IN_A_CALL}{_COMMA}(?:default ?= ?)?(?={_STRING}\s{{0,20}}+\))", _not_a_name),
    # getenv("NAME") or "SECRET"
    _idiom(
        r"[(\[]",
        rf"{_NAME_IN_A_CALL}[)\]] ?(?:or|\|\||\?\?|\?:) ?{_STRING_NEXT}",
    ),
    # A browser test that types into the password's field
    _idiom(r"\(", rf"(?i:password)[^\n(]{{0,20}}\)\.(?:send_?[kK]eys|fill|type|setValue)\({_STRING_NEXT}"),
    # env.NAME || "SECRET"
    _idiom(r"\|\||\?\?", rf"\.(?P<name>\w{{1,80}}+) ?(?:\|\||\?\?) ?{_STRING_NEXT}"),
    # login(user, "SECRET"), auth=(user, "SECRET")
    _idiom(
        r"\(",
        r"(?i:login|authenticate|sign_?in\w{0,24}|simple_bind(?:_s)?|auth|credentials?|authentication(?:token)?)"
        rf"(?: ?[=:] ?)?\(\s{{0,20}}+{_ARGUMENT}{_STRING_NEXT}",
    ),
    # getConnection(url, user, "SECRET")
    _idiom(
        r"\(",
        rf"(?:getConnection|mysqli?(?:_connect)?|new PDO|DirectoryEntry|DBI->connect|PlainAuth)"
        rf"\((?:{_ARGUMENT}){{2}}{_STRING_NEXT}",
    ),
    # FTP(host, user, "SECRET")
    _idiom(r"\(", rf"(?:FTP|FTP_TLS|[Cc]onnect|Connection|Client)\((?:{_ARGUMENT}){{2,3}}{_STRING_NEXT}", _chosen),
    # jwt.sign(claims, "SECRET")
    _idiom(
        r"\(", rf"(?:jwt\.(?:sign|verify|[de][en]code)|createHmac)\((?:\{{.{{0,200}}?\}}, ?|{_ARGUMENT}){_STRING_NEXT}"
    ),
    _idiom("SecureString", r"(?i:ConvertTo-SecureString (?:-AsPlainText |-Force |-String ){0,3})(?!-)"),
)
_IDIOMS = (*_ADDRESSES, *_PROTOCOLS, *_FILES, *_SQL, *_CODE)
_COOKIES = re.compile(r"""(?i:cookie)["']?(?:: ?| )["']?(?P<all>[\w.-]{1,80}+=[^\n"']*+)""")
_COOKIE = re.compile(r"(?<![\w.-])(?P<name>[\w.-]++)=(?P<value>[^\s;]++)")
_OF_A_SESSION = re.compile(r"sess|sid|auth|token|login|remember|jwt", re.IGNORECASE)


def find(text: str) -> Iterator[Finding]:
    for idiom in _IDIOMS:
        if idiom.hint.search(text):
            yield from _matches(idiom, text)
    for header in _COOKIES.finditer(text):
        for cookie in _COOKIE.finditer(text, *header.span("all")):
            found = values.trimmed(cookie["value"])
            if _chosen(found) and (_OF_A_SESSION.search(cookie["name"]) or values.is_random(found)):
                yield value("credential", cookie.start("value"), cookie.start("value") + len(found))


def _matches(idiom: _Idiom, text: str) -> Iterator[Finding]:
    position = 0
    while match := idiom.pattern.search(text, position):
        position, name = match.end(), match.groupdict().get("name")
        if name and not names.may_be_secret(name):
            continue
        if "value" in idiom.pattern.groupindex:
            start, end = match.span("value")
            end -= end == match.end() and text[end - 1] in ".,"
        else:
            start, end = quoted_at(text, position) or bare_at(text, position)
        found, position = text[start:end], max(position, end)
        if idiom.accepts(found) and (not name or names.is_secret(name, found)):
            yield value("credential", start, end)
