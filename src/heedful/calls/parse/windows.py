"""PowerShell and cmd, read as plain commands joined by `;`, `|` and `&&`."""

import re
from collections.abc import Iterator
from dataclasses import replace

from heedful.calls.parse.paths import resolve
from heedful.calls.parse.steps import Script, Setting, add_command
from heedful.calls.parse.table import Role
from heedful.calls.parse.touching import with_paths

_TOKEN = r"""(?P<comment>{comment})|(?P<redirect>[\d*]?>>?(?:&\d)?|<)|(?P<end>\|\||&&|[{ends}])|(?P<word>(?:{word})+)
    |(?P<open>["'])"""
_POWERSHELL = re.compile(
    _TOKEN.format(
        comment=r"<\#.*?(?:\#>|\Z)|\#[^\n]*|`\r?\n",
        ends=r";|&\n(){}",
        word=r"""@'\r?\n.*?(?:\n'@|\Z)|@"\r?\n.*?(?:\n"@|\Z)|'[^']*'|"(?:`.|[^"`])*"|\$\{\w+\}|`[^\r\n]|[^\s;|&(){}<>'"`,]""",
    ),
    re.VERBOSE | re.DOTALL,
)
_CMD = re.compile(
    _TOKEN.format(comment=r"\^\r?\n", ends=r"|&\n()", word=r""""[^"]*"|\^.|[^\s|&()<>"]"""), re.VERBOSE | re.DOTALL
)
_QUOTED = re.compile(r"""^@['"]\r?\n(.*)\n['"]@$|'([^']*)'|"((?:`.|[^"`])*)"|`(.)""", re.DOTALL)
_KEYWORDS = re.compile(r"if|else|elseif|foreach|for|while|do|try|catch|finally|return|param|function|rem|-\w+", re.I)
# These names mean something else in a POSIX shell.
_ALIASES = {
    **dict.fromkeys(("cd", "chdir", "sl", "set-location", "pushd", "push-location"), "cd"),
    **dict.fromkeys(("rm", "ri", "rmdir", "del", "erase", "rd"), "remove-item"),
    "cat": "get-content",
    "type": "get-content",
    "cp": "copy-item",
    "copy": "copy-item",
    "mv": "move-item",
    "move": "move-item",
    "ls": "get-childitem",
    "dir": "get-childitem",
    "sls": "select-string",
    "md": "mkdir",
}
_CMD_ALIASES = {"cd": "cd", "chdir": "cd", "pushd": "cd", "type": "cat", "rmdir": "rd", "md": "mkdir"}


def read_windows(script: Script, text: str, setting: Setting, *, powershell: bool) -> None:
    variables: dict[str, str] = {}
    before = ""
    for written, files, end in _commands(script, text, powershell):
        words = [re.sub(r"^\$\w+", lambda name: variables.get(name[0], name[0]), word) for word in written]
        if assigned := re.fullmatch(r"(\$[\w:]+) ?= ?(.*)", " ".join(written), re.DOTALL):
            variables[assigned[1]] = assigned[2]
            if assigned[1].lower().startswith("$env:"):
                setting = replace(setting, env=(*setting.env[-32:], (assigned[1][5:], assigned[2])))
            words = words[2:] if len(words) > 3 and words[1] == "=" else []
        # Only after `&` does a variable name a program. Elsewhere it starts an expression.
        if words and (_KEYWORDS.fullmatch(words[0]) or (words[0].startswith(("$", "[", "@")) and before != "&")):
            words = []
        first = len(script.steps)
        if words:
            words[0] = (_ALIASES if powershell else _CMD_ALIASES).get(words[0].lower(), words[0])
            piped = script.steps[-1] if before == "|" and script.steps else None
            if piped and piped.program == "get-childitem" and words[0].lower() == "remove-item":
                words += piped.mentions
            add_command(script, words, replace(setting, piped=piped))
        if files and first < len(script.steps):
            script.steps[first] = with_paths(script.steps[first], files)
        if words[:1] == ["cd"]:
            setting = replace(setting, cwd=resolve(words[-1] if words[1:] else "~", setting.cwd))
        before = end


def _commands(script: Script, text: str, powershell: bool) -> Iterator[tuple[list[str], list[tuple[Role, str]], str]]:
    """Each command's words, the files of its redirections, and what ends it."""
    words: list[str] = []
    files: list[tuple[Role, str]] = []
    redirect = None
    for token in (_POWERSHELL if powershell else _CMD).finditer(text + "\n"):
        if token["end"]:
            yield words, files, token["end"]
            words, files, redirect = [], [], None
        elif token["redirect"] and "&" not in token[0]:
            redirect = Role.READ if token[0] == "<" else Role.WRITE
        elif token["word"]:
            word = _QUOTED.sub(lambda q: q[q.lastindex or 0], token[0]) if powershell else token[0].replace('"', "")
            if redirect:
                files.append((redirect, word))
            else:
                words.append(word)
            redirect = None
        elif token["open"]:
            script.understood = False
            break
    yield words, files, ""
