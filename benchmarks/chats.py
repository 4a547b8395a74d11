"""How many later questions about a chat are answered by the context, and how much of LoCoMo's evidence is found.

A chat is a JSON file with `now`, `sessions` (each with `at` and `messages`) and `questions`. A question is right if its
`current` words are in the context. One of the kind `changed` also needs `stale` not to come before them, and one of
the kind `both` needs `also` to be there too, with neither outdated.
"""

import argparse
import json
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from statistics import mean

import locomo

import heedful

CLEARANCE = ("personal", "health", "financial", "confidential")
BUDGET = 400


def tell(store, chat: dict) -> list:
    return [note for one in chat["sessions"] for note in store.remember_messages(one["messages"], at=one["at"])]


def is_marked(words: str, notes) -> bool:
    """Whether these words are in a sentence that is outdated."""
    return any(words in one.text for note in notes for one in note.outdated)


def is_right(question: dict, recall) -> bool:
    context, current = recall.context, question["current"]
    if current not in context:
        return False
    if question["kind"] == "changed":
        return question["stale"] not in context[: context.index(current)]
    if question["kind"] == "both":
        both = (current, question["also"])
        ended = [note for note in recall.evidence if note.status == "outdated"]
        marked = any(is_marked(one, recall.evidence) or any(one in note.text for note in ended) for one in both)
        return question["also"] in context and not marked
    return True


def chats(folder: Path) -> dict[str, list[bool]]:
    """By measure, whether each question or mark was right."""
    results = defaultdict(list)
    for path in sorted(folder.glob("*.json")):
        chat = json.loads(path.read_text(encoding="utf-8"))
        with heedful.open(":memory:", clearance=CLEARANCE) as store:
            tell(store, chat)
            for question in chat["questions"]:
                recall = store.recall(question["query"], as_of=chat["now"], budget=BUDGET)
                right = is_right(question, recall)
                results["all questions"].append(right)
                results[question["kind"]].append(right)
                if question["kind"] == "changed":
                    by_relevance = replace(recall, context="\n".join(note.text for note in recall.evidence))
                    results["changed, in the evidence's order"].append(is_right(question, by_relevance))
            notes = list(store.list())
        stale = [question["stale"] for question in chat["questions"] if "stale" in question]
        results["stale facts marked outdated"] += [is_marked(words, notes) for words in stale]
        marks = [one.text for note in notes for one in note.outdated]
        results["marks that are on a stale fact"] += [any(words in text for words in stale) for text in marks]
    return results


def evidence_found(conversation: dict) -> list[float]:
    with heedful.open(":memory:", clearance=locomo.CLEARANCE) as store:
        store.remember_many(locomo.records(conversation))
        return [
            locomo.share_found(question, [note.id for note in store.recall(question["query"], k=10).evidence])
            for question in conversation["questions"]
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="*", help="folders of chats")
    parser.add_argument("--locomo", type=Path, help="the conversations, in the form that locomo.py describes")
    options = parser.parse_args()
    for folder in options.folders:
        for measure, results in chats(folder).items():
            print(f"{folder.name}, {measure}: {sum(results)} of {len(results)}")
    for conversation in locomo.read(options.locomo) if options.locomo else ():
        shares = evidence_found(conversation)
        print(f"{conversation['name']}, evidence recall@10: {mean(shares):.3f} of {len(shares)} questions", flush=True)


if __name__ == "__main__":
    main()
