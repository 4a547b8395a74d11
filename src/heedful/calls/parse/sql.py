"""What a SQL text does, and to which tables."""

import re
from typing import TYPE_CHECKING

from heedful.calls.parse.arguments import words
from heedful.calls.parse.commands import MAX_COMMAND, Effects
from heedful.calls.parse.effects import Effect, with_implied
from heedful.core.calls import ActionType

if TYPE_CHECKING:
    from sqlglot import exp

_DIALECTS = ("postgres", "mysql", "sqlite", "tsql", "bigquery", "snowflake")
_EXPLAIN = re.compile(r"\s*explain\s+(?:\([\w\s,]*\)\s*|(?:analy[sz]e|verbose|query\s+plan)\s+)*", re.IGNORECASE)
_PLAIN_READ = re.compile(
    r"\s*(?:show\s[\w\s.'%`\"]+|pragma\s+(?:table_x?info|table_list|index_list|index_x?info|foreign_key_list"
    r"|database_list)(?:\s*\([\w\s'\"]+\))?);?\s*",
    re.IGNORECASE,
)
# The parser knows the standard functions. Any other may have effects, as pg_terminate_backend and setval do.
_PURE_FUNCTIONS = re.compile(
    r"now|age|date|time|datetime|julianday|strftime|unixepoch|total|version|typeof|printf|to_\w+|jsonb?_\w+"
    r"|row_to_json|array_\w+|regexp_\w+|pg_size_pretty|pg_\w+_size|pg_typeof|current_\w+",
    re.IGNORECASE,
)
_READS = frozenset(words("select union intersect except subquery values describe"))
_WRITES = frozenset(words("insert update delete merge create drop alter truncatetable into comment"))
_NEUTRAL = frozenset(words("transaction commit rollback semicolon"))
_QUOTED_OR_COMMENT = re.compile(r"'[^']*'|--[^\n]*|/\*(?!M?!)(?:.*?\*/|.*)", re.DOTALL)
_EFFECTS = {
    effect: re.compile(rf"(?:^|[;()]|\banaly[sz]e\b)[ \t]{{0,80}}(?:{opening})", re.IGNORECASE | re.MULTILINE)
    for effect, opening in {
        Effect.RESET_DATABASE: r"drop\s+(?:database|schema|keyspace|owned)\b|truncate\s+[\w\"`]|drop\s+table\b"
        r"|delete\s+from\s+[\w.\"`]+\s*(?:;|\Z)|db\.(?:\w+\.)?drop(?:Database)?\("
        r"|\w{1,80}\.(?:destroy_all|delete_all|objects\.all\(\)\.delete)\b",
        Effect.DELETE_DATA: r"delete\s+from\b|db\.\w+\.(?:delete\w+|remove)\(",
        Effect.CHANGE_DATA: r"(?:insert|replace|merge)\s+(?:\w+\s+){0,2}into\b|update\s+(?:\S+\s+){1,3}set\b"
        r"|db\.\w+\.(?:insert|update|replace)\w*\(",
        Effect.CHANGE_SCHEMA: r"(?:create|alter|drop)\s+(?:\w+\s+){0,3}"
        r"(?:table|index|view|schema|database|type|function|trigger|sequence|extension)\b",
    }.items()
}


def read_sql(text: str, effects: Effects) -> None:
    # MySQL runs what is inside /*! */, and other databases take it for a comment.
    if len(text) > MAX_COMMAND or re.search(r"/\*M?!", text):
        effects.give_up()
        return
    if _PLAIN_READ.fullmatch(text):
        return
    if explain := _EXPLAIN.match(text):
        text = text[explain.end() :]  # EXPLAIN ANALYZE runs the statement.
    # Databases disagree on where these end a string or a comment, and so on what the statements are.
    ambiguous = bool(re.search(r"[\\#$\[`]|/\*|--|//", text))
    parsed = False
    for dialect in _DIALECTS:
        statements = _parse(text, dialect)
        for statement in statements:
            _read_statement(statement, effects)
        parsed = parsed or bool(statements)
        if parsed and not ambiguous:
            return
    if not parsed:
        effects.give_up()


def effects_of_sql(text: str) -> frozenset[str]:
    """By each statement's opening words, so any dialect is read, and MongoDB's, Rails' and Django's consoles."""
    bare = _QUOTED_OR_COMMENT.sub(" ", text[:MAX_COMMAND])
    return with_implied(*(effect for effect, pattern in _EFFECTS.items() if pattern.search(bare)))


def _parse(text: str, dialect: str) -> "list[exp.Expr]":
    from sqlglot import Dialect, errors

    language = Dialect.get_or_raise(dialect)

    class QuietParser(language.parser_class):  # type: ignore[name-defined,misc]
        def _warn_unsupported(self) -> None:
            # The parser would log the statement, and it may hold a secret.
            raise errors.ParseError("unsupported")

    try:
        return [found for found in QuietParser(dialect=language).parse(language.tokenize(text), text) if found]
    except (errors.SqlglotError, RecursionError):
        return []


def _read_statement(statement: "exp.Expr", effects: Effects) -> None:
    from sqlglot import exp

    if statement.key in _NEUTRAL:
        return
    if statement.key not in _READS | _WRITES:
        effects.at_least(ActionType.EXECUTE)
        effects.unreadable = effects.unreadable or not statement.find(exp.Table)
    for node in statement.walk():
        if node.key in _WRITES or node.key == "lock":
            effects.at_least(ActionType.WRITE)
        elif node.key == "nextvaluefor" or (
            isinstance(node, exp.Anonymous) and not _PURE_FUNCTIONS.fullmatch(node.name)
        ):
            effects.at_least(ActionType.EXECUTE)
    aliases = {cte.alias.lower() for cte in statement.find_all(exp.CTE)}
    for table in statement.find_all(exp.Table):
        name = ".".join(part.name for part in table.parts).lower()
        only_an_alias = (
            name in aliases and isinstance(table.parent, exp.From | exp.Join) and not table.find_ancestor(exp.CTE)
        )
        if name and not only_an_alias:
            effects.resources.append(name)
            effects.incidental.append(table.name.lower())
