"""Sets a rule's commands, paths and flags apart from its prose, so that grammar sees each as one word."""

import re

from heedful.rules.derive.programs import CODE_WORDS, LANGUAGES, PRODUCTS, UNMISTAKABLE, is_program

_FIRST, _MOST = 0xF0000, 0xFFFD
MARK = "[\U000f0000-\U000ffffd]"
"""Stands for one snippet. These are private-use characters, which no text needs."""
MARKS = rf"{MARK}(?:(?:,? (?:or|and|nor|and/or) |, ?| ?/ ?| ){MARK})*"

_SPAN = re.compile(r"(`{1,2})(?!`)([^`\n]{1,300})\1")
_QUOTED = re.compile(r"""(?<![\w=])["“'‘]([^"“”'‘’\n]{1,100})["”'’](?!\w)""")
_LINK = re.compile(r"\[([^\]\n]{1,200})\]\([^)\s]{0,500}\)")
_EMPHASIS = re.compile(r"(?<![\w*/.])(\*{1,3}|_{1,2})(?=[^\s*/.])([^*\n]{1,300}?)(?<=[^\s/])\1(?![\w*/])")
_TOKEN = re.compile(r"[^\s,;()]+")
_EXTENSIONS = (
    "neon|properties|tpl|j2|lua|zig|md|mdx|mdc|rst|txt|json|jsonc|ya?ml|toml|lock|lockb|ini|cfg|conf|xml|csv|sql|"
    "db|sqlite3?|env|pem|key|crt|sh|"
    "ps1|bat"
    "|py|pyi|ipynb|rb|go|mod|sum|rs|[cm]?[jt]sx?|vue|svelte|s?css|html|java|kts?|gradle|swift|dart|cs|csproj|sln|php"
    "|exs?|c|h|cpp|hpp|tf|tfvars|tfstate|proto|snap|prisma|plist|pbxproj|xcodeproj|nix|po|pot|log|diff|patch|graphql"
    "|strings|xcstrings|storyboard|xib|entitlements|xcconfig|resx|xaml|props|arb|r|rmd|rd|scala|sbt|clj|hs|mli?|erl|jl|cc"
    "|less|astro|njk|hbs|erb|twig|tex|bib|pdf|png|jpe?g|svg|ico|parquet|jsonl|tsv|bzl|bazel|cmake|mk|hcl|tfplan|sol"
    "|wasm|jar|zip|dll|p12|pfx|jks|keystore|prefab|tscn|tres|uasset|gemspec|cabal|opam|(?<=go\\.)work"
)
FILE_NAME = re.compile(rf"[\w*.@+{{}},<>-]*\.(?:{_EXTENSIONS})")
_BARE_PATH = re.compile(
    rf"(?:\.{{1,2}}|~)?/[\w.*][\w.*/-]*|[\w.*@-]+(?:/[\w.*@-]+)*/(?:\*+|{FILE_NAME.pattern})?"
    rf"|(?:src|lib|apps?|packages|docs|tests?|config|scripts|bin|vendor|db|\.\w+)/[\w.*/-]+"
    rf"|\.[a-z][\w.*-]+|{FILE_NAME.pattern}|node_modules"
)
_PRODUCT = re.compile(r"(?:node|next|nuxt|vue|react|three|express|nest|d3|chart)\.js", re.IGNORECASE)
_BARE_FLAG = re.compile(r"--[a-z][\w-]*(?:=\S+)?|-[a-zA-Z]{1,3}")
_BARE_TOOL = re.compile(
    r"mcp__[\w*-]+|Web(?:Fetch|Search)|[a-z]+(?:_[a-z]+)+|(?:[a-z0-9-]+\.)+(?:com|org|net|io|dev|internal|local|cloud)"
)
_WITH_SUBCOMMANDS = r"git|kubectl|helm|terraform|tofu|pulumi|npm|pnpm|yarn|cargo|gh \w+|docker"
_ARGUMENT = re.compile(r"[a-z0-9./*-][\w:.*/=@+-]*|-\w+")
_RUNS = re.compile(r"\b(?:run|running|execute|invoke|system) $", re.IGNORECASE)
_USES = re.compile(r"\b(?:uses?|using|not|or|of) $", re.IGNORECASE)
_ENDS_A_NAME = re.compile(r"[.,;/]|$| (?:or|to|for|directly|commands?|db|run|exec|install|deploy|migrate|build)\b")
_TERSE_ARGUMENT = re.compile(r" (?:--?[a-z]|[a-z]+[.:][a-z]{2})")
_PROSE = re.compile(
    r"a|an|the|and|or|nor|but|not|never|to|in|into|on|onto|at|by|for|from|of|with|without|as|if|when|while|unless|until"
    r"|before|after|because|since|so|is|are|was|will|would|can|may|must|should|does|has|it|its|this|that|these|any|all"
    r"|instead|rather|over|under|via|through|only|here|there|ever|again|first|yourself|against|except|during|which|-+"
    r"|(?!(?:re)?apply|reply|assembly|nightly)\w+ly"
    r"|commands?|operations?|actions?|tools?|cli|scripts?|files?|changes|code|history|hooks?|commits|pushes"
    r"|submodules|worktrees"
    r"|branches|tags|packages|dependencies|workspaces|repo|repository|state|containers|images|volumes|resources|flags?"
    r"|options?|needs?|needed|required|requires?|anything|anywhere|versions?|tests|migrations|itself|unprompted"
)


class Marks:
    """The snippets of one text."""

    def __init__(self) -> None:
        self._snippets: list[str] = []

    def mark(self, text: str) -> str:
        text = _SPAN.sub(lambda span: self._add_each(span[2].strip()), re.sub(MARK, " ", text))
        text = re.sub(rf"({MARK}) ?\+ ?({MARK})", self._joined, text)
        for pair in re.finditer(rf"(?=({MARK})(?:,? (?:or|and|nor) |, | ?/ ?)({MARK}))", text):
            self._complete(*pair.groups())
        text = _EMPHASIS.sub(r"\2", _LINK.sub(r"\1", text))
        text = _QUOTED.sub(lambda quoted: self.add(quoted[1]) if _is_snippet(quoted[1]) else quoted[0], text)
        return self._mark_bare(re.sub(r"[^\S\n]+", " ", text.replace("’", "'")))

    def add(self, snippet: str) -> str:
        if len(self._snippets) > _MOST:
            return " "
        self._snippets.append(snippet)
        return chr(_FIRST + len(self._snippets) - 1)

    def snippets(self, marked: str) -> list[str]:
        return [self._snippets[ord(mark) - _FIRST] for mark in re.findall(MARK, marked)]

    def all(self) -> list[str]:
        return self._snippets

    def restore(self, marked: str, quote: str = "`") -> str:
        return re.sub(MARK, lambda mark: f"{quote}{self._snippets[ord(mark[0]) - _FIRST]}{quote}", marked)

    def _add_each(self, snippet: str) -> str:
        """`kubectl apply/patch` is two commands, and `go.mod/go.sum` two files."""
        # As Claude Code's settings write a command.
        snippet = re.sub(r"^Bash\((.+?)(?::\*| \*)?\)$", r"\1", snippet)
        if all(map(FILE_NAME.fullmatch, pair := snippet.split("/", 1))) and len(pair) > 1 and snippet[0] != ".":
            return "/".join(map(self.add, pair))
        several = re.fullmatch(rf"((?:{_WITH_SUBCOMMANDS}) )([a-z-]+(?:/[a-z-]+)+)", snippet)
        return "/".join(self.add(several[1] + one) for one in several[2].split("/")) if several else self.add(snippet)

    def _complete(self, first: str, second: str) -> None:
        """In "`terraform apply` or `destroy`", the second leaves its program out."""
        full, short = self.snippets(first + second)
        shared = re.match(rf"(?:{_WITH_SUBCOMMANDS})(?: [a-z]+)*? (?=[a-z][\w:-]*(?: -.*)?$)", full)
        if shared and re.fullmatch(r"[a-z][a-z:-]+(?: -[\w -]+)?", short) and short.split()[0] not in UNMISTAKABLE:
            is_its_own = is_program(short.split()[0]) and short.split()[0] not in CODE_WORDS
            self._snippets[ord(second) - _FIRST] = short if is_its_own else shared[0] + short

    def _joined(self, pair: re.Match[str]) -> str:
        """`mv` + `git add` is the two together."""
        both = self.snippets(pair[0])
        return self.add(" && ".join(both)) if all(map(_is_command, both)) else pair[0]

    def _mark_bare(self, text: str) -> str:
        """Many write their commands and paths without backticks."""
        pieces, done = [], 0
        for token in _TOKEN.finditer(text):
            word, start = _trimmed(token[0]), token.start()
            if start < done or len(word) > 200:
                continue
            end = start + len(word)
            if names := _programs(word, text[max(0, start - 10) : start], text[end : end + 30]):
                names[-1] += text[end : (end := _command_end(text, end))]
            elif _is_lone_snippet(word):
                names = [word]
            else:
                continue
            pieces += [text[done:start], "/".join(map(self._add_each, names))]
            done = end
        return "".join(pieces) + text[done:]


def _trimmed(token: str) -> str:
    return token if token == "." else token.rstrip(".:!?")


def _is_command(snippet: str) -> bool:
    return is_program(snippet.partition(" ")[0])


def _is_snippet(quoted: str) -> bool:
    return quoted in ("&&", "||") or _is_command(quoted) or _is_lone_snippet(quoted.partition(" ")[0])


def _is_lone_snippet(word: str) -> bool:
    return any(shape.fullmatch(word) for shape in (_BARE_PATH, _BARE_FLAG, _BARE_TOOL)) and not _PRODUCT.fullmatch(word)


def _programs(word: str, before: str, after: str) -> list[str]:
    """The program that the word names, or those of "npm/yarn"."""
    names = [PRODUCTS.get(name, name) if _RUNS.search(before) else name for name in word.lower().split("/")]
    if not all(map(is_program, names)) or (
        names == ["git"] and re.search(r"\b(?:to|into|in|by|out of|outside(?: of)?) $", before)
    ):
        return []
    if _RUNS.search(before) or (names[0] in UNMISTAKABLE and word not in LANGUAGES):
        return names
    is_typed = _TERSE_ARGUMENT.match(after) or (_USES.search(before) and _ENDS_A_NAME.match(after))
    return names if word.islower() and is_typed else []


def _command_end(text: str, end: int) -> int:
    while text[end : end + 1] == " " and (token := _TOKEN.match(text, end + 1)):
        word = _trimmed(token[0])
        if not _ARGUMENT.fullmatch(word) or _PROSE.fullmatch(word):
            break
        end += 1 + len(word)
    return end
