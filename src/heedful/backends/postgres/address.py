"""Reading a postgresql:// URL, and naming its store without its password."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import takewhile
from urllib.parse import unquote

from heedful.core.errors import InputError

_DEFAULT_SCHEMA = "heedful"
# SQLAlchemy's URLs name a driver, and libpq's other form is a list of keywords.
_SCHEME = re.compile(r"\s*postgres(?:ql)?(?:\+\w+)?://", re.IGNORECASE)
_MEANT_AS_ONE = re.compile(r"postgres(?:ql)?(?:\+\w+)?:|(?:^|\s)(?:dbname|password)\s*=", re.IGNORECASE)
_HOST = r"(?:\[[^\]/?@]*\]|[^\[\]:,/?@\s]*)(?::\d{0,5})?"
# Stricter than libpq, which would take part of a password with a bare @ or / for the host, and quote it in an error.
_PARTS = re.compile(rf"(?:(?P<user>[^/?@]*)@)?(?P<place>{_HOST}(?:,{_HOST})*(?:/[^?@]*)?)(?:\?(?P<query>[^@]*))?")
_SCHEMA = re.compile(r"(?!pg_)[A-Za-z_][A-Za-z0-9_-]{0,62}")
# Other clients' options, which hosts put in the URLs that they hand out.
_OTHERS = {"pgbouncer": "It is Prisma's. Remove it: heedful works through a pooler as it is"}


@dataclass(frozen=True, slots=True)
class Address:
    name: str
    """For messages."""
    schema: str
    url: str = field(repr=False)
    """For libpq."""
    passwords: tuple[str, ...] = field(repr=False)

    def unknown_option(self, known: Collection[str]) -> InputError | None:
        names = [pair.partition("=")[0] for pair in self.url.partition("?")[2].split("&") if pair]
        # What follows a password may be the rest of it, after a bare &.
        before_password = takewhile(lambda name: "password" not in name, names)
        unknown = [name for name in (*before_password, *(n for n in names if n in _OTHERS)) if name not in known]
        if not unknown or not re.fullmatch(r"\w{1,40}", unknown[0]):
            return None
        cure = _OTHERS.get(unknown[0], "Remove it: the options are `schema` and libpq's own")
        return InputError(f"The URL of {self.name} has the option {unknown[0]}, which Postgres does not know. {cure}.")

    def without_passwords(self, text: str) -> str:
        for password in sorted(self.passwords, key=len, reverse=True):
            text = text.replace(password, "***")
        return text


def is_meant_for_postgres(location: object) -> bool:
    """True of a misspelt URL too, which must not become a file with a password in its name."""
    return bool(_MEANT_AS_ONE.search(str(location)))


def malformed() -> InputError:
    return InputError(
        "That Postgres URL cannot be read (it is not shown, as it may hold a password). Write it as the string "
        "postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with libpq's options after a ?. "
        "In a user or a password, write @ as %40, / as %2F, ? as %3F, & as %26, % as %25 and a space as %20."
    )


def parse(url: str) -> Address:
    scheme = _SCHEME.match(url)
    parts = scheme and url.strip().isprintable() and _PARTS.fullmatch(url[scheme.end() :].rstrip())
    if not parts:
        raise malformed()
    pairs = [pair for pair in (parts["query"] or "").split("&") if pair]
    options = {unquote(name): value for name, _, value in (pair.partition("=") for pair in pairs)}
    on_path = re.search(r"search_path=([^\s,]+)", unquote(options.get("options", "")))
    schema = unquote(options.get("schema", on_path[1] if on_path else _DEFAULT_SCHEMA))
    if not _SCHEMA.fullmatch(schema):
        raise InputError("The URL's schema must be a name of up to 63 letters, digits, _ and -, such as ?schema=memory")
    written = [(parts["user"] or "").partition(":")[2], options.get("password"), options.get("sslpassword")]
    user = "" if parts["user"] is None else f"{parts['user']}@"
    query = "&".join(pair for pair in pairs if not pair.startswith("schema="))
    return Address(
        name=f"postgresql://{parts['place']}" + ("" if schema == _DEFAULT_SCHEMA else f"?schema={schema}"),
        schema=schema,
        url=f"postgresql://{user}{parts['place']}" + (query and f"?{query}"),
        passwords=tuple(form for password in written if password for form in (password, unquote(password))),
    )
