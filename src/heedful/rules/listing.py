"""Telling a person how each rule is held."""

from collections.abc import Collection, Iterator

from heedful.backends.protocol import Transaction
from heedful.backends.tables import imports, trail
from heedful.calls import fit
from heedful.core.notes import Revision
from heedful.core.rules import Rule, TriggerStatus
from heedful.core.scope import Scope
from heedful.notes.browse import present_all
from heedful.rules import follow, withheld
from heedful.rules.decide import HeldRule
from heedful.secrets import vault


def rules(scope: Scope, tools: Collection[str]) -> list[Rule]:
    """The rules in force, inherited ones first. `tools` are known beside those that have been called or declared."""
    with scope.parts.backend.read() as transaction:
        moment, secrets = scope.moment(), vault.Secrets(scope, transaction)
        live = [rule for rule in follow.held_rules(scope, transaction) if moment.sees(rule.revision)]
        live.sort(key=lambda rule: (len(rule.revision.namespace), rule.revision.ordinal))
        known = {*tools, *scope.parts.settings.acting.tools}
        if any(trigger.tools for rule in live for trigger in rule.triggers):
            known |= trail.tools_called(transaction, scope.own)
        return [
            Rule(
                note,
                rule.held,
                _source(transaction, rule.revision),
                tuple(secrets.mask(one.description, scope.clearance) for one in rule.derived),
                tuple(withheld.shown(one, secrets, scope.clearance) for one in rule.triggers),
                (*_notices(rule), *idle_patterns(rule, known)),
            )
            for rule, note in zip(live, present_all(scope, transaction, [one.revision for one in live]), strict=True)
        ]


def idle_patterns(rule: HeldRule, known: Collection[str]) -> Iterator[str]:
    """A pattern that fits no tool leaves its rule unenforced without a word."""
    for pattern in dict.fromkeys(pattern for trigger in rule.triggers for pattern in trigger.tools) if known else ():
        if not any(fit.fits_loosely(pattern, tool) or fit.fits_loosely(tool, pattern) for tool in known):
            near = min((tool for tool in known if fit.fits_loosely(f"*{pattern}", tool)), default=None)
            cure = f'To cover {near}, write "*{pattern}".' if near else "Check its spelling."
            yield f'The pattern "{pattern}" fits no known tool. {cure}'


def _source(transaction: Transaction, revision: Revision) -> str | None:
    claims = (one for one in imports.on_note(transaction, revision.ordinal) if not one.removed)
    return next((f"{one.path}:{one.line}" if one.line else one.path for one in claims), None)


def _notices(rule: HeldRule) -> Iterator[str]:
    id = rule.revision.id
    waiting = [one for one in rule.triggers if one.status is TriggerStatus.UNCONFIRMED]
    if waiting:
        what = id if all(one.accepted_for for one in waiting) else "--rules-file FILE"
        yield (
            "Some of its triggers or exemptions have not been accepted for these words. Until then a trigger only adds "
            f"to the rule, and an exemption is suspended. Check them, then run `heedful rules accept {what}`."
        )
    if any(one.status is TriggerStatus.DRAFT for one in rule.triggers):
        yield f"It has drafts, which do nothing until `heedful rules accept {id}`."
    if rule.asks_in_doubt:
        yield (
            "A call cannot show whether it is broken, so a call that resembles it waits for a person. Give it a "
            f"trigger, or run `heedful rules accept {id} --as-advice`."
        )
