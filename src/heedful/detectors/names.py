"""What the name of a variable, key, column, header or option says about its value."""

import re
from enum import Enum, auto
from functools import lru_cache

from heedful.detectors import values
from heedful.detectors.values import word_set


class Holds(Enum):
    PASSWORD = auto()
    """Something that a person chose, so any word may be it."""
    TOKEN = auto()
    """A secret, unless the value is a setting such as `auth: basic`."""
    CODE = auto()
    """A PIN or the like, if the value is mostly digits."""
    KEY = auto()
    """A secret only if the value looks random: most keys are names."""
    OTHER = auto()
    """An id, a digest or a setting, however random its value looks."""
    UNKNOWN = auto()


PASSWORD_ABROAD = (
    r"passwort|kennwort|wachtwoord|mot[ _-]?de[ _-]?passe|mdp|contrase[ñn]a|senha|palavra[ -]passe|парол[ьяюе]м?"
    r"|密码|密碼|口令|パスワード|비밀번호"
)
_PASSWORD = re.compile(
    rf".*(?:pass(?:word|wd|phrase|code)|pwd|pswd|psw|{PASSWORD_ABROAD})|passwords|pword|psk|clave"
    r"|(?:db|ssh|user|admin|root|key|store|smtp|mail|ftp|sql|require|bind|proxy|my|new|old|wifi)?(?:pass|pw)"
)
_TOKEN = re.compile(
    r".*(?:secret|token|apikey|accesskey|secretkey|privatekey|authkey)"
    r"|(?:master)?auth|authorization|bearer|jwt|credentials?|creds?"
)
_KEY = word_set(
    "key keys secrets sig signature hmac salt pepper seed pat"
    " sessionid sessid phpsessid jsessionid sid cookie sas dsn login api access license licence"
)
_CODE = word_set("pin pincode otp totp mpin puk combination combo")
_OF_A_SECRET_KEY = word_set(
    "api secret private priv access license licence signing sign encryption encrypt decryption crypto auth master"
    " account app application client consumer shared preshared subscription admin service hmac jwt aes wifi wpa"
    " recovery activation product deploy unseal webhook"
)
_OF_A_SECRET_CODE = word_set(
    "pin pass door gate alarm access entry security safe lock lockbox keypad unlock verification recovery backup"
    " garage mfa otp sms secret"
)
_OF_NO_SECRET = word_set(
    "public pub publishable primary foreign sort partition cache idempotency object row unique routing site index"
    " page next continuation pagination cursor sync pad eos bos unk sep cls mask start end stop max min num"
    " has is use show hide enable require allow forgot skip ask no existing"
)
_OTHER = word_set(
    "id ids uuid guid name names url uri endpoint host hostname server domain port path file filename dir directory"
    " folder length len size count limit budget min max type kind format mode method algorithm alg version ver rev"
    " revision ref commit sha md digest checksum hash integrity etag fingerprint thumbprint nonce ttl timeout expiry"
    " expires expiration lifetime age days hours minutes seconds ms at date time policy required enabled disabled"
    " field label prompt hint placeholder title description message error header prefix suffix pattern regex env var"
    " variable command cmd provider source store arn audience issuer scope scopes user username uid email"
    " database db region bucket image tag class encoder strength authentication chars tokens event status address usage"
    " alphabet charset"
)
# Words after the one that matters, as in API_KEY_PROD.
_BESIDE = word_set(
    "value val str string text plain plaintext raw b base hex bytes data prod production dev staging test live old"
    " new default current confirm confirmation again"
)
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+")
_PASSWORD_IN_WORDS = re.compile(rf"\b(?:passwords?|characters|required|{PASSWORD_ABROAD})\b", re.IGNORECASE)
_SHORTEST = 3


@lru_cache(maxsize=4096)
def holds(name: str) -> Holds:
    """In a compound name the last word is the thing itself: a `password_file` is a file."""
    words = [word.lower() for word in _WORD.findall(name)]
    while len(words) > 1 and words[-1] in _BESIDE:
        words.pop()
    if not words or name in ("PWD", "OLDPWD"):
        return Holds.TOKEN if words else Holds.UNKNOWN
    before, last = words[-2] if len(words) > 1 else "", words[-1]
    if before + last == "snmpcommunity":
        return Holds.PASSWORD
    if before + last == "secretid" or (last == "hash" and _PASSWORD.fullmatch(before)):
        return Holds.KEY
    found = _of_word(before, last) or (Holds.PASSWORD if "".join(words[-3:]) in ("motdepasse", "password") else None)
    if found:
        return Holds.OTHER if before in _OF_NO_SECRET else found
    if last in _OTHER:
        return Holds.OTHER
    inner = {_of_word(*pair) for pair in zip(["", *words], words, strict=False)}
    return Holds.TOKEN if Holds.PASSWORD in inner else Holds.KEY if inner - {None, Holds.CODE} else Holds.UNKNOWN


def _of_word(before: str, word: str) -> Holds | None:
    if _PASSWORD.fullmatch(word) or before + word == "passphrase":
        return Holds.TOKEN if word in ("pass", "clave") and not before else Holds.PASSWORD
    if _TOKEN.fullmatch(word) or (word == "key" and before in _OF_A_SECRET_KEY):
        return Holds.TOKEN
    if word in _CODE or (word == "code" and before in _OF_A_SECRET_CODE):
        return Holds.CODE
    return Holds.KEY if word in _KEY or (word.endswith("key") and not word.endswith(("nkey", "bkey"))) else None


def may_be_secret(name: str) -> bool:
    return holds(name) not in (Holds.OTHER, Holds.UNKNOWN)


def is_secret(name: str, value: str, *, literal: bool = True) -> bool:
    """Whether this value, under this name, is a secret. Unless it is `literal`, it may be a variable or a call."""
    if not may_be_secret(name) or len(value) < _SHORTEST or values.stands_in(value, literal=literal):
        return False
    if value.startswith("0x") and value.count(",") >= 5:
        return True
    match holds(name):
        case Holds.CODE:
            return bool(re.fullmatch(r"[#*A-Z]{0,2}(?:\d[ -]?){3,11}\d[#*A-Z]{0,2}", value)) or values.is_random(value)
        case Holds.KEY:
            return values.is_random(value) and not re.match(r"[\w.-]{1,30}=[^=]", value)
    if _letters(value) in _letters(name) and not any(map(str.isdigit, value)):
        return False
    if holds(name) is Holds.PASSWORD:
        is_message = " " in value and (
            _PASSWORD_IN_WORDS.search(value) or (value.endswith(".") and values.is_grammar(value))
        )
        return not (is_message or values.is_setting(value) or (value.isdigit() and len(value) < 4))
    return values.is_chosen(value) or _is_worded_token(name, value)


def _is_worded_token(name: str, value: str) -> bool:
    """A token of digits or plain words. Settings and other things' names are short, or come in parts."""
    if value.isdigit():
        return len(value) >= 6
    if values.is_setting(value):
        return False
    if re.search(r"(?:_SECRET|_KEY|_TOKEN|[a-z_](?:Secret|Key)|_secret|_key)$|^secret$", name) and " " not in value:
        return len(value) >= 6 and (name != "secret" or value.isalpha())
    return value.isalpha() and len(value) >= (6 if name.lower() == "pass" else 11)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text).lower()
