"""Who may change which note, and what an agent may ask for. Every adapter gets these answers, and has none itself."""

from collections.abc import Iterable

from heedful.core.errors import RefusedError
from heedful.core.namespaces import Namespace
from heedful.core.notes import Correction, Revision, Source
from heedful.core.tokens import Role

# Times and labels could end a rule, a past moment could predate one, and a call's checks are the host's to vouch for.
_OPEN_TO_AGENTS = {
    "remember": ("text", "id", "source", "thread", "project", "supersedes", "metadata"),
    "recall": (
        *("query", "k", "budget", "where", "since", "until"),
        *("frame", "consequential", "needs_memory", "abstention_acceptable"),
    ),
    "authorize": ("tool", "arguments", "description", "dry_run"),
}


def is_person(source: Source) -> bool:
    return source.outranks(Source.AGENT)


def outranking(revision: Revision, source: Source) -> Source | None:
    """A higher source that has had a say in this note: by writing it, ending it or correcting it."""
    said = [revision.source]
    said += [revision.ending.source] if revision.ending else []
    correction = revision.correction
    # A confirmed rule is no longer only the agent's, and a marked secret must not be reworded away.
    if not is_person(source) and (correction.confirmed or correction.marked or correction.level):
        said.append(Source.OPERATOR)
    return next((other for other in said if other.outranks(source)), None)


def needs_a_person(revision: Revision, source: Source) -> bool:
    """A rule binds the agent, so not even the agent that wrote it may change it."""
    # Outside text that reads as a rule is in quarantine, where it binds nobody, and its own source may replace it.
    is_own_quarantined = revision.held and source is revision.source is Source.EXTERNAL
    return revision.level is not None and revision.ending is None and not (is_person(source) or is_own_quarantined)


def lowest_to_change(revision: Revision, source: Source) -> Source | None:
    """The source that it would take to change this note, if this one is too low."""
    return outranking(revision, source) or (Source.USER if needs_a_person(revision, source) else None)


def check_may_change(revision: Revision, source: Source, verb: str) -> None:
    _check_is_no_rule(revision, source, verb)
    if higher := outranking(revision, source):
        raise RefusedError(
            f"The source {source} cannot {verb} note {revision.id}, which is the {higher}'s. "
            f"Nothing was changed. Ask the {higher}, or write a note of your own."
        )


def check_may_shadow(inherited: Revision, source: Source) -> None:
    """A note with the id of an ancestor's rule would be shown in its place, wherever that rule is cited."""
    _check_is_no_rule(inherited, source, "update")


def _check_is_no_rule(revision: Revision, source: Source, verb: str) -> None:
    if needs_a_person(revision, source):
        raise RefusedError(
            f"The source {source} cannot {verb} note {revision.id}: it is a rule, and only a person can remove it or "
            "change it. Nothing was changed. Ask the user to."
        )


def may_mask_rule(secret_from: Source, rule_from: Source, correction: Correction) -> bool:
    """Whether a value that one source calls a secret is withheld in a rule, whose reader then sees less of it."""
    standing = Source.OPERATOR if correction.confirmed or correction.level else rule_from
    return is_person(secret_from) and not standing.outranks(secret_from)


def check_is_own(revision: Revision, namespace: Namespace) -> None:
    if revision.namespace != namespace:
        raise RefusedError(
            f"Note {revision.id} belongs to the namespace {'/'.join(revision.namespace)}, and is read-only here. "
            "Nothing was changed. Open that namespace to change it."
        )


def check_may_erase_namespace(source: Source) -> None:
    # Grants and the trail go too, and they are the operator's.
    if source is not Source.OPERATOR:
        raise RefusedError("Only the operator can erase a whole namespace. Nothing was changed. Forget notes by id.")


def highest_source(role: Role) -> Source:
    """The most that a token's holder can claim to be."""
    return Source.OPERATOR if role is Role.OPERATOR else Source.AGENT


def closed_to(role: Role, method: str, arguments: Iterable[str]) -> list[str]:
    """Those arguments of a store's method that this role may not set. A new one starts out as the operator's."""
    return [] if role is Role.OPERATOR else [name for name in arguments if name not in _OPEN_TO_AGENTS[method]]
