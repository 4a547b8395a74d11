"""A revision as the JSON in `notes.body`. This is part of the store's format."""

import json
from datetime import datetime
from typing import Any

from heedful.backends.protocol import Row
from heedful.model.actions import Action
from heedful.model.findings import Finding
from heedful.model.handles import Withheld
from heedful.model.namespaces import decode_namespace
from heedful.model.notes import Source, Status
from heedful.model.revisions import Correction, Ending, Revision
from heedful.model.times import from_micros, optional_time, to_micros

COLUMNS = "notes.key, notes.ordinal, notes.namespace, notes.id, notes.digest, notes.replaced_at, notes.body"


def encode(revision: Revision) -> str:
    correction, ending = revision.correction, revision.ending
    always = {
        "text": revision.text,
        "source": revision.source,
        "times": [to_micros(moment) for moment in (revision.since, revision.at, revision.written_at)],
        "detector_version": revision.detector_version,
    }
    if_any = {
        "valid_until": revision.valid_until and revision.valid_until.isoformat(),
        "thread": revision.thread,
        "project": revision.project,
        "supersedes": revision.supersedes,
        "contradicts": revision.contradicts,
        "labels": revision.written_labels,
        "metadata": revision.metadata,
        "detected": _encode_findings(revision.detected),
        "findings": _encode_findings(revision.findings),
        "withheld": [[span.handle, span.kinds, span.is_value] for span in revision.withheld],
        "held": revision.held,
        "ending": ending and [ending.how, to_micros(ending.at), ending.source],
        "cleared": correction.cleared,
        "marked": _encode_findings(correction.marked),
        "corrected_level": correction.level,
        "corrected_labels": correction.labels,
        "confirmed": correction.confirmed,
    }
    body = always | {name: value for name, value in if_any.items() if value}
    return json.dumps(body, ensure_ascii=False, separators=(",", ":"))


def decode(row: Row) -> Revision:
    key, ordinal, namespace, note_id, digest, replaced_at, encoded = row[:7]
    body = json.loads(encoded)
    since, at, written_at = map(from_micros, body["times"])
    ending = body.get("ending")
    return Revision(
        key=key,
        ordinal=ordinal,
        namespace=decode_namespace(namespace),
        id=note_id,
        digest=digest,
        text=body["text"],
        source=Source(body["source"]),
        since=since,
        at=at,
        written_at=written_at,
        valid_until=datetime.fromisoformat(body["valid_until"]) if "valid_until" in body else None,
        thread=body.get("thread"),
        project=body.get("project"),
        supersedes=tuple(body.get("supersedes", ())),
        contradicts=tuple(body.get("contradicts", ())),
        written_labels=body.get("labels", {}),
        metadata=body.get("metadata", {}),
        detected=_decode_findings(body.get("detected", ())),
        detector_version=body["detector_version"],
        correction=Correction(
            cleared=tuple(body.get("cleared", ())),
            marked=_decode_findings(body.get("marked", ())),
            level=_optional_action(body.get("corrected_level")),
            labels=body.get("corrected_labels"),
            confirmed=body.get("confirmed", False),
        ),
        findings=_decode_findings(body.get("findings", ())),
        withheld=tuple(Withheld(handle, tuple(kinds), exact) for handle, kinds, exact in body.get("withheld", ())),
        held=body.get("held", False),
        ending=ending and Ending(Status(ending[0]), from_micros(ending[1]), Source(ending[2])),
        replaced_at=optional_time(replaced_at),
    )


def _encode_findings(findings: tuple[Finding, ...]) -> list[list[Any]]:
    return [[f.kind, f.start, f.end, f.detector, f.is_value, f.level, f.restricts_telling] for f in findings]


def _decode_findings(rows: list[list[Any]]) -> tuple[Finding, ...]:
    return tuple(
        Finding(kind, start, end, detector, is_value, _optional_action(level), restricts_telling)
        for kind, start, end, detector, is_value, level, restricts_telling in rows
    )


def _optional_action(name: str | None) -> Action | None:
    return Action(name) if name else None
