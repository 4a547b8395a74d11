"""What a value looks like: a stand-in for a secret, something that a person chose, or something random."""

import re

from heedful.core.handles import HANDLE


def word_set(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


_NAME = r"[A-Za-z_]\w*+"
_TEMPLATE = re.compile(
    r"\$\{[\w.:{ -].*|.{0,40}\$\{\{? ?[\w.]+ ?\}.*|\$\(.*|.{0,40}\{\{ ?[\w.$][^{}]*\}\}.*|\{\{ .*|#?\{[\w.\[\]'\"()]*\}"
    r"|\{%.*|&lt;.*&gt;|<%.*|<\?.*"
    r"|<[^<>]*>|<<?[A-Za-z_-]+|\[[A-Za-z =_-]*\]|%\(\w+\)s|%[a-z]|%\w+%|__\w+__|@\w+@|\(\(.*\)\)"
    r"|\$(?:[A-Z_][A-Z\d_]*|\d|env:\w+|[a-z]+(?:_[a-z]+)+|[A-Za-z]*(?i:pass|pw|token|secret|key)[A-Za-z]*)"
    r"|(?:op|vault|env|file|https?|s3|gs|ref\+\w+)://.*|(?:vault|env|arn|secretref|ssm|file|classpath):.*|ENC[\[(].*",
    re.DOTALL,
)
_BLANKED = re.compile(
    r"[\w.#-]{0,24}?(?:[*•]{3,}|[xX]{4,}|_xxx|#{4,}|N{4,}|0{12,}|\.\.\.|…)[xX*•#0._-]*+\w{0,4}|\W+|[xX]+"
)
_PLACEHOLDER = re.compile(
    r"(?:^|[^a-z])(?:your|insert|replace|enter|paste|placeholder|redacted|example|sample|dummy|todo|tbd|fixme"
    r"|change[ _-]?(?:me|this)|replaceme|here)(?:$|[^a-z\d])|^your[a-z]+$"
    r"|^(?:my|the|some|a)[ _-](?:api[ _-]?key|token|password|secret|key)$",
    re.IGNORECASE,
)
_PATH = re.compile(
    r"(?:~|\.{1,2})?(?:/[\w.@-]+)+/?|[A-Za-z]:\\.*|[\w./\\-]+\.(?:pem|key|crt|cer|p12|pfx|jks|json|ya?ml|txt|env|toml"
    r"|ini|conf|cfg|xml|md|py|js|ts|go|rs|sh|html|pdf|csv|log|pub|gpg|zip)"
)
_VARIABLE = re.compile(r"[A-Z][A-Z\d]*(?:_[A-Z][A-Z\d]*)+")
_EXPRESSION = re.compile(
    rf"[$@&*!:]{{0,2}}{_NAME}(?>(?:(?:\??\.|->|::){_NAME})*)"
    r"(?:!?\((?:[\w'\"$&*(\[{].*)?\)?\W*|\[[\w'\":$-].*|[(\[]|<\w.*>)"
    r"|[$@&*!:][A-Za-z_]+(?:(?:\.|->)\w+)*|[(\[{].*",
    re.DOTALL,
)
_ATTRIBUTE = re.compile(rf"{_NAME}(?:(?:\??\.|->|::)[A-Za-z_][\w-]*+)+!?")
_NAMES_A_SECRET = re.compile(r"(?=[A-Za-z_]*(?:_|[a-z][A-Z]))[A-Za-z_]*(?i:pass|pwd|token|secret|key|cred)[A-Za-z_]*")
_SETTINGS = word_set(
    "true false yes none null nil undefined empty blank unset off n/a na not the str string text int integer number"
    " bool boolean bytes any object char varchar secretstr optional required hidden masked encrypted hashed unknown"
    " default auto prompt ask basic bearer digest oauth oauth2 jwt md5 sha1 sha256 sha512 bcrypt argon2 argon2id"
    " scrypt pbkdf2 scram-sha-256 base64 utf-8 wpa2 wpa3 enabled disabled password passwd token await new"
    " lambda function self this write read include omit same-origin same unchanged expired invalid incorrect missing"
    " wrong correct reset changed see"
)
# What has digits and letters without anyone having made it up.
_ORDINARY = re.compile(
    r"[\d.,:/-]+(?:st|nd|rd|th|[ap]m|[a-z]{1,2}|[kmgt]i?b|[kmg]bps|[mg]hz|mins?|hrs?|secs?|days?)?|\d+(?:-[a-z]+)+"
    r"|[$£€#]\d[\d.,]*[km]?|[a-z-]{0,20}/?v?\d+(?:\.\d+)+[\w.+-]*|\d{4}-\d\d-\d\dT[\d:.+Z-]+"
    r"|[\w.+-]+@(?:[a-z\d-]+\.)+[a-z]{2,8}|(?:[a-z\d-]+\.)+(?:[a-z]{2}|com|org|net|dev|app|gov|edu|info|cloud|local|lan"
    r"|internal|test|example|invalid)(?::\d+)?(?:/\S*)?|\w+://\S*|--?[a-z][\w-]*"
    r"|@[a-z-]+/[a-z\d.-]+"
    r"|(?:sha|md|aes|rsa|hs|rs|es|utf|base|ipv|wpa|tls|oauth|argon|pbkdf|fido|ed|x|iphone|win|windows|office|python|iso|rfc|scram-sha)"
    r"-?\d+(?:id|-\w+)?|1password|2fa|auth0|k8s|i18n",
    re.IGNORECASE,
)
_GRAMMAR = re.compile(
    r"(?<!\S)(?:the|an?|is|are|be|was|to|of|for|in|on|at|by|as|or|and|not|no|it|you|your|my|see|ask|with|from|if|must"
    r"|flag|option|argument|instead|when)(?!\S)",
    re.IGNORECASE,
)
_HEX = re.compile(r"[0-9a-f]{16,}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_SAYABLE = re.compile(r"(?![a-f]+$)(?=.*[aeiouy])(?!.*(?:[^aeiouy]{5}|q[^ul]|[jvwxz][bcdfgjkmqvwxz]))", re.IGNORECASE)
_LONGEST_JUDGED = 400


def stands_in(value: str, *, literal: bool = True) -> bool:
    """Whether it refers to a secret or marks the place of one. Unless it is `literal`, it may be code."""
    value = value[:_LONGEST_JUDGED]
    if HANDLE.search(value) or _TEMPLATE.fullmatch(value) or _BLANKED.fullmatch(value):
        return True
    if re.fullmatch(r"[\w.]+\(\)", value) or (not literal and value.startswith("<<")):  # A call, or a redirection.
        return True
    if not literal and _EXPRESSION.fullmatch(value):
        return not is_random(value) or bool(re.search(r"[(\[]['\"]", value))
    if is_random(value):
        return False
    if _PLACEHOLDER.search(value) or _PATH.fullmatch(value):
        return True
    if _VARIABLE.fullmatch(value):
        return True
    return not literal and bool(_NAMES_A_SECRET.fullmatch(value) or _is_attribute(value))


def _is_attribute(value: str) -> bool:
    return bool(_ATTRIBUTE.fullmatch(value)) and not re.search(r"\d\d$|^[A-Z][a-z]*\d+[a-z]*\.", value)


def is_setting(value: str) -> bool:
    """A type, a scheme or a state, where a secret could have stood."""
    return value.lower().rstrip("?!.:") in _SETTINGS


def is_ordinary(value: str) -> bool:
    """A quantity, a date, a version, an address, a path or the name of a standard."""
    return len(value) < _LONGEST_JUDGED and bool(_ORDINARY.fullmatch(value) or _PATH.fullmatch(value))


def is_chosen(value: str) -> bool:
    """Whether it is no word of any language: letters mixed with digits or signs, as passwords are."""
    if is_random(value):
        return True
    if len(value) < 5 or re.search(r"\s", value) or is_ordinary(value) or not any(map(str.isalpha, value)):
        return False
    return bool(re.search(r"\d|\w[#@$%^&*+=!?~]+\w|\w[#@$%^&*]$|^[#@$%^&*!]\w+[#@$%^&*!]", value))


def is_random(value: str) -> bool:
    """Whether it was generated: long, and little of it in pieces that could be words."""
    value = value[:_LONGEST_JUDGED]
    longest = max(re.findall(r"[A-Za-z\d]+", value), key=len, default="")
    if _HEX.fullmatch(value) and len(set(value)) > 5 and not value.isdigit():
        return True
    if len(value) < 12 or len(longest) < 8 or len(set(value)) < 7 or re.search(r"\s|://", value) or value.isdigit():
        return False
    pieces = _PIECE.findall(value)
    if len(longest) >= 16 and len(longest) < len(value) and is_random(longest):
        return True
    worded = sum(len(piece) for piece in pieces if len(piece) >= 4 and piece.isalpha() and _SAYABLE.match(piece))
    mixed = len(_PIECE.findall(longest))
    varied = mixed >= 3 if any(map(str.isdigit, longest)) else mixed * 3 >= len(longest) or len(longest) >= 20
    return (varied or (mixed == 2 and len(longest) >= 16)) and worded * 2 < sum(map(len, pieces))


_OPENER = {")": "(", "]": "[", "}": "{", ">": "<"}


def trimmed(word: str) -> str:
    """A bare value without the punctuation of the sentence or the code that it stands in."""
    end = len(word)
    while end and len(word) - end < 12:
        last = word[end - 1]
        unopened = last in _OPENER and word.count(_OPENER[last], 0, end) < word.count(last, 0, end)
        if not (unopened or last in ".,;:\\\"'`”’»"):
            break
        end -= 1
    return word[:end]


def is_sentence(line: str) -> bool:
    return len(_GRAMMAR.findall(line)) >= 3


def is_grammar(words: str) -> bool:
    """Whether it holds a word that only a sentence would."""
    return bool(_GRAMMAR.search(words))
