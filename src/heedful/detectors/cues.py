"""The words by which a sentence announces a password or a code, and ties it to its value, in nine languages."""

import re

from heedful.detectors.names import PASSWORD_ABROAD

# Latin, Greek and Cyrillic. A class of all the other scripts would take a fifth of a second to compile.
_LETTER = r"(?-i:[\dA-Za-z_À-ԯ])"


def _any(*parts: str) -> re.Pattern[str]:
    """Any of these, with _ for a space. They are whole words, but in the scripts that have no spaces."""
    listed = [one.replace("_", " ") for part in parts for one in part.split()]
    spaced = "|".join(one for one in listed if max(one) < "\u3040")
    unspaced = "".join(f"|{one}" for one in listed if max(one) >= "\u3040")
    return re.compile(rf"(?<!{_LETTER})(?:{spaced})(?!{_LETTER}){unspaced}", re.IGNORECASE)


PASSWORD = _any(
    r"pass[\x20-]?(?:words?|phrase) passwd pwd? psk (?:wi-?fi|wlan|network|wpa2?)_(?:key|pass|code)",
    r"(?:security|secret)_(?:answer|question|word|phrase) memorable_word (?:seed|recovery)_phrase",
    r"[^\W\d]{0,20}(?:passwort|kennwort|wachtwoord) clave wlan-schlüssel",
    PASSWORD_ABROAD.replace("[ _-]", r"[\x20-]").replace("[ -]", r"[\x20-]").replace("|", " "),
)
"""Any word may follow these as the value."""

TOKEN = _any(
    r"tokens? secret credentials? creds log-?ins? log(?:s|ged)?_(?:in|on) sign(?:s|ed)?_in pass keys? apikey",
    r"(?:recovery|backup|activation)_codes? schlüssel clé jeton chave sleutel ключ токен 密钥 令牌 トークン キー",
)
"""After these, only what could be no word is the value."""

CODE = _any(
    r"pins? pin-?codes? passcodes? otp totp 2fa mfa puk one-time_(?:code|password) keypad keycode",
    r"(?:access|entry|security|verification|unlock|auth|authentication|authenticator|login|sms|secret|backup|recovery)_codes?",
    r"geheimzahl geheimnummer (?:zugangs|tür|alarm|tresor|zahlen|sicherheits|tor)code digicode nip",
    r"code_(?:secret|confidentiel|d['’]accès|d['’]entrée) código_de_(?:acceso|acesso|seguridad|segurança)",
    r"(?:toegangs|deur|kluis|cijfer)code пин пин-?код\w{0,2} код_доступа 验证码 暗証番号 パスコード 認証コード",
)
"""A number near one of these is a code."""

ANY_CODE = _any(
    r"codes? combination combo kombination combinaison c[óo]digo combinaci[óo]n combinação код\w{0,2} コード 番号",
)
LOCK = _any(
    r"doors? gates? alarms? safe (?:pad|bike)?locks? lock-?box key-?(?:safe|box) lockers? garage vault entrance",
    r"building barrier intercom buzzer panel voicemail till cabinet shed suitcase phone ipad tablet",
    r"(?:un|dis)(?:lock|arm)\w* \w{0,12}tür \w{0,12}tor alarmanlage tresor \w{0,12}schloss porte portail alarme",
    r"coffre cadenas immeuble puerta portal alarma caja_fuerte candado porta portão cofre cadeado \w{0,12}deur poort",
    r"kluis \w{0,8}slot двер\w+ домофон\w* сигнализаци\w+ сейф\w* замк\w+ подъезд\w* ворот\w* 门 ドア 玄関 金庫",
    r"ロック",
)
"""With one of these in sight, a plain "code" opens something."""

KEYING = _any(
    r"(?:punch|type|key|tap|put)(?:e?[sd]|ing)?_in enter(?:s|ed|ing)? types? dial press use set_(?:to|at) reset_to",
    r"opens_at (?:opens?|unlocks?|disarms?|arms?|off|it)_with (?:lock|padlock|lockbox|safe|alarm|gate)_is(?:_now)?",
    r"tape[zr]? compose[zr]? marca[r]? teclea introduce digit[ae] toets набери(?:те)? введи(?:те)? 输入",
)
NOT_SECRET = _any(
    r"zip post postal area country dialling dial error fault status exit response promo promotional discount coupon",
    r"voucher product item sort dress source tracking booking confirmation reference tax colou?r qr bar fire cost",
    r"call billing course airport model part erreur fehler erro ошибки",
)
"""Beside "code", these name one that opens nothing."""

HIDING = re.compile(
    r"\b(?:(?:under|underneath|beneath|behind|inside|on top of) (?:the|a|an|my|his|her|their|our)|taped|hidden|tucked"
    r"|(?:keys?|fob|spare)(?:['’]s| is| are| lives| hangs)? (?:in|on) the)\b",
    re.IGNORECASE,
)
"""Where a key is hidden is a secret with no value to it."""

LINK = re.compile(
    rf"(?:(?<!{_LETTER})(?:is|was|are|be|to|as|now|it['’]?s|reads|remains|becomes|ist|lautet|war|auf|est|"
    r"c['’]est|était|sera|es|era|é|naar|это|на)|['’]s|\s[-–—]|[:=：—→是为為はが]|->)"
    r"(?:\s{1,3}(?:now|still|just|simply|currently|actually|always"
    r"|jetzt|nun|maintenant|désormais|ahora|agora|nu|теперь))?"
    r"[\s:,]{0,4}$",
    re.IGNORECASE,
)
COPULA = re.compile(
    r"(?:\b(?:is|was|ist|lautet|est|es|é|это)|\s[-–—]|[:：是は])(?: now| still| just| jetzt| nu)?:? ?$",
    re.IGNORECASE,
)
CHANGE = re.compile(r"\b(?:set|reset|changed?|updated?)\b[^.]{0,85}\bto $", re.IGNORECASE)
QUALIFIER = re.compile(
    r"\s*(?:\S+\s*$|(?:for|to|on|of|at|in|is|was|has|will|should be|f[üu]r|vo[nm]|zum?|bei|pour|d[eu]s?|d['’]\w+|del?"
    r"|para|d[oa]|van|voor|от|для|к)\b)"
)
"""How the words between a cue and its value begin, if they only say which password it is."""

OTHER_SUBJECT = re.compile(
    r"\b(?:user(?:name)?|network|ssid|name|host|server|ticket|id|model|branch|netz|réseau|red|логин)\b[^,;]{0,12}$",
    re.IGNORECASE,
)
LABEL = re.compile(
    r"(?:\b(?:unit|room|flat|apartment|apt|suite|floor|building|block|door|gate|locker|bay|house|no|nr|ext|extension"
    r"|order|ticket|case|issue|invoice|port|version|error|page|line|model|call|ring|ending|in|since|until|by|from"
    r"|at|on|for|of|than|every|after|before|about|user|username|account|network|ssid|host|server|id|name|named|called"
    r"|für|von|pour|du|de|para|do|da|del|voor|van|от|для|wohnung|zimmer)(?: number)?\.? |[#$£€])$",
    re.IGNORECASE,
)
"""After these, a number or a name says which thing is meant."""

UNIT = re.compile(
    r"[ -]?(?:%|[年月日元円位桁]|(?:digits?|char\w*|times?|tokens?|bits?|bytes?|seconds?|minutes?|hours?"
    r"|days?|ms|users?|people|lines?|words?|iterations|rounds|attempts|dollars|pounds|euros?|[ap]m|hrs|zeichen"
    r"|tage|jours|días|дней|(?-i:[A-Z][a-z]+ (?:St|Street|Road|Rd|Ave|Avenue|Lane|Drive)))\b)",
    re.IGNORECASE,
)

ABOUT = _any(
    r"\w+(?:tion|ment|ity|s) manager policy field prompt change recovery length strength expiry login entry input",
    r"vault storage check please first together alone combo",
)
"""Nouns that "password" qualifies."""

STATE = _any(
    r"\w+(?:ed|ly|less|[ai]ble|ive|ous|ful|ical) \w{3,}(?:ing|ory) wrong right correct incorrect invalid valid weak",
    r"strong long short secure insecure safe unsafe secret private public simple easy hard complex fine okay good",
    r"great bad different same similar blank empty unknown known lost gone forgotten stolen written hidden broken",
    r"given taken shown sent kept set reset ready here there below above inside outside somewhere elsewhere online",
    r"offline enough necessary important optional random unique temporary permanent confidential mine yours ours",
    r"theirs hers what something nothing anything everything better longer shorter stronger weaker easier current",
    r"today tomorrow again lowercase uppercase numeric alphanumeric case-sensitive plaintext default standard rubbish",
    r"overdue stale down falsch richtig korrekt abgelaufen ungültig sicher unsicher geheim erforderlich bekannt",
    r"unbekannt \w*ge\w+(?:t|en) schwach stark leer lang kurz \w+(?:é|ée|aire|oire) faux valide invalide faible",
    r"requis perdu court vide \w+(?:ad[oa]|id[oa]|ari[oa]|ári[oa]|ori[oa]|óri[oa]) (?:in)?corr?ec?t[oa]",
    r"(?:in)?segur[oa] secret[oa] débil fuerte frac[oa] forte fácil difícil \w*ver\w+(?:en|d|t) fout onjuist ongeldig",
    r"veilig zwak sterk nodig [а-яё]+",
)
"""What is said of a password, as in "the password is wrong", and is not the password."""
