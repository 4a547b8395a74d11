import asyncio
import inspect
import threading

import pytest

import heedful


def test_every_call_of_the_store_has_its_twin():
    with heedful.open(":memory:") as store:
        twin = heedful.AsyncStore(store)
        names = [name for name in dir(store) if not name.startswith("_")]
        assert [name for name in names if not hasattr(twin, name)] == [], "add a line to integrations/asynchronous.py"
        for name in set(names) - {"namespace", "guard", "gate", "bookmark", "list", "export"}:
            assert inspect.iscoroutinefunction(getattr(twin, name)), name
            assert inspect.signature(getattr(twin, name)) == inspect.signature(getattr(store, name))


def test_a_round_trip(url, token):
    async def use():
        async with heedful.open_async(url, namespace="ana") as store:
            note = await store.remember(f"The CI token is {token}")
            recall = await store.recall("What is the CI token?")
            assert [one.id for one in recall.evidence] == [note.id]
            assert token not in recall.context
            assert await store.reveal(note.handles[0]) == token
            assert await store.namespace("bo").get(note.id) is None
            with pytest.raises(heedful.InputError, match="empty"):
                await store.remember(" ")
        with pytest.raises(heedful.StoreError):
            await store.get(note.id)

    asyncio.run(use())


def test_parallel_writes_all_land_and_list_goes_past_a_page(url, monkeypatch):
    monkeypatch.setattr("heedful.integrations.asynchronous._PAGE", 5)

    async def use():
        async with await heedful.open_async(url) as store:
            notes = await asyncio.gather(*(store.remember(f"Shelf {n} holds maps") for n in range(12)))
            assert sorted([note.id async for note in store.list()]) == sorted(note.id for note in notes)
            assert len([note async for note in store.list(limit=7)]) == 7
            assert len([line async for line in store.export() if line["type"] == "note"]) == 12

    asyncio.run(use())


@pytest.mark.parametrize("in_memory", [False, True])
def test_an_export_can_be_written_beside_and_left_early(path, monkeypatch, in_memory):
    monkeypatch.setattr("heedful.integrations.asynchronous._PAGE", 2)

    async def use():
        async with heedful.open_async(":memory:" if in_memory else path) as store:
            await store.remember_many({"text": f"Shelf {n} holds maps"} for n in range(6))
            async for _ in store.export():
                await store.remember("The kettle is descaled")
                break
            return len([note async for note in store.list()])

    assert asyncio.run(use()) == 7


def test_the_loop_runs_while_a_call_works():
    entered, released = threading.Event(), threading.Event()

    def embed(texts):
        entered.set()
        assert released.wait(30), "only the loop can release this"
        return [[1.0, len(text)] for text in texts]

    async def use():
        async with heedful.open_async(":memory:", embedder=embed) as store:
            writing = asyncio.create_task(store.remember("The kettle is descaled"))
            await asyncio.to_thread(entered.wait, 30)
            assert not writing.done()
            released.set()
            assert (await writing).text == "The kettle is descaled"

    asyncio.run(use())


@pytest.mark.parametrize("fails", [False, True])
def test_a_guarded_tool_never_reads_the_store_on_the_loop(store, monkeypatch, fails):
    backend, threads = store._scope.parts.backend, set()
    read = backend.read
    monkeypatch.setattr(backend, "read", lambda: threads.add(threading.get_ident()) or read())

    @heedful.AsyncStore(store).guard(action_type="read")
    async def look_up(city: str):
        if fails:
            raise KeyError(city)
        return city

    async def use():
        return (await asyncio.gather(look_up("Oslo"), return_exceptions=True))[0]

    assert "Oslo" in str(asyncio.run(use()))
    assert threads and threading.get_ident() not in threads


def test_a_path_is_not_a_store():
    with pytest.raises(heedful.InputError, match="open_async"):
        heedful.AsyncStore("agent.db")
