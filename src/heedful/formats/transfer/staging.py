"""An import's first pass: every record is checked and given its namespace before any slow work, or any write."""

import json
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import PurePath
from typing import NamedTuple

from heedful.core.drafts import Draft, check_draft
from heedful.core.errors import InputError
from heedful.core.imports import HEADING, PIPE, Found, Item, Notice, Origin, Tally, Terms
from heedful.core.namespaces import DEFAULT_NAMESPACE, Namespace, check_namespace
from heedful.core.records import plain
from heedful.core.scope import Scope
from heedful.detectors.detection import Detection
from heedful.formats.transfer import archives
from heedful.formats.transfer.archives import Archived, ArchivedNote
from heedful.formats.transfer.spool import Spool
from heedful.notes.scan import refuse_secret_names
from heedful.secrets.mask import redact

_DAMAGE_SHOWN = 20
_NO_OWNER = (
    "This record has no owner, though others in its file do, so it could be shown to them all. Name its owner, write "
    "default for a note that is meant to be shared, or pass --ignore-owners."
)


@dataclass(frozen=True, slots=True)
class Row:
    """A record of another store's, or of a plain file."""

    origin: Origin
    draft: Draft
    digest: str
    form: str
    """A digest of all that the file says of it."""
    line: int | None


@dataclass(frozen=True, slots=True)
class Staged:
    namespace: Namespace
    record: Row | Archived


class Holder(NamedTuple):
    """The last row that had an id, or that had no id and a text."""

    path: str
    owner: Namespace
    digest: str
    form: str


def key_of(namespace: Namespace, row: Row) -> str:
    return json.dumps([namespace, row.draft.id] if row.draft.id else [namespace, row.origin.path, row.digest])


def qualified(row: Row, by: str | None = None) -> Row:
    """The row under an id that no other file's has."""
    note_id = f"{by or PurePath(row.origin.name).name}:{row.draft.id}"
    return replace(row, draft=replace(row.draft, id=note_id))


def stage(
    scope: Scope, found: Iterable[Found], terms: Terms, tally: Tally, staged: Spool[Staged], holders: Spool[Holder]
) -> set[str]:
    """Fill the spools. Gives the paths of the files that are damaged."""
    origin, damaged = Origin("records", PIPE, "records"), set()
    must_stop = False
    detection = scope.detection()
    for one in found if terms.ignore_owners else _with_owners_checked(found, scope.namespace):
        if isinstance(one, Origin):
            if terms.sync and one.path == PIPE:
                raise InputError("--sync follows a file from one import to the next, so it needs a path, not a pipe.")
            origin = one
            tally.origins.append(one)
        elif isinstance(one, Notice):
            tally.notice(str(one))
        elif one.aside and not one.exported:
            if one.aside != HEADING:
                tally.skip(one.aside)
        else:
            try:
                if (entry := _staged(scope, detection, origin, one, terms, tally, holders)) is None:
                    tally.skip("repeated in the file")
                else:
                    staged.append(entry)
            except InputError as error:
                name = one.place.id and redact(one.place.id[:80], detection.find_shapes(one.place.id[:80]))
                tally.damage(replace(one.place, id=name), str(error))
                damaged.add(origin.path)
                must_stop |= not one.is_passed_over
    if must_stop and not terms.skip_damaged:
        count = tally.why["skipped"]["damaged"]
        more = [f"and {count - _DAMAGE_SHOWN:,} more"] if count > _DAMAGE_SHOWN else []
        raise InputError(
            f"{count:,} damaged record{'s' * (count != 1)}, so nothing was imported. To import the rest, pass "
            "--skip-damaged.\n  " + "\n  ".join([*tally.damaged[:_DAMAGE_SHOWN], *more])
        )
    return damaged


def _with_owners_checked(found: Iterable[Found], target: Namespace) -> Iterator[Found]:
    """Reports the records with no owner in a file that has owners. They wait until the file has ended."""
    for is_origin, file in groupby(found, lambda one: isinstance(one, Origin)):
        if is_origin:
            yield from file
            continue
        has_owners = False
        with closing(Spool[Item]()) as ownerless:
            for one in file:
                if isinstance(one, Item) and not (one.owner or one.aside or one.damage or one.exported):
                    ownerless.append(one)
                else:
                    has_owners |= isinstance(one, Item) and bool(one.owner) and not one.exported
                    yield one
            for one in ownerless:
                # Owners' namespaces stand beside the default one, and inside any other, whose notes they see.
                if has_owners and target == DEFAULT_NAMESPACE:
                    yield Notice(str(replace(one.place, id=None)), "This record has no owner, so it goes to default.")
                yield replace(one, damage=_NO_OWNER) if has_owners and target != DEFAULT_NAMESPACE else one


def _staged(
    scope: Scope, detection: Detection, origin: Origin, item: Item, terms: Terms, tally: Tally, holders: Spool[Holder]
) -> Staged | None:
    if item.damage:
        raise InputError(item.damage)
    namespace = scope.namespace if terms.ignore_owners else _namespace(scope.namespace, item)
    if item.exported:
        archived = archives.read(item.exported, terms)
        for version in archived.versions if isinstance(archived, ArchivedNote) else ():
            refuse_secret_names(detection, version.draft)
        return Staged(namespace, archived)

    draft = check_draft(item.fields | {"text": item.text})
    refuse_secret_names(detection, draft)
    said = [draft.text, draft.at, draft.valid_until, draft.thread, draft.project, draft.supersedes, draft.contradicts]
    form = scope.parts.digest(json.dumps(plain([*said, draft.labels, draft.metadata]), sort_keys=True))
    source = terms.source_of(draft.source if item.fields.get("source") else None)
    row = Row(origin, replace(draft, source=source), scope.parts.digest(draft.text), form, item.place.line)

    before = holders.get(key_of(namespace, row))
    if before and draft.id and before.digest != row.digest:
        if before.owner != item.owner:
            row = qualified(row, "/".join(item.owner))
        elif before.path != origin.path and not origin.ids_are_global:
            row = qualified(row)
        before = holders.get(key_of(namespace, row))
    if before and before.path == origin.path and (before.form == form or draft.id is None):
        return None
    if before and draft.id and before.form != form:
        tally.notice(f"{item.place}: An earlier record has the same id. This one replaces it.")
    holders.put(key_of(namespace, row), Holder(origin.path, item.owner, row.digest, form))
    return Staged(namespace, row)


def _namespace(target: Namespace, item: Item) -> Namespace:
    """An owner's notes go to a namespace of their own: inside the target, unless that is the default one."""
    owner = item.owner
    if owner and target == DEFAULT_NAMESPACE:
        return check_namespace(owner)
    if item.exported and isinstance(root := item.exported.get("root"), int) and root > 0:
        return check_namespace((*target, *owner[root:]))
    is_target = owner in ((), DEFAULT_NAMESPACE) or target[-len(owner) :] == owner
    return target if is_target else check_namespace((*target, *owner))
