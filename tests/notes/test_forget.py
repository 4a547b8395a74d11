import multiprocessing

import pytest

import heedful
from heedful import NotFoundError


def files_holding(folder, word):
    return [file.name for file in folder.iterdir() if word.lower().encode() in file.read_bytes().lower()]


@pytest.mark.parametrize("whole_namespace", [False, True])
def test_the_words_are_in_no_file(path, token, whole_namespace):
    with heedful.open(path) as store, heedful.open(path) as other:
        store.remember("The boat is called Quillwort", id="boat", metadata={"berth": "Marshmallow"})
        store.namespace("neighbour").remember_many({"text": f"Shelf {number}"} for number in range(60))
        store.remember(f"The boat Quillwort has the token {token}", id="boat")
        assert other.recall("Quillwort").evidence
        assert files_holding(path.parent, "Quillwort")
        assert (store.forget(everything=True) if whole_namespace else store.forget("boat")) == 1
        for word in ("Quillwort", "Marshmallow", token):
            assert files_holding(path.parent, word) == []


def test_a_forgotten_note_is_in_no_view(store, token):
    note = store.remember(f"The boat Quillwort has the token {token}")
    kept = store.remember("The dinghy is blue")
    assert store.recall("Quillwort").evidence[0].id == note.id
    store.forget(note.id)
    assert note.id not in [one.id for query in ("Quillwort", "the boat") for one in store.recall(query).evidence]
    assert (store.get(note.id), store.history(note.id), list(store.list(status="all"))) == (None, [], [kept])
    with pytest.raises(NotFoundError):
        store.reveal(note.handles[0])


def test_forgetting_several_is_all_or_nothing(store):
    note = store.remember("The dinghy is blue")
    with pytest.raises(NotFoundError):
        store.forget([note.id, "missing"])
    assert store.get(note.id) == note


def _answer(url, pipe):
    with heedful.open(url) as store:
        while query := pipe.recv():
            pipe.send([note.id for note in store.recall(query).evidence])


def test_a_process_that_was_already_open_follows_writes_and_forgets(store, url):
    ours, theirs = multiprocessing.Pipe()
    other = multiprocessing.get_context("fork").Process(target=_answer, args=(url, theirs), daemon=True)
    other.start()

    def ask():
        ours.send("Quillwort")
        assert ours.poll(60)
        return ours.recv()

    assert ask() == []
    store.remember("The boat is called Quillwort", id="boat")
    assert ask() == ["boat"]
    store.forget("boat")
    assert ask() == []
    ours.send(None)
    other.join()


def _forget_with_little_room(path, pipe):
    import resource
    import signal

    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    pipe.recv()
    with heedful.open(path) as store:
        # Room for the deletion in the log, and none for rebuilding the file.
        resource.setrlimit(resource.RLIMIT_FSIZE, (path.stat().st_size // 2, resource.RLIM_INFINITY))
        try:
            pipe.send(store.forget("boat"))
        except heedful.StoreError as error:
            pipe.send(str(error))


def test_an_erasure_that_a_full_disk_cut_short_is_finished_by_asking_again(path, token):
    pytest.importorskip("resource", reason="needs a limit on the size of files")
    with heedful.open(path) as store:
        store.remember("Shelves", metadata={"rows": "x" * 150_000})
        store.remember("Racks", metadata={"rows": "y" * 150_000})
        store.remember(f"The boat Quillwort has the token {token}", id="boat")
    ours, theirs = multiprocessing.Pipe()
    other = multiprocessing.get_context("fork").Process(target=_forget_with_little_room, args=(path, theirs))
    with heedful.open(path) as store:
        other.start()
        # A fork lets go of the file, and the last process to close it would empty the log.
        ours.send(store.get("boat").id)
        assert ours.poll(60)
        message = ours.recv()
        other.join()
        assert "may still be in" in message and "forget the same again" in message and "Nothing was" not in message
        assert files_holding(path.parent, token)
        assert store.get("boat") is None
        assert store.forget("boat") == 1
        assert files_holding(path.parent, token) == files_holding(path.parent, "Quillwort") == []
        with pytest.raises(NotFoundError):
            store.forget("boat")
