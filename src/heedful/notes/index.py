"""Making index entries, and keeping a store to one embedder."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from heedful.backends.protocol import Transaction
from heedful.backends.tables import meta, notes, spans
from heedful.backends.tables.changes import replace_vectors
from heedful.core.findings import RULE
from heedful.core.handles import Span
from heedful.core.namespaces import encode_namespace
from heedful.core.notes import Revision
from heedful.core.scope import Parts
from heedful.core.search import Entry, StoredVectors
from heedful.notes import readings
from heedful.notes.admit import Admitted, extra_words, searchable
from heedful.recall.words import terms
from heedful.rules import index

_PAGE = 512


class Indexable(NamedTuple):
    """All that an entry is made from. It holds no handle, so it is the same before and after handles are given out."""

    readable: str
    embedded: str
    extra_words: str
    is_rule: bool


def indexable(
    parts: Parts, masked: str, withheld: Sequence[Span], labels: dict[str, Any], *, is_rule: bool
) -> Indexable:
    readable = searchable(masked, withheld)
    return Indexable(readable, readable if parts.embedding.local else searchable(masked), extra_words(labels), is_rule)


def of_admitted(parts: Parts, admitted: Admitted, labels: dict[str, Any] | None = None) -> Indexable:
    """`labels` are the revision's, where an operator has added to the writer's."""
    is_rule = any(finding.kind == RULE for finding in admitted.findings)
    return indexable(parts, admitted.text, admitted.spans, labels or admitted.labels, is_rule=is_rule)


def entries(parts: Parts, sources: Sequence[Indexable]) -> list[Entry]:
    vectors = parts.embedding.embed_notes([source.embedded for source in sources])
    rules = [source.readable for source in sources if source.is_rule]
    cues = index.cues(parts.reader, rules)
    of_rules = zip(cues, readings.read(parts.reader, [(text, True) for text in rules]), strict=True)
    return [
        Entry(terms(f"{one.readable}\n{one.extra_words}"), passages, *(next(of_rules) if one.is_rule else (None, b"")))
        for one, passages in zip(sources, vectors, strict=True)
    ]


def check_embedder(parts: Parts, transaction: Transaction) -> None:
    parts.embedding.check_matches(meta.get(transaction, "embedder"))


def claim_embedder(parts: Parts, transaction: Transaction) -> None:
    """Before a write of vectors: the first one fixes the store's embedder."""
    if (recorded := meta.get(transaction, "embedder")) is None:
        recorded = meta.claim(transaction, "embedder", parts.embedding.signature())
    parts.embedding.check_matches(recorded)


def reindex(parts: Parts, progress: Callable[[int], None] | None) -> int:
    """Embed every revision of every namespace again, then switch all at once. Gives the number of notes."""
    done: dict[int, tuple[str, StoredVectors]] = {}

    def sweep() -> list[tuple[int, bool]]:
        seen: list[tuple[int, bool]] = []
        while True:
            with parts.backend.read() as transaction:
                page = notes.page_of_store(transaction, seen[-1][0] if seen else 0, _PAGE)
                stale = [one for one in page if one.key not in done or done[one.key][0] != one.text]
                texts = [_embedded(parts, transaction, revision) for revision in stale]
            if not page:
                return seen
            for revision, vectors in zip(stale, parts.embedding.embed_notes(texts), strict=True):
                done[revision.key] = revision.text, vectors
            seen += [(revision.key, revision.replaced_at is None) for revision in page]
            if progress and stale:
                progress(len(done))

    # The slow sweep holds no lock. The second, under the lock, embeds only what was written meanwhile.
    sweep()
    with parts.backend.write() as transaction:
        seen = sweep()
        replace_vectors(transaction, {key: done[key][1] for key, _ in seen})
        meta.put(transaction, "embedder", parts.embedding.signature())
    return sum(is_latest for _, is_latest in seen)


def _embedded(parts: Parts, transaction: Transaction, revision: Revision) -> str:
    handles = [span.handle for span in revision.withheld]
    withheld = spans.by_handles(transaction, [encode_namespace(revision.namespace)], handles)
    return indexable(parts, revision.text, list(withheld.values()), {}, is_rule=False).embedded
