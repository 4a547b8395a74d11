"""Recalling for a person's message, which was not written as a query."""

from heedful.core.checks import MAX_QUERY
from heedful.core.text import ends
from heedful.store import Store, recall_for_message


def as_query(message: str) -> str:
    return ends(_as_text(message), MAX_QUERY)


def context_for(store: Store, message: str, *, k: int, budget: int) -> str:
    """What to add to the model's prompt. It is empty if no note is relevant or pinned and no rule applies."""
    found = recall_for_message(store, _as_text(message), k=k, budget=budget)
    if not (found.evidence or found.rules or found.pinned):
        return ""
    waiting = f"\nA person can release what is withheld by approving request {found.request_id}."
    return found.context + (waiting if found.request_id else "")


def _as_text(message: str) -> str:
    return message.replace("\0", " ").encode(errors="replace").decode()
