"""The store for asyncio. Each call is the store's own, run on a worker thread."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine, Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial, wraps
from itertools import islice
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from heedful.calls import approvals
from heedful.core.calls import Answer
from heedful.core.errors import InputError
from heedful.store import Store, open

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")

_PAGE = 200


def _awaitable(
    method: Callable[Concatenate[Store, _Parameters], _Result],
) -> Callable[Concatenate[AsyncStore, _Parameters], Coroutine[Any, Any, _Result]]:
    @wraps(method)
    async def call(self: AsyncStore, /, *args: _Parameters.args, **kwargs: _Parameters.kwargs) -> _Result:
        return await asyncio.to_thread(method, self.sync, *args, **kwargs)

    return call


def _iterable(
    method: Callable[Concatenate[Store, _Parameters], Iterator[_Result]],
) -> Callable[Concatenate[AsyncStore, _Parameters], AsyncIterator[_Result]]:
    @wraps(method)
    async def iterate(
        self: AsyncStore, /, *args: _Parameters.args, **kwargs: _Parameters.kwargs
    ) -> AsyncIterator[_Result]:
        def every() -> Generator[_Result, None, None]:
            yield from method(self.sync, *args, **kwargs)

        # An export keeps a transaction open between pages, which only the thread that began it can end.
        loop, items, worker = asyncio.get_running_loop(), every(), ThreadPoolExecutor(1)
        # A store in memory has one connection, for which a call between pages would wait for ever.
        size = None if self.sync.place().in_memory else _PAGE
        try:
            while page := await loop.run_in_executor(worker, lambda: list(islice(items, size))):
                for item in page:
                    yield item
        finally:
            worker.submit(items.close)
            worker.shutdown(wait=False)

    return iterate


class AsyncStore:
    """A `Store` whose calls are awaited. Get one from `heedful.open_async`, or wrap a store that is open."""

    def __init__(self, store: Store) -> None:
        if not isinstance(store, Store):
            raise InputError("AsyncStore wraps an open store. To open one by its path, use heedful.open_async.")
        self.sync = store
        # These only build a wrapper, and a guarded async tool already waits on a worker thread.
        self.guard = store.guard
        self.gate, self.bookmark = store.gate, store.bookmark

    def __repr__(self) -> str:
        return f"<heedful.AsyncStore of {self.sync!r}>"

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    def namespace(self, name: str | Sequence[str], *, clearance: Iterable[str] | None = None) -> AsyncStore:
        """The same store in another namespace, named in full. It is not awaited."""
        return AsyncStore(self.sync.namespace(name, clearance=clearance))

    async def wait(self, request_id: str, *, timeout: float = 60, agent: str | None = None) -> Answer:
        """As `Store.wait`. It holds no thread while it waits, and can be cancelled."""
        for pause in approvals.pauses(timeout):
            await asyncio.sleep(pause)
            answer = await asyncio.to_thread(self.sync.wait, request_id, timeout=0, agent=agent)
            if answer.status != "pending":
                break
        return answer

    close = _awaitable(Store.close)
    place = _awaitable(Store.place)
    namespaces = _awaitable(Store.namespaces)
    rank = _awaitable(Store.rank)
    remember = _awaitable(Store.remember)
    remember_many = _awaitable(Store.remember_many)
    remember_messages = _awaitable(Store.remember_messages)
    recall = _awaitable(Store.recall)
    get = _awaitable(Store.get)
    list = _iterable(Store.list)
    history = _awaitable(Store.history)
    retract = _awaitable(Store.retract)
    forget = _awaitable(Store.forget)
    reconcile = _awaitable(Store.reconcile)
    reconciliations = _awaitable(Store.reconciliations)
    frame = _awaitable(Store.frame)
    reveal = _awaitable(Store.reveal)
    relabel = _awaitable(Store.relabel)
    authorize = _awaitable(Store.authorize)
    grant = _awaitable(Store.grant)
    revoke = _awaitable(Store.revoke)
    grants = _awaitable(Store.grants)
    pending = _awaitable(Store.pending)
    count_pending = _awaitable(Store.count_pending)
    stopped = _awaitable(Store.stopped)
    approve = _awaitable(Store.approve)
    deny = _awaitable(Store.deny)
    log = _awaitable(Store.log)
    rules = _awaitable(Store.rules)
    add_trigger = _awaitable(Store.add_trigger)
    exempt = _awaitable(Store.exempt)
    triggers = _awaitable(Store.triggers)
    remove_trigger = _awaitable(Store.remove_trigger)
    change_rule = _awaitable(Store.change_rule)
    conditions_for = _awaitable(Store.conditions_for)
    accept = _awaitable(Store.accept)
    accept_rules_file = _awaitable(Store.accept_rules_file)
    test_rules = _awaitable(Store.test_rules)
    replay = _awaitable(Store.replay)
    draft_triggers = _awaitable(Store.draft_triggers)
    kinds = _awaitable(Store.kinds)
    add_kind = _awaitable(Store.add_kind)
    remove_kind = _awaitable(Store.remove_kind)
    patterns = _awaitable(Store.patterns)
    add_pattern = _awaitable(Store.add_pattern)
    remove_pattern = _awaitable(Store.remove_pattern)
    scan = _awaitable(Store.scan)
    rescan = _awaitable(Store.rescan)
    import_records = _awaitable(Store.import_records)
    export = _iterable(Store.export)
    reindex = _awaitable(Store.reindex)
    copy = _awaitable(Store.copy)
    backup = _awaitable(Store.backup)
    check = _awaitable(Store.check)
    add_token = _awaitable(Store.add_token)
    tokens = _awaitable(Store.tokens)
    find_token = _awaitable(Store.find_token)
    revoke_token = _awaitable(Store.revoke_token)


class Opening:
    """A store that is about to be opened: await it, or use it in `async with`."""

    def __init__(self, open_store: Callable[[], Store]) -> None:
        self._open_store = open_store

    def __await__(self) -> Generator[Any, None, AsyncStore]:
        return self.__aenter__().__await__()

    async def __aenter__(self) -> AsyncStore:
        self._store = AsyncStore(await asyncio.to_thread(self._open_store))
        return self._store

    async def __aexit__(self, *exception: object) -> None:
        await self._store.close()


def _deferred(open_store: Callable[_Parameters, Store]) -> Callable[_Parameters, Opening]:
    @wraps(open_store, assigned=())
    def open_async(*args: _Parameters.args, **kwargs: _Parameters.kwargs) -> Opening:
        """`heedful.open` for asyncio, with the same arguments: `async with heedful.open_async(...) as store`."""
        return Opening(partial(open_store, *args, **kwargs))

    return open_async


open_async = _deferred(open)
