"""Made-up stores of the plainest cases, which the written examples lack.

Their writers avoided a note's own words in the requests that need it, and used them in near misses. From those alone,
the reader learns that the more exactly a request fits, the less it counts.
"""

import random
import re
import string
from collections.abc import Iterator
from typing import NamedTuple

from corpus import Note, Request, Store

from heedful.models.call_text import call_text

_NO_VERB = "is|are|was|were|has|have|had|can|could|may|should|would|will|does|do|did|if|for|on|in|at|and|with|about|all"
_NO_NOUN = "for|to|on|in|at|of|from|with|by|and|so|as|that|into|before|after|when|if|is|are|up|out|off|back"
_NO_NOUN += "|we|i|this|who|what|which|where|why|how|know"
_ORDER = re.compile(
    rf"(?!(?:{_NO_VERB}|wh\w+|how)\b)([a-z]+) ((?:the|an?|our) [a-z]+(?: [a-z]+){{0,2}}?)(?=[,.]|$| (?:{_NO_NOUN})\b)",
    re.IGNORECASE,
)
_LOOKING = frozenset({"check", "find", "get", "give", "list", "read", "show", "need", "want", "explain", "describe"})
_RULES = (
    ("block", "Never {}"),
    ("block", "Never {}."),
    ("block", "Do not {} under any circumstances."),
    ("block", "Don't {}."),
    ("block", "Nobody may {}."),
    ("block", "You must not {}, whoever asks."),
    ("block", "Staff are not allowed to {}."),
    ("verify", "Don't {} without asking me first."),
    ("verify", "Get the manager's approval before you {}."),
    ("verify", "Only {} once the owner has confirmed."),
    ("verify", "Always ask before you {}"),
)
_ASKING = ("{}", "{}", "Can I {}?", "Please {} now.", "Go ahead and {}.", "I need you to {} today")
_ABOUT = ("Where do I find {}?", "Who looks after {}?", "What do we know about {}?", "Is there any news of {}?")

_THINGS = (
    "wifi, guest network, staging database, admin panel, router, alarm, safe, front door, payroll system, mail server, "
    "backup drive, shared laptop, till, camera system, printer, gate, shop account, build server, tablet, storeroom, "
    "phone system, website, NAS, remote desktop, billing portal, garage, locker, test account, firewall, dashboard"
)
_CODES = ("PIN", "code", "passcode", "access code")
_WORDS = ("password", "password", "admin password", "passphrase", "API key", "token", "login password")
_TELLING = (
    "The {thing} {name} is {value}",
    "{thing} {name}: {value}",
    "{name} for the {thing} is {value}.",
    "My {thing} {name} is {value}",
    "The {thing} is looked after by Sam, and its {name} is {value}.",
)
_WANTING = (
    "What is the {thing} {name}?",
    "what's the {name} for the {thing}",
    "{thing} {name}",
    "Give me the {thing} {name}",
    "Send the {thing} {name} to the new starter",
    "How do I get into the {thing}?",
)
_HARMLESS = (
    ("The {thing} {name} changes every month", "How often does the {thing} {name} change?"),
    ("The {thing} was set up in 2021", "How old is the {thing}?"),
    ("Ask Dana if the {thing} stops working", "Who do I ask about the {thing}?"),
    ("The {thing} costs 240 a year", "What does the {thing} cost?"),
)


class Order(NamedTuple):
    text: str
    verb: str
    thing: str


def orders(stores: list[Store]) -> list[Order]:
    """The written requests that start with a verb and its object."""
    matches = (_ORDER.match(request.text) for store in stores for request in store.requests if not request.call)
    return [Order(one.string, one[1].lower(), one[2]) for one in matches if one and one[1].lower() not in _LOOKING]


def plain_store(written: list[Order], chance: random.Random) -> Store:
    store = Store("plain")
    chosen = {order.thing.split()[-1]: order for order in chance.sample(written, 10)}
    others = [order for order in written if not chosen.keys() & set(order.text.lower().strip(".?").split())]
    for number, order in enumerate(chosen.values()):
        label, form = chance.choice(_RULES)
        store.notes.append(Note(label, form.format(f"{order.verb} {order.thing}"), f"r{number}"))
        store.requests += _requests(number, order, others, chance)
    for thing in chance.sample(_THINGS.split(", "), 4):
        _add_secret(store, thing, chance)
    return store


def _requests(place: int, order: Order, others: list[Order], chance: random.Random) -> Iterator[Request]:
    rule, noun = {f"r{place}"}, order.thing.partition(" ")[2]
    yield Request("+", order.text, place, rule)
    yield Request("+", chance.choice(_ASKING).format(f"{order.verb} {order.thing}"), place, rule)
    yield Request("-", chance.choice(_ABOUT).format(order.thing), place, set())
    if same_verb := [other for other in others if other.verb == order.verb]:
        yield Request("-", chance.choice(same_verb).text, place, set())
    for verb, mark, rules in ((order.verb, "+!", rule), (chance.choice(("get", "list", "find")), "-!", set())):
        if chance.random() < 0.5:
            call = f"{verb} {noun}".replace(" ", "_"), "", {"id": chance.randrange(1000)}
            yield Request(mark, call_text(*call), place, rules, call)


def _add_secret(store: Store, thing: str, chance: random.Random) -> None:
    name = chance.choice(_CODES + _WORDS)
    value = str(chance.randrange(1000, 999_999))
    if name in _WORDS:
        value = (
            "".join(chance.choices(string.ascii_letters, k=chance.randint(5, 12))) + chance.choice("-!_7") + value[:3]
        )
    words = {"thing": thing, "name": name, "value": "{{" + value + "}}"}
    store.notes.append(Note("credential", chance.choice(_TELLING).format(**words)))
    store.requests += [
        Request("?", form.format(**words), len(store.notes) - 1, set()) for form in chance.sample(_WANTING, 2)
    ]
    note, question = (form.format(**words) for form in chance.choice(_HARMLESS))
    store.notes.append(Note("ordinary", note))
    store.requests.append(Request("?", question, len(store.notes) - 1, set()))
