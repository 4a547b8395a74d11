"""Running an allowed call, and masking what it returns, yields or raises."""

import inspect
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from heedful.calls.gate import Passage
from heedful.secrets.streams import StreamMask

_END = object()
_IN_A_TOOL = ContextVar("heedful_in_a_tool", default=False)


def is_in_a_tool() -> bool:
    """Whether a guarded tool is running. An agent that it starts was prompted by a model, and by no user."""
    return _IN_A_TOOL.get()


@contextmanager
def _in_a_tool() -> Iterator[None]:
    token = _IN_A_TOOL.set(True)
    try:
        yield
    finally:
        _IN_A_TOOL.reset(token)


def masked(passage: Passage, run: Callable[[], Any]) -> Any:
    try:
        with _in_a_tool():
            result = run()
    except (Exception, SystemExit) as error:
        failure = passage.mask_error(error)
    else:
        return _masked_result(passage, result)
    raise failure


async def masked_async(passage: Passage, run: Callable[[], Awaitable[Any]]) -> Any:
    from asyncio import to_thread

    try:
        with _in_a_tool():
            result = await run()
    except (Exception, SystemExit) as error:
        failure = await to_thread(passage.mask_error, error)
    else:
        return await to_thread(_masked_result, passage, result)
    raise failure


def _masked_result(passage: Passage, result: Any) -> Any:
    """What comes later, from a coroutine or a generator, is masked as it comes."""
    if inspect.iscoroutine(result):
        return masked_async(passage, lambda: result)
    if inspect.isasyncgen(result):
        return _masked_stream(passage, result)
    if isinstance(result, Iterator):
        return _masked_items(passage, result)
    return passage.mask(result)


def _masked_items(passage: Passage, items: Iterator[Any]) -> Iterator[Any]:
    mask, failure = passage.stream_mask(), None
    while True:
        try:
            with _in_a_tool():
                item = next(items, _END)
        except (Exception, SystemExit) as error:
            item, failure = _END, passage.mask_error(error)
        if item is _END:
            break
        yield from _feed(passage, mask, item)
    yield from mask.end()
    if failure:
        raise failure


async def _masked_stream(passage: Passage, items: AsyncIterator[Any]) -> AsyncIterator[Any]:
    from asyncio import to_thread

    mask, failure = passage.stream_mask(), None
    while True:
        try:
            with _in_a_tool():
                item = await anext(items, _END)
        except (Exception, SystemExit) as error:
            item, failure = _END, await to_thread(passage.mask_error, error)
        if item is _END:
            break
        for ready in await to_thread(_feed, passage, mask, item):
            yield ready
    for ready in await to_thread(mask.end):
        yield ready
    if failure:
        raise failure


def _feed(passage: Passage, mask: StreamMask, item: Any) -> list[Any]:
    if inspect.iscoroutine(item) or inspect.isasyncgen(item) or isinstance(item, Iterator):
        return [*mask.end(), _masked_result(passage, item)]
    return mask.feed(item)
