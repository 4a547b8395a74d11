"""Running an allowed call, and masking what it returns, yields or raises."""

import functools
import inspect
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from heedful.calls.gate import Passage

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
    while True:
        try:
            yield masked(passage, functools.partial(next, items))
        except StopIteration:
            return


async def _masked_stream(passage: Passage, items: AsyncIterator[Any]) -> AsyncIterator[Any]:
    while True:
        try:
            yield await masked_async(passage, functools.partial(anext, items))
        except StopAsyncIteration:
            return
