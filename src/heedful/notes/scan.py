"""Running the detectors over drafts. This is the slow half of a write, and needs no transaction."""

from collections.abc import Sequence

from heedful.core.drafts import Draft
from heedful.core.errors import InputError
from heedful.detectors.detection import Detection
from heedful.detectors.fields import scan_fields
from heedful.notes.admit import Scan
from heedful.secrets.mask import fields_in


def scan_drafts(
    detection: Detection, drafts: Sequence[Draft], turns_before: Sequence[str] = (), *, check_names: bool = True
) -> list[Scan]:
    for draft in drafts if check_names else ():
        refuse_secret_names(detection, draft)
    fields = [list(fields_in([draft.labels, draft.metadata])) for draft in drafts]
    in_fields = scan_fields(detection, [one for some in fields for one in some])
    detected = detection.find([draft.text for draft in drafts], turns_before)
    return [
        Scan(draft, found, {one: in_fields[one] for one in own})
        for draft, found, own in zip(drafts, detected, fields, strict=True)
    ]


def refuse_secret_names(detection: Detection, draft: Draft) -> None:
    for name in filter(None, (draft.id, draft.thread, draft.project, *draft.supersedes, *draft.contradicts)):
        # Long numeric ids pass a card's checksum one time in ten, so only credentials are refused.
        if len(name) > 15 and any(finding.kind == "credential" for finding in detection.find_shapes(name)):
            raise InputError("An id, thread or project holds a credential, and names are never masked. Use another.")
