"""The loopback server's replies to the prompts of coverage and revising. An event is a paragraph's marker."""

import json
import re

MARKED = re.compile(r"MARK\d+ opens")


def between(tag, prompt):
    return "\n".join(re.findall(rf"<{tag}>\n(.*?)\n?</{tag}>", prompt, re.S))


def spread(items, count):
    """Evenly, from the first to the last."""
    if len(items) <= count:
        return items
    return [items[round(index * (len(items) - 1) / (count - 1))] for index in range(count)]


def wanted(prompt):
    return int(re.search(r"(?:List up to|Choose the) (\d+)", prompt)[1])


def events_in_book(prompt):
    quotes = spread(MARKED.findall(between("book", prompt)), wanted(prompt))
    return {"events": [{"quote": quote, "event": f"{quote} a part."} for quote in quotes]}


def choose_events(prompt):
    count = between("candidates", prompt).count("\n") + 1
    return {"numbers": spread(list(range(1, count + 1)), wanted(prompt))}


def events_in_summaries(prompt):
    quotes = sorted(set(MARKED.findall(between("account", prompt))), key=lambda quote: int(quote[4:-6]))
    return {"events": [f"{quote} a part." for quote in spread(quotes, wanted(prompt))]}


def check_events(prompt):
    sentences = between("summary", prompt).split("\n")
    answers = []
    for number, event in enumerate(between("events", prompt).split("\n"), start=1):
        marker = event.split()[1]
        answer = {"event": number, "quote": "", "sentence": 0, "told": False}
        for place, sentence in enumerate(sentences, start=1):
            if found := re.search(rf"{marker} \w+", sentence):
                answer |= {"quote": found[0], "sentence": place, "told": True}
        answers.append(answer)
    return {"answers": answers}


def look_up(prompt):
    if "Her brother Zed" in between("passages", prompt):
        return {"quotes": ["Her brother Zed arrives"], "answer": "Zed is Ana's brother."}
    return {"quotes": [], "answer": ""}


def revise(prompt):
    changes = []
    for number, line in enumerate(between("summary", prompt).split("\n"), start=1):
        if "Zed" in line and "brother" in between("questions", prompt):
            text = line.partition(" ")[2].replace("Zed", "Her brother Zed")
            changes.append({"questions": [1], "edits": [{"sentence": number, "text": text}]})
    return {"changes": changes}


def verify(prompt):
    known = between("summary", prompt) + between("passages", prompt)
    relations = re.findall(r"brother|pirate", between("change", prompt))
    return {"unsupported": [word for word in relations if word not in known]}


_BY_TAG = {
    "candidates": choose_events,
    "account": events_in_summaries,
    "events": check_events,
    "change": verify,
    "questions": revise,
    "passages": look_up,
    "book": events_in_book,
}


def tell(prompt):
    """None for any other prompt."""
    if "one JSON object" in prompt:
        for tag, reply in _BY_TAG.items():
            if f"<{tag}>\n" in prompt:
                return json.dumps(reply(prompt))
    return None
