"""The part of the facade that moves notes in from files, and out again."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from heedful.model.checks import check_choice, check_flag
from heedful.model.errors import InputError
from heedful.model.imports import Imported, Terms
from heedful.model.items import Found, Item, Notice, Origin
from heedful.model.notes import Source
from heedful.services import exporting, importing
from heedful.services.scope import Scope


class Portable:
    _scope: Scope

    def import_records(
        self,
        records: Iterable[Found],
        *,
        source: str | None = None,
        sync: bool = False,
        dry_run: bool = False,
        skip_damaged: bool = False,
        ignore_owners: bool = False,
        with_grants: bool = False,
        progress: Callable[[int, int], None] | None = None,
    ) -> Imported:
        """Put what `heedful.formats.read` finds through the write gate: all of it, or none. A second run adds nothing.

        No record gets a higher source than `source`. With `sync`, what was edited in a file or removed from it since
        its last import is edited or retracted here. Owners get namespaces of their own, unless `ignore_owners`.
        """
        terms = Terms(
            source=None if source is None else check_choice(source, Source, "source"),
            sync=check_flag(sync, "sync"),
            dry_run=check_flag(dry_run, "dry_run"),
            skip_damaged=check_flag(skip_damaged, "skip_damaged"),
            ignore_owners=check_flag(ignore_owners, "ignore_owners"),
            with_grants=check_flag(with_grants, "with_grants"),
        )
        return importing.run(self._scope, _checked(records), terms, progress)

    def export(
        self, *, reveal: bool = False, nested: bool = False, everything: bool = False
    ) -> Iterator[dict[str, Any]]:
        """This namespace's notes, with their history, and its reconciliations and grants, as dicts for JSON Lines.

        They are masked unless `reveal` is set, which the trail records. `nested` adds the namespaces inside this one,
        and `everything` all of the store's. For the host or an operator, never a model.
        """
        return exporting.export(
            self._scope,
            nested=check_flag(nested, "nested"),
            everything=check_flag(everything, "everything"),
            reveal=check_flag(reveal, "reveal"),
        )


def _checked(records: object) -> Iterator[Found]:
    for record in records if isinstance(records, Iterable) else [records]:
        if not isinstance(record, Item | Origin | Notice):
            raise InputError("Pass heedful.formats.read(path) to import a file, or use remember_many for dicts.")
        yield record
