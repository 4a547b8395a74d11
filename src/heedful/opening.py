"""The two ways in: `open` for a store, and `scan` for a text alone."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from heedful import backends, reading
from heedful.admission.detection import Detection
from heedful.admission.detectors import DetectorChoice, choose_detectors
from heedful.admission.judge import choose_judge
from heedful.admission.taught import TaughtDetection
from heedful.backends import meta
from heedful.configuration import Config, acting_settings
from heedful.locations import default_store
from heedful.model.checks import MAX_NOTE, check_choice, check_text
from heedful.model.findings import Finding
from heedful.model.frames import check_frame_settings
from heedful.model.namespaces import DEFAULT_NAMESPACE, check_namespace
from heedful.model.settings import OnUnlabelled, Settings
from heedful.retrieval.embedders import Embedder, EmbedFunction, choose_embedding
from heedful.services import teaching
from heedful.services.scope import Parts, Scope
from heedful.store import Store


def open(
    url: str | os.PathLike[str] | None = None,
    *,
    namespace: str | Sequence[str] | None = None,
    clearance: Iterable[str] | None = None,
    on_unlabelled: str = "repair",
    embedder: str | Embedder | EmbedFunction | None = None,
    model_dir: str | os.PathLike[str] | None = None,
    detectors: DetectorChoice | Iterable[DetectorChoice] | None = None,
    judge: str | None = None,
    judge_sees_withheld: bool | None = None,
    config: Config | None = None,
    unmatched: str | None = None,
    reads_need_grants: bool | None = None,
    observe: bool | None = None,
    trail_days: int | None = None,
    frame_policy: str = "gate",
    corroborating_authorities: Iterable[str] | None = None,
    cross_project_authorities: Iterable[str] | None = None,
    create: bool = True,
    clock: Callable[[], datetime] | None = None,
) -> Store:
    """Open a store: a path, ":memory:" or a postgresql:// URL. By default, HEEDFUL_STORE or the user's data folder.

    `clearance` names the sensitive kinds that this reader is shown. `on_unlabelled` is repair, quarantine or reject.
    `model_dir` is a folder to read the local model from, instead of downloading it.
    `detectors` and the `judge`, such as "openai:MODEL@URL", add to the built-in ones (docs/teaching.md).
    `frame_policy` is gate or always_soft; the two lists of authorities say whose reconciliations are trusted.
    `config` is a heedful.toml, with tools' declarations and defaults for the four settings after it (docs/acting.md).
    """
    acting = acting_settings(
        config, unmatched=unmatched, reads_need_grants=reads_need_grants, observe=observe, trail_days=trail_days
    )
    settings = Settings(
        acting=acting,
        on_unlabelled=check_choice(on_unlabelled, OnUnlabelled, "on_unlabelled"),
        frames=check_frame_settings(frame_policy, corroborating_authorities, cross_project_authorities),
    )
    names = DEFAULT_NAMESPACE if namespace is None else check_namespace(namespace)
    own_detectors, own_judge = choose_detectors(detectors), choose_judge(judge, judge_sees_withheld)
    reader = reading.load(None if model_dir is None else Path(model_dir))
    embedding = choose_embedding(embedder, reader)

    backend = backends.connect(default_store() if url is None else url, create=create)
    with ExitStack() as on_failure:
        on_failure.callback(backend.close)
        with backend.read() as transaction:
            salt = str(meta.get(transaction, "salt")).encode()
        settings = replace(settings, own_kinds=lambda: [kind.name for kind in teaching.load(backend).kinds])
        cleared = settings.check_clearance(clearance)
        on_failure.pop_all()
    detection = TaughtDetection(reader, own_detectors, partial(teaching.load, backend))
    clock = clock or (lambda: datetime.now(UTC))
    parts = Parts(backend, settings, reader, detection, embedding, clock, salt, judge=own_judge)
    return Store(Scope(parts, names, cleared), owns_backend=True)


def scan(text: str) -> tuple[Finding, ...]:
    """What the detectors find in a text. Nothing is stored."""
    check_text(text, "The text", MAX_NOTE, allow_empty=True)
    return Detection(reading.load()).find([text])[0] if text.strip() else ()
