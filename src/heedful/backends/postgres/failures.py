"""The driver's errors as ours. The server's own words are passed on only where they cannot quote a stored value."""

import psycopg
from psycopg import errors

from heedful.backends.postgres.address import Address
from heedful.backends.postgres.pool import ExhaustedError
from heedful.core.errors import StoreError

_CURES: dict[type[psycopg.Error], str] = {
    ExhaustedError: "all of this process's connections to it stayed busy. Try again",
    errors.LockNotAvailable: "another process has held it for too long. Try again when it is done",
    errors.QueryCanceled: "the server cancelled a statement. Try again, or raise its statement_timeout",
    errors.DiskFull: "the server's disk is full. Free some space",
    errors.ReadOnlySqlTransaction: "the server is read-only, and even a recall writes to the trail. Use the primary",
    errors.ProgramLimitExceeded: "a namespace and a name are together too long for Postgres to index. Shorten them",
    errors.DataCorrupted: "it is damaged. Restore it from a backup",
    errors.IndexCorrupted: "an index is damaged. Run REINDEX SCHEMA on it",
}


def failure(address: Address, cause_and_cure: str) -> StoreError:
    return StoreError(f"Cannot use the store {address.name}: {cause_and_cure}. Nothing was changed.")


def explain(address: Address, error: psycopg.Error) -> StoreError:
    state = error.sqlstate or ""
    said = address.without_passwords(error.diag.message_primary or str(error).partition("\n")[0]).rstrip(".")
    if type(error) in _CURES:
        return failure(address, _CURES[type(error)])
    if isinstance(error, errors.InsufficientPrivilege):
        return failure(address, f"{said}. Have the database's owner grant that to this role")
    if isinstance(error, psycopg.OperationalError):
        return failure(address, f"{said}. Check the URL and that the server is running, then try again")
    # Class 42 is about names and syntax.
    return failure(address, f"{said if state.startswith('42') else type(error).__name__}. Run `heedful check` on it")


def in_doubt(address: Address) -> StoreError:
    return StoreError(
        f"The connection to the store {address.name} was lost during a commit, so the change is either whole or "
        "absent. Look for it when the server is back; `remember` is safe to repeat."
    )
