"""One measure in a process of its own: `measures.py NAME ARGUMENT...` prints its figures as JSON."""

import json
import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import mean, median, quantiles

import locomo
import numpy as np
from systems import SYSTEMS, Embedder, Heedful

_WARM_UP = 10
_SLOW_SECONDS = 40


def _timed(embed: Embedder, work: Callable, *arguments, **options) -> tuple[float, float]:
    """Milliseconds in all, and without those spent embedding."""
    embedding, start = embed.seconds, time.perf_counter()
    work(*arguments, **options)
    spent = time.perf_counter() - start
    return 1000 * spent, 1000 * (spent - embed.seconds + embedding)


def _summary(name: str, times: list[tuple[float, float]]) -> dict[str, float]:
    figures = {}
    for suffix, column in zip(("", "_bare"), zip(*times, strict=True), strict=True):
        figures |= {f"{name}_p50{suffix}": median(column), f"{name}_p95{suffix}": quantiles(column, n=20)[-1]}
    return figures


def _peak_megabytes() -> float:
    if sys.platform == "linux":
        # `ru_maxrss` would start from the parent's size.
        return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1000
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def load(system: str, folder: str, count: str, vectors: str) -> dict:
    """A bulk write. heedful goes first and embeds for real; the peers reuse its vectors, and are charged its time."""
    import workload

    records, saved = workload.notes(int(count)), Path(vectors)
    texts = [record["text"] for record in records]
    embed = Embedder(dict(zip(texts, np.load(saved), strict=True)) if saved.exists() else None)
    embed(["a first text, to start the model"])
    store = SYSTEMS[system](Path(folder), embed)
    known = len(embed.known)
    whole, bare = _timed(embed, store.add, records)
    if not isinstance(store, Heedful) and len(embed.known) > known:
        sys.exit(f"{system} embedded something other than the notes' texts. Correct its set-up in systems.py.")
    figures = {"bulk_seconds_bare": bare / 1000, "embedding_seconds": (whole - bare) / 1000}
    if isinstance(store, Heedful):
        np.save(saved, embed(texts))
        figures["rules"] = sum(1 for _ in store.store.list(kind="rule"))
    store.finish()
    return figures | {"disk_mb": sum(path.stat().st_size for path in Path(folder).rglob("*") if path.is_file()) / 1e6}


def cold(system: str, folder: str) -> dict:
    SYSTEMS[system](Path(folder), Embedder()).search("Who looks after the delivery van?", 5)
    return {}


def use(system: str, folder: str, requests: str) -> dict:
    """Searches that are each new, then single writes."""
    asked, embed = json.loads(Path(requests).read_text()), Embedder()
    store = SYSTEMS[system](Path(folder), embed)
    searches, deadline = [], time.monotonic() + _SLOW_SECONDS
    for query in asked["queries"]:
        searches.append(_timed(embed, store.search, query, 5))
        if time.monotonic() > deadline and len(searches) >= 2 * _WARM_UP:
            break
    figures = _summary("search", searches[_WARM_UP:]) | {"memory_mb": _peak_megabytes()}
    writes = [_timed(embed, store.add, [record]) for record in asked["notes"]]
    store.finish()
    return figures | _summary("write", writes[_WARM_UP:])


def by_need(folder: str, requests: str) -> dict:
    """heedful's recalls apart, by which models they need, and its memory before and after the second one loads."""
    from heedful.models import minilm
    from heedful.models.minilm.second import SecondOpinion

    reader, asked, embed = minilm.load(), set(), Embedder()
    ask_reader, ask_second, figures = reader.applies, SecondOpinion.applies, {}
    reader.applies = lambda *question: asked.add("rules") or ask_reader(*question)
    # Left unanswered at first, so that the model stays unloaded. These recalls' times are not used.
    SecondOpinion.applies = lambda *_: asked.add("second")
    store, times, needs = Heedful(Path(folder), embed), {"no_rule": [], "no_second": []}, []
    for number, query in enumerate(json.loads(Path(requests).read_text())["more_queries"]):
        asked.clear()
        spent = _timed(embed, store.search, query, 5)
        needs += [query] * ("second" in asked)
        if number >= _WARM_UP:
            times["no_rule"] += [spent] * (not asked)
            times["no_second"] += [spent] * ("second" not in asked)
    figures["share_second"], figures["memory_first_mb"] = len(needs) / (number + 1), _peak_megabytes()
    SecondOpinion.applies = ask_second
    for query in needs[:_WARM_UP]:
        store.search(query, 5)
    figures["memory_mb"] = _peak_megabytes()
    figures["embedding_p50"] = median(whole - bare for whole, bare in times["no_second"])
    for name, some in times.items():
        figures |= {f"{name}_count": len(some)} | (_summary(name, some) if len(some) > 1 else {})
    store.finish()
    return figures


def load_rules(folder: str, count: str) -> dict:
    """The examples have fewer rules than are wanted, so each stands again for another site."""
    import workload

    rules = workload.rules()
    store = Heedful(Path(folder), Embedder())
    numbered = (divmod(number, len(rules)) for number in range(int(count)))
    store.add([rules[one] | {"text": rules[one]["text"] + f" (site {site})" * bool(site)} for site, one in numbered])
    store.finish()
    return {}


def authorize(folder: str) -> dict:
    """Calls and recalls by turns, on a store of 1,000 rules and 1,000 grants."""
    import workload

    embed = Embedder()
    store = Heedful(Path(folder), embed).store
    store.remember_many(workload.rules()[:1000])
    calls = workload.calls(1000)
    for number, (tool, _, _) in enumerate(calls):
        store.grant(tool=f"{tool[:-1]}*", recipient=f"*@site{number}.example", max_amount=400)
    decisions, recalls = [], []
    for (tool, description, arguments), query in zip(calls, workload.queries(300), strict=False):
        decisions.append(_timed(embed, store.authorize, tool, arguments, description=description))
        recalls.append(_timed(embed, store.recall, query))
    return _summary("authorize", decisions[_WARM_UP:]) | _summary("recall", recalls[_WARM_UP:])


def neighbours(folder: str) -> dict:
    """A namespace of 100 notes in a store of its own, and in one with 1,000 other namespaces, by turns."""
    import workload

    embed, records = Embedder(), workload.notes(10_100)
    stores = {}
    for name, others in (("alone", 0), ("among", 1000)):
        (Path(folder) / name).mkdir()
        stores[name] = store = Heedful(Path(folder) / name, embed).store
        for other in range(others):
            store.namespace(f"user{other}").remember_many(records[100 + 10 * other :][:10])
        store.remember_many(records[:100])
    times = {name: [] for name in stores}
    for number, query in enumerate(workload.queries(600)):
        name = ("alone", "among")[number % 2]
        times[name].append(_timed(embed, stores[name].recall, query))
    return _summary("alone", times["alone"][_WARM_UP:]) | _summary("among", times["among"][_WARM_UP:])


def conversations(system: str, folder: str, path: str) -> dict:
    """Evidence recall@10 on LoCoMo, with a store for each conversation."""
    embed, shares = Embedder(), []
    options = {"clearance": locomo.CLEARANCE} if system == "heedful" else {}
    for conversation in locomo.read(Path(path)):
        (own := Path(folder) / conversation["name"]).mkdir()
        store = SYSTEMS[system](own, embed, **options)
        store.add(locomo.records(conversation))
        shares += [locomo.share_found(one, store.search(one["query"], 10)) for one in conversation["questions"]]
        store.finish()
    return {"recall_at_10": mean(shares)}


if __name__ == "__main__":
    measures = (load, cold, use, by_need, load_rules, authorize, neighbours, conversations)
    measure = {one.__name__: one for one in measures}[sys.argv[1]]
    print(json.dumps(measure(*sys.argv[2:])))
