"""Passwords on command lines. The table of programs that calls are read by says which options carry one."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from heedful.calls.parse.steps import secrets_in
from heedful.calls.parse.table import program_named
from heedful.core.findings import Finding
from heedful.detectors import names, values
from heedful.detectors.protocol import value

# A command in a note has prose around it, which the shell's grammar would not take, so words are split here.
_WORD = re.compile(r"""(?P<stop>\n|&&|[|;`])|\\\r?\n|(?>(?:"[^"\n]{0,2000}+"|'[^'\n]{0,2000}+'|&(?!&)|[^\s|;`&])+)""")
_QUOTES = re.compile(r""""([^"]*+)"|'([^']*+)'""")
_HAS_OPTIONS = re.compile(r"[ \"']--?[A-Za-z]| /\w+:|passwd")
_OPTION = re.compile(r"--?[A-Za-z][\w-]{2,60}")
_SOURCE = re.compile(r"pass:|fd:|stdin$")  # As openssl says where a password comes from.
_CHPASSWD = re.compile(r"""(?:echo|printf) ["']?[\w.-]{1,40}+:([^\s"']{3,200}+)["']? ?\| ?(?:sudo )?chpasswd""")
_READS_ONE = r"(?:sudo -S|--password-stdin|--stdin|--with-token)"
_PIPED = re.compile(rf"""echo (?:-n )?["']?([^\s"']{{3,400}}+)["']? ?\|[^|\n]{{0,200}}?{_READS_ONE}""")
_HERE_STRING = re.compile(rf"""{_READS_ONE}[^|;&<\n]{{0,200}}+<<< ?["']?([^\s"']{{3,400}}+)""")
_MOST_WORDS = 40
_MOST_PROGRAMS = 4


def find(text: str) -> Iterator[Finding]:
    if not _HAS_OPTIONS.search(text):
        return
    for words in _commands(text):
        yield from _after_named_options(words)
        yield from _by_table(words)
        yield from _by_custom(words)
    for match in (*_CHPASSWD.finditer(text), *_PIPED.finditer(text), *_HERE_STRING.finditer(text)):
        if not values.stands_in(match[1], literal=False):
            yield value("credential", *match.span(1))


def _commands(text: str, start: int = 0, end: int | None = None) -> Iterator[list[re.Match[str]]]:
    words: list[re.Match[str]] = []
    for word in _WORD.finditer(text, start, len(text) if end is None else end):
        if word["stop"]:
            yield words
            words = []
        elif word[0].strip("\\\r\n"):
            words.append(word)
            # A command may be quoted whole: in JSON, after `sh -c`, or in a sentence.
            for quoted in _QUOTES.finditer(text, *word.span()) if _HAS_OPTIONS.search(word[0]) else ():
                yield from _commands(text, *quoted.span(quoted.lastindex or 0))
    yield words


def _unquoted(word: str) -> str:
    return _QUOTES.sub(lambda quoted: quoted[1] or quoted[2] or "", word)


def _after_named_options(words: Sequence[re.Match[str]]) -> Iterator[Finding]:
    for option, word in pairwise(words):
        if _OPTION.fullmatch(name := option[0].strip("\"',[")) and not word[0].lstrip("\"'").startswith(("-", "<<")):
            for finding in _located(word, _unquoted(word[0].rstrip(",]"))):
                found = word.string[finding.start : finding.end]
                if names.is_secret(name, found) and not values.is_grammar(found):
                    yield finding


def _by_table(words: Sequence[re.Match[str]]) -> Iterator[Finding]:
    plain = [_unquoted(word[0]) for word in words]
    reached, tried = 0, 0
    for first, word in enumerate(plain):
        name = re.split(r"[/\\(]", word[-60:])[-1].removesuffix(".exe")
        # Ordinary words are programs too ("make", "find"), so the first may not be the one.
        reached, tried = (reached, tried) if first < reached else (first + _MOST_WORDS // 2, 0)
        if tried < _MOST_PROGRAMS and program_named(name):
            tried += 1
            for secret in secrets_in([name, *plain[first + 1 : first + _MOST_WORDS]]):
                for place in range(first + 1, min(first + _MOST_WORDS, len(words))):
                    if plain[place].endswith(secret):
                        yield from _located(words[place], secret)


def _by_custom(words: Sequence[re.Match[str]]) -> Iterator[Finding]:
    """In a program that the table lacks, `-u NAME -p WORD` is a login, unless the word is a port."""
    for at in range(1, len(words) - 3):
        user, name, option, word = words[at : at + 4]
        is_login = user[0] in ("-u", "-U") and option[0] in ("-p", "-P") and not re.match(r"-|[\d:.]+$", word[0])
        if is_login and name[0][0] != "-" and not any(program_named(one[0]) for one in words[max(0, at - 12) : at]):
            yield from _located(word, _unquoted(word[0]))


def _located(word: re.Match[str], secret: str) -> Iterator[Finding]:
    """The secret that ends this word, without quotes or the sentence's punctuation."""
    start = word[0].rfind(secret)
    if start < 0:
        start, secret = 0, word[0]
    elif not word[0][start + len(secret) :].startswith(("'", '"')):
        secret = values.trimmed(secret)
    is_variable = re.fullmatch(r"\$\w+", secret) and "'" not in word[0]
    is_none = is_variable or _SOURCE.match(secret) or values.stands_in(secret) or values.is_setting(secret)
    if len(secret) >= 3 and not is_none:
        yield value("credential", word.start() + start, word.start() + start + len(secret))
