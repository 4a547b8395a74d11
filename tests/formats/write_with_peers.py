"""Has the real mem0 and LangGraph write their files into a folder: `python write_with_peers.py FOLDER TOKEN`."""

import json
import os
import sys
from pathlib import Path

folder, token = Path(sys.argv[1]), sys.argv[2]
os.environ |= {"MEM0_TELEMETRY": "False", "MEM0_DIR": str(folder / "mem0-home"), "LANGSMITH_TRACING": "false"}
# mem0 would download a spaCy model, if spaCy happened to be installed.
sys.modules["spacy"] = None


def refuse_network(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        raise RuntimeError("These libraries are to stay off the network.")


sys.addaudithook(refuse_network)


def write_mem0():
    from mem0 import Memory
    from mem0.embeddings.mock import MockEmbeddings

    unused = {"provider": "openai", "config": {"api_key": "unused"}}
    vectors = {"provider": "qdrant", "config": {"path": str(folder / "qdrant"), "embedding_model_dims": 10}}
    memory = Memory.from_config(
        {"llm": unused, "embedder": unused, "vector_store": vectors, "history_db_path": str(folder / "history.db")}
    )
    memory.embedding_model = MockEmbeddings()

    def add(text, user, **more):
        return memory.add(text, user_id=user, infer=False, **more)["results"][0]["id"]

    add("Takes oat milk", "ana", metadata={"topic": "food", "weight": 2})
    add("Parks on level three", "ana", expiration_date="2020-01-31")
    memory.update(add("Lives in Porto", "ana"), "Lives in Malmö")
    memory.delete(add(f"CI uses {token}", "ana"))
    for number in range(25):
        add(f"Shelf {number} holds jars", "bo")
    everything = memory.get_all(filters={"user_id": "ana"}, top_k=1000, show_expired=True)
    (folder / "mem0-ana.json").write_text(json.dumps(everything, indent=2))
    (folder / "mem0-printed.txt").write_text(str(everything), encoding="utf-8")
    (folder / "mem0-bo.json").write_text(json.dumps(memory.get_all(filters={"user_id": "bo"})))


def write_langgraph():
    from langgraph.store.sqlite import SqliteStore

    with SqliteStore.from_conn_string(str(folder / "langgraph.db")) as store:
        store.setup()
        store.put(("memories", "ana"), "k1", {"content": "Takes oat milk", "topic": "food"})
        store.put(("memories", "bo"), "k1", {"kind": "Memory", "content": {"content": "Cycles to work"}})
        store.put(("memories", "bo"), "k2", {"name": "Bo", "accounts": {"ci": [token]}})
        items = [item.dict() for item in store.search((), limit=100)]
    (folder / "langgraph.json").write_text(json.dumps(items, indent=2))


write_mem0()
write_langgraph()
