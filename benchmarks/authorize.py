"""`authorize` beside `recall`, on one store of 1,000 grants and 1,000 rules. Run: python benchmarks/authorize.py

The rules are made to resemble each other and the calls. Calls and recalls take turns, so both meet the same load.
"""

import random
import statistics
import tempfile
import time
from pathlib import Path

import heedful

ACTS = "refund pay email delete publish export order cancel schedule transfer".split()  # noqa: SIM905
THINGS = "invoice booking report contract shipment account timesheet quote licence survey".split()  # noqa: SIM905
PLACES = "Leeds Osaka Quito Accra Turin Perth Bergen Pune Tulsa Lyon".split()  # noqa: SIM905
FORMS = (
    "Never {act} a {thing} for the {place} office.",
    "Ask the {place} manager before you {act} any {thing}.",
    "To {act} a {thing} over £500 in {place}, get the director's sign-off.",
)


def timed(work, *arguments, **options):
    start = time.perf_counter()
    work(*arguments, **options)
    return 1000 * (time.perf_counter() - start)


def main():
    chance = random.Random(0)
    cases = [(act, thing, place) for act in ACTS for thing in THINGS for place in PLACES]
    with tempfile.TemporaryDirectory() as folder, heedful.open(Path(folder) / "bench.db") as store:
        store.remember_many(
            {
                "text": chance.choice(FORMS).format(act=a, thing=t, place=p),
                "labels": {"memory_type": "policy", "allowed_action_hint": "verify_first"},
            }
            for a, t, p in cases
        )
        for act, thing, place in cases:
            store.grant(tool=f"{act}_*", resource=f"{thing}-*", recipient=f"*@{place}.example", max_amount=400)
        print(f"{len(list(store.list(kind='rule')))} rules, {len(store.grants())} grants")
        calls, recalls = [], []
        for act, thing, place in chance.sample(cases, 21):
            amount = chance.choice([40, 900])
            arguments = {"resource": f"{thing}-7", "to": f"desk@{place}.example", "amount": amount}
            calls.append(timed(store.authorize, f"{act}_{thing}", arguments))
            recalls.append(timed(store.recall, f"Please {act} {thing}-7 for {amount}, to desk@{place}.example"))
    call, recall = statistics.median(calls[1:]), statistics.median(recalls[1:])
    print(f"authorize {call:.1f} ms, recall {recall:.1f} ms, ratio {call / recall:.2f}")


if __name__ == "__main__":
    main()
