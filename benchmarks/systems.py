"""heedful and its peers behind one interface, all with the same embedder and no telemetry."""

import logging
import os
import sqlite3
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np

os.environ |= {"MEM0_TELEMETRY": "False", "ANONYMIZED_TELEMETRY": "False", "LANGSMITH_TRACING": "false"}

WIDTH = 384
_CHROMA_BATCH = 5000


class Embedder:
    """all-MiniLM-L6-v2 as heedful runs it. It counts its time, and can reuse vectors so that peers load sooner."""

    def __init__(self, known: dict[str, np.ndarray] | None = None) -> None:
        from heedful.models import minilm

        self.known = known or {}
        self.seconds = 0.0
        self._reader = minilm.load()
        self._embed = self._reader.embed

    def __call__(self, texts: list[str]) -> np.ndarray:
        start = time.perf_counter()
        new = [text for text in texts if text not in self.known]
        self.known.update(zip(new, self._embed(new), strict=True))
        vectors = np.array([self.known[text] for text in texts], np.float32).reshape(-1, WIDTH)
        self.seconds += time.perf_counter() - start
        return vectors

    def serve_heedful(self) -> None:
        """heedful calls its model itself, so the clock is put in between."""
        self._reader.embed = self


class Heedful:
    """A full governed recall, and writes through the gate."""

    def __init__(self, folder: Path, embed: Embedder, **options) -> None:
        import heedful

        embed.serve_heedful()
        self.store = heedful.open(folder / "store.db", **options)

    def add(self, records: list[dict]) -> None:
        self.store.remember_many(records)

    def search(self, query: str, k: int) -> list[str]:
        return [note.id for note in self.store.recall(query, k=k).evidence]

    def finish(self) -> None:
        self.store.close()


class Mem0:
    """The default local Qdrant store, with `infer=False`."""

    def __init__(self, folder: Path, embed: Embedder) -> None:
        os.environ["MEM0_DIR"] = str(folder / "home")
        from mem0 import Memory

        logging.getLogger("mem0").setLevel(logging.ERROR)
        # It builds clients for OpenAI even where nothing calls them.
        unused = {"provider": "openai", "config": {"api_key": "unused"}}
        vectors = {"path": str(folder / "qdrant"), "on_disk": True, "embedding_model_dims": WIDTH}
        self.memory = Memory.from_config(
            {
                "llm": unused,
                "embedder": unused,
                "vector_store": {"provider": "qdrant", "config": vectors},
                "history_db_path": str(folder / "history.db"),
            }
        )
        self.memory.embedding_model = SimpleNamespace(embed=lambda text, *_: embed([text])[0].tolist())

    def add(self, records: list[dict]) -> None:
        for record in records:
            self.memory.add(record["text"], user_id="u", metadata={"key": record["id"]}, infer=False)

    def search(self, query: str, k: int) -> list[str]:
        found = self.memory.search(query, top_k=k, filters={"user_id": "u"})
        return [result["metadata"]["key"] for result in found["results"]]

    def finish(self) -> None:
        self.memory.vector_store.client.close()


class LangGraph:
    """`SqliteStore`, which searches vectors exactly."""

    def __init__(self, folder: Path, embed: Embedder) -> None:
        from langgraph.store.sqlite import SqliteStore

        self.connection = sqlite3.connect(folder / "store.db", check_same_thread=False, isolation_level=None)
        # This store ignores the documented `fields`, and would embed each item's whole JSON.
        index = {"dims": WIDTH, "embed": lambda texts: embed(list(texts)).tolist(), "text_fields": ["text"]}
        self.store = SqliteStore(self.connection, index=index)
        self.store.setup()

    def add(self, records: list[dict]) -> None:
        from langgraph.store.base import PutOp

        for start in range(0, len(records), 1000):
            self.store.batch([PutOp(("u",), one["id"], {"text": one["text"]}) for one in records[start : start + 1000]])

    def search(self, query: str, k: int) -> list[str]:
        return [item.key for item in self.store.search(("u",), query=query, limit=k)]

    def finish(self) -> None:
        self.connection.close()


class Chroma:
    """Vectors only, and approximate."""

    def __init__(self, folder: Path, embed: Embedder) -> None:
        import chromadb

        self.embed = embed
        self.client = chromadb.PersistentClient(folder, chromadb.Settings(anonymized_telemetry=False))
        self.notes = self.client.get_or_create_collection(
            "notes", embedding_function=None, metadata={"hnsw:space": "cosine"}
        )

    def add(self, records: list[dict]) -> None:
        for start in range(0, len(records), _CHROMA_BATCH):
            batch = records[start : start + _CHROMA_BATCH]
            texts = [one["text"] for one in batch]
            self.notes.add(ids=[one["id"] for one in batch], documents=texts, embeddings=self.embed(texts))

    def search(self, query: str, k: int) -> list[str]:
        return self.notes.query(query_embeddings=self.embed([query]), n_results=k)["ids"][0]

    def finish(self) -> None:
        self.client.close()


class LanceDB:
    """Hybrid search: a full-text index and exact vectors, fused by reciprocal rank."""

    def __init__(self, folder: Path, embed: Embedder) -> None:
        import lancedb

        self.embed = embed
        self.database = lancedb.connect(folder)
        self.table = self.database.open_table("notes") if (folder / "notes.lance").exists() else None

    def add(self, records: list[dict]) -> None:
        import pyarrow
        from lancedb.index import FTS

        texts = [one["text"] for one in records]
        vectors = pyarrow.FixedSizeListArray.from_arrays(self.embed(texts).ravel(), WIDTH)
        rows = pyarrow.table({"id": [one["id"] for one in records], "text": texts, "vector": vectors})
        if self.table is None:
            self.table = self.database.create_table("notes", rows)
            self.table.create_index("text", config=FTS())
        else:
            self.table.add(rows)

    def search(self, query: str, k: int) -> list[str]:
        # Quotation marks would be read as a phrase query.
        found = self.table.search(query_type="hybrid").vector(self.embed([query])[0]).text(query.replace('"', " "))
        return found.limit(k).to_arrow()["id"].to_pylist()

    def finish(self) -> None:
        self.table = None


SYSTEMS = {"heedful": Heedful, "mem0": Mem0, "LangGraph": LangGraph, "Chroma": Chroma, "LanceDB": LanceDB}
