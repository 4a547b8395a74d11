"""Stored revisions as the notes that a caller may see."""

from collections.abc import Collection, Sequence
from datetime import datetime
from functools import partial

from heedful.admission.standing import has_authority_labels
from heedful.backends.protocol import Transaction
from heedful.model.actions import Action
from heedful.model.handles import map_strings, unmask
from heedful.model.labels import is_archived
from heedful.model.notes import Note, Source
from heedful.model.revisions import Revision
from heedful.services import vault
from heedful.services.scope import Scope

_REPAIR = {"verification_required": True, "allowed_action_hint": Action.VERIFY_FIRST.value}


def cleared_values(
    scope: Scope, transaction: Transaction, revisions: Sequence[Revision], released: Collection[str] = ()
) -> dict[str, str]:
    """By handle, the spans of these notes that the scope's clearance covers, or that an approval has released."""
    spans = (span for revision in revisions for span in revision.withheld)
    handles = [span.handle for span in spans if span.cleared_by(scope.clearance) or span.handle in released]
    return {handle: span.value for handle, span in vault.resolve(scope, transaction, handles).items()}


def present_all(scope: Scope, transaction: Transaction, revisions: Sequence[Revision]) -> list[Note]:
    values, now = cleared_values(scope, transaction, revisions), scope.now()
    return [present(revision, now, values) for revision in revisions]


def present(revision: Revision, moment: datetime, values: dict[str, str]) -> Note:
    # Only its own: a note that quotes another's handle must not show that note's span.
    show = partial(unmask, values={s.handle: values[s.handle] for s in revision.withheld if s.handle in values})
    labels = revision.labels
    # Repair is derived and not stored, so the writer's labels stay as given, and a clearance can look past it.
    repaired = bool(revision.withheld) and not (revision.held or has_authority_labels(labels) or is_archived(labels))
    return Note(
        id=revision.id,
        text=show(revision.text),
        status=revision.status(moment),
        findings=revision.findings,
        handles=tuple(span.handle for span in revision.withheld if span.handle not in values),
        level=revision.level,
        confirmed=revision.level is None or revision.source is not Source.AGENT or revision.correction.confirmed,
        repaired=repaired,
        source=revision.source,
        at=revision.at,
        written_at=revision.written_at,
        valid_until=revision.valid_until,
        namespace=revision.namespace,
        thread=revision.thread,
        project=revision.project,
        supersedes=revision.supersedes,
        contradicts=revision.contradicts,
        labels=map_strings(labels | _REPAIR if repaired else labels, show),
        metadata=map_strings(revision.metadata, show),
    )
