"""A LangGraph `BaseStore`, in which each item is a note."""

import operator
from asyncio import to_thread
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from itertools import chain, islice
from typing import Any

from heedful.core.checks import MAX_K, check_choice, check_count, to_utc
from heedful.core.drafts import check_draft
from heedful.core.errors import InputError, MissingExtraError
from heedful.core.namespaces import DEFAULT_NAMESPACE, Namespace, check_namespace
from heedful.core.notes import Note, Source
from heedful.integrations.adapting import as_store
from heedful.integrations.asynchronous import AsyncStore
from heedful.integrations.item_values import from_note, to_note
from heedful.integrations.prompts import as_query
from heedful.store import Store

try:
    from langgraph.store.base import (
        BaseStore,
        GetOp,
        Item,
        ListNamespacesOp,
        MatchCondition,
        Op,
        PutOp,
        Result,
        SearchItem,
        SearchOp,
    )
except ImportError:
    raise MissingExtraError("The LangGraph store", "langchain") from None

__all__ = ["HeedfulStore"]

_LAYOUT = "langgraph"
# Pages of one search are cut from the same ranking, up to this many results.
_RANKED = 50
_ORDERINGS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}


class HeedfulStore(BaseStore):
    """Items go through the write gate, and come back masked. `source` is who writes them; by default, a model.

    An item's namespace is nested in the store's own, unless that is the default one.
    """

    def __init__(self, store: Store | AsyncStore, *, source: str = "agent") -> None:
        self._store = as_store(store)
        self._source = check_choice(source, Source, "source")
        own = self._store.place().namespace
        self._root: Namespace = () if own == DEFAULT_NAMESPACE else own

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        """As in LangGraph's own stores, reads see the state before the batch, and the last write of a key counts."""
        results: list[Result] = []
        puts: dict[Namespace, dict[str, dict[str, Any] | None]] = {}
        for op in ops:
            if isinstance(op, PutOp):
                puts.setdefault(check_namespace(self._full(op.namespace)), {})[op.key] = self._record(op)
            results.append(self._read(op))
        for namespace, records in puts.items():
            store = self._store.namespace(namespace)
            store.remember_many([record for record in records.values() if record])
            deleted = [key for key, record in records.items() if not record and self._own(namespace, key)]
            if deleted:
                store.forget(deleted, source=self._source)
        return results

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await to_thread(self.batch, list(ops))

    def _read(self, op: Op) -> Result:
        match op:
            case GetOp():
                note = self._own(self._full(op.namespace), op.key) if op.namespace else None
                return Item(**self._fields(note)) if note and note.status.is_live else None
            case SearchOp():
                return self._search(op)
            case ListNamespacesOp():
                return self._list_namespaces(op)
            case PutOp():
                return None
        raise InputError(f"{type(op).__name__} is no operation of a LangGraph store.")

    def _record(self, op: PutOp) -> dict[str, Any] | None:
        if not op.namespace or op.ttl is not None:
            raise InputError("An item needs a namespace, and can have no ttl. Nothing was written.")
        if op.value is None:
            return None
        text, layout = to_note(op.value)
        metadata = {_LAYOUT: layout | {"ranked": op.index is not False}}
        record = {"id": op.key, "text": text, "source": self._source, "metadata": metadata}
        check_draft(record)
        return record

    def _search(self, op: SearchOp) -> list[SearchItem]:
        start, stop = _page(op)
        wanted, namespaces = op.filter or {}, self._namespaces(op.namespace_prefix)
        ranked = self._ranked(namespaces, op.query, MAX_K if wanted else stop) if op.query else []
        seen = {(note.namespace, note.id) for note in ranked}
        rest = (note for one in namespaces for note in self._notes(one) if (note.namespace, note.id) not in seen)
        scored = chain(
            ((note, 1 / place) for place, note in enumerate(ranked, 1)),
            ((note, 0.0 if op.query and _is_ranked(note) else None) for note in rest),
        )
        items = (SearchItem(**self._fields(note), score=score) for note, score in scored)
        return list(islice((item for item in items if _has(item.value, wanted)), start, stop))

    def _ranked(self, namespaces: Sequence[Namespace], text: str, depth: int) -> list[Note]:
        query, k = as_query(text), min(max(depth, _RANKED), MAX_K)
        found = [
            note
            for namespace in namespaces
            for note in self._store.namespace(namespace).recall(query, k=k).evidence
            if note.namespace == namespace and _is_ranked(note)
        ]
        return found if len({note.namespace for note in found}) < 2 else self._store.rank(query, found)

    def _list_namespaces(self, op: ListNamespacesOp) -> list[tuple[str, ...]]:
        fitting = {
            namespace[len(self._root) :][: op.max_depth]
            for namespace in self._namespaces(())
            if all(_meets(namespace[len(self._root) :], one) for one in op.match_conditions or ())
            and next(self._notes(namespace), None)
        }
        return sorted(fitting)[slice(*_page(op))]

    def _full(self, namespace: Sequence[str]) -> Namespace:
        if isinstance(namespace, str):
            raise InputError('A namespace is a tuple of labels, such as ("memories", "ana").')
        return (*self._root, *namespace)

    def _namespaces(self, prefix: Sequence[str]) -> list[Namespace]:
        return [namespace for namespace in self._store.namespaces(self._full(prefix)) if namespace != self._root]

    def _notes(self, namespace: Namespace) -> Iterator[Note]:
        return self._store.namespace(namespace).list(inherited=False)

    def _own(self, namespace: Namespace, key: str) -> Note | None:
        note = self._store.namespace(namespace).get(key)
        return note if note and note.namespace == namespace else None

    def _fields(self, note: Note) -> dict[str, Any]:
        match note.metadata.get(_LAYOUT):
            case {"shape": dict(), "dashes": int()}:
                value = from_note(note.text, note.metadata[_LAYOUT])
            case _:
                value = note.metadata | {"content": note.text}
        namespace = note.namespace[len(self._root) :]
        return {"namespace": namespace, "key": note.id, "value": value, "created_at": note.at, "updated_at": note.at}


def _page(op: SearchOp | ListNamespacesOp) -> tuple[int, int]:
    start = check_count(op.offset, "offset", least=0, most=2**31)
    return start, start + check_count(op.limit, "limit", least=0)


def _is_ranked(note: Note) -> bool:
    layout = note.metadata.get(_LAYOUT)
    return not isinstance(layout, dict) or layout.get("ranked") is not False


def _meets(namespace: Namespace, condition: MatchCondition) -> bool:
    size = len(condition.path)
    part = namespace[:size] if condition.match_type == "prefix" else namespace[max(len(namespace) - size, 0) :]
    return len(part) == size and all(wanted in ("*", name) for name, wanted in zip(part, condition.path, strict=True))


def _has(value: Mapping[str, Any], wanted: Mapping[str, Any]) -> bool:
    return all(_fits(value.get(key), one) for key, one in wanted.items())


def _fits(value: Any, wanted: Any) -> bool:
    if isinstance(wanted, dict):
        if any(key.startswith("$") for key in wanted):
            return all(_compares(value, name, operand) for name, operand in wanted.items())
        return isinstance(value, dict) and _has(value, wanted)
    if isinstance(wanted, list | tuple):
        return isinstance(value, list) and len(value) == len(wanted) and all(map(_fits, value, wanted))
    return _compares(value, "$eq", wanted)


def _compares(value: Any, name: str, operand: Any) -> bool:
    if isinstance(value, date) and isinstance(operand, date):
        value, operand = (to_utc(one, "A filter's time").timestamp() for one in (value, operand))
    else:
        # Against a string, a time is its ISO form.
        value, operand = (one.isoformat() if isinstance(one, date) else one for one in (value, operand))
    if name in ("$eq", "$ne"):
        return bool(value == operand) is (name == "$eq")
    if name not in _ORDERINGS:
        raise InputError(f"A filter cannot use {name[:20]!r}. Use: $eq, $ne, {', '.join(_ORDERINGS)}.")
    try:
        return bool(_ORDERINGS[name](float(value), float(operand)))
    except (TypeError, ValueError):
        return isinstance(value, str) and isinstance(operand, str) and bool(_ORDERINGS[name](value, operand))
