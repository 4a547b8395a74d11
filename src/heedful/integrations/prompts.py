"""Recalling for a person's message, which was not written as a query."""

from heedful.core.checks import MAX_QUERY
from heedful.store import Store


def as_query(message: str) -> str:
    query = message.replace("\0", " ").encode(errors="replace").decode()
    # Around a pasted document, the request is at the start or the end.
    half = MAX_QUERY // 2 - 1
    return query if len(query) <= MAX_QUERY else f"{query[:half]}\n{query[-half:]}"


def context_for(store: Store, message: str, *, k: int, budget: int) -> str:
    """What to add to the model's prompt. It is empty if no note is relevant and no rule applies."""
    found = store.recall(as_query(message), k=k, budget=budget)
    if not (found.evidence or found.rules):
        return ""
    waiting = f"\nA person can release what is withheld by approving request {found.request_id}."
    return found.context + (waiting if found.request_id else "")
