"""A name and then its value: environment files, JSON, YAML, TOML, INI, code, logs, headers and connection strings.

Notes hold fragments of these amid prose, which no parser of whole documents would take. So this reads pair by pair.
"""

import re
from collections.abc import Iterator

from heedful.core.findings import Finding
from heedful.detectors import names, values
from heedful.detectors.names import Holds
from heedful.detectors.protocol import value

_TYPE = r"(?::[ ]?&?(?:str|[Ss]tring\??|bytes|SecretStr|Final(?:\[str\])?|str \| None|Optional\[str\])| string|\[\d*\])"
_PAIR = re.compile(
    r"(?<![\w.-])(?P<name>[\w.-]{1,80}+)(?:\\{0,3}[\"'`]\]?|\*\*|\]|%5[Dd]|&quot;)?"
    rf"{_TYPE}?[ \t]{{0,40}}+"
    r"(?P<sign>:=|=>|<-|\?=|={1,3}|!==?|:(?!:|//)|：|%3[Dd])(?:\*\*(?= ))?[ \t]{0,40}+"
)
_QUOTED = re.compile(
    r"(?:[bruLNRUf@]|u8|[rb][rb])?(?:(?P<three>\"\"\"|''')\s?(?P<a>.{1,4000}?)\s?(?P=three)"
    r"|\"(?P<b>(?>(?:[^\"\\\n]|\\.){0,8000}))\""
    r"|'(?P<c>(?>(?:[^'\\\n]|\\.|''(?=\w)){0,8000}))'|`(?P<d>[^`\n]{0,4000}+)`"
    r"|(?P<escape>\\{1,3}[\"']|&quot;)(?P<e>[^\n]{0,400}?)(?P=escape)"
    r"|[“„«‘「] ?(?P<f>[^\n“”„«»‘’「」]{0,200}?) ?[”“»’」]|\*\*(?P<g>[^\s*]{1,200}+)\*\*)",
    re.DOTALL,
)
_BARE = re.compile(
    r"(?>(?:(?![;&,?][A-Za-z_][\w.-]{1,30}+=|;[A-Z][a-z]++ \w++=|&amp;|[\"'`](?!\w)|</|<br|\\[nr]|&&)[^\s，。；、）])*)"
)
_WRAPPER = re.compile(r"(?:new )?(?:\[\]byte|[\w.:]{0,30}(?:Secret|SecretStr|String|Some|from|of|encode|Bytes))\(")
_OPENING = re.compile(r"""(?:new ?)?(?>(?:[\w.:>-]{0,60}+ ?[(\[{]\]? ?){1,4})(?:\w{1,30}=)?(?=[bu]?["'])""")
_LOOKS_UP = re.compile(r"get|env|read|load|fetch|find|lookup|input|prompt|param|conf|setting|\w\[[\"']", re.IGNORECASE)
_BYTES = re.compile(
    r"(?:new )?[\w\[\] ]{0,12}[{\[(]\s{0,9}((?>(?:(?:0x\w\w?|\d{1,3}|'.'),\s{0,20}){5,512})(?:0x\w\w?|\d+|'.{1,2}'))"
)
_LINE_LEAD = re.compile(r"\s*(?:[-*#>+]|\d+\.)?\s*(?:export |set |ENV |ARG )?(?:[\w-]+ ){0,2}[\"'*$]*")
_WORDS_TO_LINE_END = re.compile(r"[^\W\d]+(?: [^\W\d]+){2,23}(?=[ \t]*(?:[#;].{0,200})?\r?$)", re.MULTILINE)
_CODE_SIGNS = re.compile(r"^\$|\w[(\[]|^[a-z]+\.\w")
_CONNECTION_FIELD = re.compile(r"""[^;\n"'{]{1,100}+(?=;[\w ]{1,30}+=)""")
_IN_FOURS = re.compile(r"[a-z]{4}(?: [a-z]{4}){3}\b")  # As Google shows an app password.
_BLOCK = re.compile(r"(?:[|>][+-]?)?\r?\n[ \t]*+(?P<value>\S++)(?=[ \t]*\r?$)", re.MULTILINE)
_NEXT_LINE = re.compile(r"\r?\n[ \t]++")
_SCHEME = re.compile(r"(?i:bearer|basic|token|apikey|api-key|key|bot|ssws|negotiate|ntlm|splunk) +")
_READ_AGAIN = 200


def find(text: str) -> Iterator[Finding]:
    position = 0
    while pair := _PAIR.search(text, position):
        position = pair.end()
        name = _name(text, pair)
        if not names.may_be_secret(name):
            continue
        start, end, literal = _value(text, pair, name) or (position, position, False)
        if names.is_secret(name, text[start:end], literal=literal):
            yield value("credential", start, end)
            position = end
        elif (end := bare_at(text, position)[1]) - position > _READ_AGAIN:
            # What was passed over may hold further pairs, but to read a long run once for each would be quadratic.
            position = end


def quoted_at(text: str, position: int) -> tuple[int, int] | None:
    """The inside of the string that opens here."""
    match = _QUOTED.match(text, position)
    return match.span(match.lastgroup or 0) if match else None


def bare_at(text: str, position: int) -> tuple[int, int]:
    """The unquoted value that starts here. It ends at a space, or where the next pair of a list begins."""
    match = _BARE.match(text, position)
    return position, position + len(values.trimmed(match[0] if match else ""))


def name_before(text: str, position: int) -> str:
    """The name that the value at this position is given to, if any."""
    lead = text[max(0, position - 100) : position].rstrip("\"'`\\")
    pairs = _PAIR.finditer(lead) if lead.rstrip(" \t*").endswith(("=", ":", ">")) else ()
    return next((pair["name"] for pair in pairs if pair.end() == len(lead)), "")


def pairs(text: str) -> Iterator[tuple[str, int]]:
    """Each name, and where its value starts."""
    return ((pair["name"], pair.end()) for pair in _PAIR.finditer(text))


def _name(text: str, pair: re.Match[str]) -> str:
    """With the word before, where the name is in several, as "API key" and "door code" are."""
    name = pair["name"].removeprefix("5B") if text[pair.start() - 1 : pair.start()] == "%" else pair["name"]
    if name.lower() in ("key", "code", "passe", "phrase", "token") and text[pair.start() - 1 : pair.start()] == " ":
        before = re.search(r"(?:mot de |[A-Za-z]+ )$", text[max(0, pair.start() - 20) : pair.start()], re.IGNORECASE)
        return before[0] + name if before else name
    return name


def _value(text: str, pair: re.Match[str], name: str) -> tuple[int, int, bool] | None:
    """Its ends, and whether it is surely a literal."""
    start = pair.end()
    if listed := _BYTES.match(text, start):
        return *listed.span(1), True
    if wrapper := _WRAPPER.match(text, start):
        start = wrapper.end()
    elif (opening := _OPENING.match(text, start)) and (quoted := quoted_at(text, opening.end())):
        # Most strings in a call or a list say where to find the secret.
        found = text[quoted[0] : quoted[1]]
        is_own = values.is_chosen(found) and not _LOOKS_UP.search(text, start, opening.end() + 1)
        return (*quoted, True) if is_own or values.is_random(found) else None
    if quoted := quoted_at(text, start):
        scheme = _SCHEME.match(text, *quoted)
        # A string that ends after the name, as in input("Password: "), opens none.
        opens = not text[quoted[0] : quoted[0] + 1].isspace() and text[quoted[0] : quoted[0] + 2] not in (", ", "),")
        return (scheme.end() if scheme else quoted[0], quoted[1], True) if opens and text[quoted[0]] != ")" else None
    if wrapper or pair["sign"] in ("==", "===", "!=", "!=="):
        return None
    if (below := _NEXT_LINE.match(text, start)) and (quoted := quoted_at(text, below.end())):
        return None if _PAIR.match(text, quoted[0]) else (*quoted, True)
    if block := _BLOCK.match(text, start):
        is_value = values.is_chosen(block["value"]) or text[start] in "|>"
        return (*block.span("value"), True) if is_value and not _PAIR.match(text, block.start("value")) else None
    if scheme := _SCHEME.match(text, start):
        start = scheme.end()
    return _bare_value(text, pair, name, start)


def _bare_value(text: str, pair: re.Match[str], name: str, start: int) -> tuple[int, int, bool] | None:
    lead = text[max(0, pair.start() - 60) : pair.start()].rpartition("\n")[2]
    if lead.endswith("${"):
        default = re.compile(r"[-=]?(?!\?)([^}\s]{1,200})\}").match(text, start)
        return (*default.span(1), True) if default else None
    start, end = bare_at(text, start + (text[start : start + 1] in ("'", '"')))
    if lead.endswith(("?", "&", "&amp;")):
        return start, start + len(re.split(r"[&#]", text[start:end])[0]), True
    opens_line, after = bool(_LINE_LEAD.fullmatch(lead)), text[end : end + 200].partition("\n")[0]
    tight = pair["sign"] == "=" and pair.end() == pair.end("name") + 1
    word = text[start:end]
    if tight and opens_line and name.isupper() and not after.strip(".") and not _CODE_SIGNS.search(word):
        return start, end + len(after), True
    if tight and re.search(r"=[^;=]++;$", lead) and (field := _CONNECTION_FIELD.match(text, start)):
        return *field.span(), True
    if tight and opens_line and (grouped := _IN_FOURS.match(text, start)):
        return *grouped.span(), True
    if values.is_chosen(word) or word.isdigit():
        spaced = names.holds(name) is Holds.CODE and re.match(r"(?: \d{1,4}\b)+", after)
        counts = word.isdigit() and len(word) < 6 and re.match(r" (?:char|digit|token|time|day)", after)
        return None if counts else (start, end + (spaced.end() if spaced else 0), False)
    if opens_line and (phrase := _WORDS_TO_LINE_END.match(text, start)) and not tight:
        return None if values.is_grammar(phrase[0]) else (*phrase.span(), True)
    # A plain word is a variable in the midst of code, and the start of a sentence in prose.
    in_code = re.match(r"[)}\]]|[,;]\s*$|, \w+ ?[=:]", after) and not (tight and after[0] == ";")
    ends = re.match(r"\s*$|\s+[#;(|]|[.,;\"'`，。]|\s+[\w-]+[=:]", after) or (tight and after[0] != "(")
    return (start, end, False) if ends and not in_code else None
