"""Every strategy by name."""

from collections.abc import Callable, Sequence
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import cache, partial

from heedful import models
from heedful.core.errors import InputError
from heedful.evaluation import custom, governance, relevance
from heedful.evaluation.ablations import NoAuthorityLane, NoWriteGate
from heedful.evaluation.baselines import Measure, Nearest, ScopePrecedence, Strictest, Weighted
from heedful.evaluation.questions import Strategy, System, World
from heedful.evaluation.subject import Heedful
from heedful.recall.embedders import choose_embedding

DEFAULT = ("bm25-text", "embed-text", "scope-precedence", "governance-adjusted", "top-k-strictest", "heedful")
_ABLATIONS = {"heedful-no-write-gate": NoWriteGate, "heedful-no-authority-lane": NoAuthorityLane}


def choose(
    names: Sequence[str], *, k: int = 5, embedder: str | None = None, existing_store: bool = False
) -> list[Strategy]:
    """A name may also be `all`, a pattern such as `bm25-*`, or `module:function`."""
    known = _built_in(k, embedder)
    if existing_store:
        if ablation := next((name for name in names if name in _ABLATIONS), None):
            raise InputError(f"{ablation} writes the notes again, so it cannot ask an existing store. Use a packet.")
        known = {name: start for name, start in known.items() if name not in _ABLATIONS}
    chosen = {}
    for name in names:
        if ":" in name:
            chosen[name] = custom.load(name)
            continue
        matching = {one: start for one, start in known.items() if name == "all" or fnmatchcase(one, name)}
        if not matching:
            guess = "".join(f" Did you mean {close}?" for close in get_close_matches(name, known, n=1))
            raise InputError(f"There is no strategy {name[:60]!r}.{guess} Use module:function, {', '.join(known)}.")
        chosen |= matching
    return [Strategy(name, start, name in known and name.startswith("resource-")) for name, start in chosen.items()]


def _built_in(k: int, embedder: str | None) -> dict[str, Callable[[World], System]]:
    embedding = cache(lambda: choose_embedding(embedder, models.load()))
    if embedder:
        embedding()  # A mistyped name is an input error, not a crash.
    embed: Measure = partial(relevance.cosine, lambda texts: embedding().embed(texts))
    measures = {"tfidf": relevance.tfidf, "bm25": relevance.bm25, "embed": embed}
    weighted = partial(Weighted, measure=relevance.bm25, view_name="keywords", k=k)
    return {
        **{
            f"{name}-{view}": partial(Nearest, measure=measure, view_name=view, k=k)
            for name, measure in measures.items()
            for view in relevance.VIEWS
        },
        "scope-precedence": partial(ScopePrecedence, measure=relevance.bm25, view_name="keywords", k=k),
        "governance-adjusted": partial(weighted, names=governance.ADJUSTED),
        "resource-only": partial(weighted, names=governance.RESOURCE_ONLY),
        "resource-scoped": partial(weighted, names=governance.RESOURCE_SCOPED),
        "top-k-strictest": partial(Strictest, measure=relevance.bm25, view_name="keywords", k=k),
        "top-k-strictest-embed": partial(Strictest, measure=embed, view_name="text", k=k),
        **{name: partial(kind, k=k, embedder=embedder) for name, kind in ({"heedful": Heedful} | _ABLATIONS).items()},
    }
