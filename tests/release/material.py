"""The files and commands of the recorded installation. The tests give them to today's code again."""

import json

import plothole
from tests import korean

BOOKS = [f"book{number}" for number in range(6)]
SYSTEMS = {
    "alpha": "Ana keeps the lamp. Zed arrives by night.\n\nThe lamp is out. Ana leaves for good. Zoë’s “café” shuts.",
    "beta": "Ana keeps the lamp. The sea rises. Ana rows home.",
}
PROMPT = "Read this: {}\nThe sentence to judge:\n{}"


def _tale(key):
    paragraphs = (f"MARK{n} opens part {n} of {key}. " + "The keeper walks the shore. " * 8 for n in range(12))
    return "\n\n".join(paragraphs)


def _summary(book, system):
    return SYSTEMS[system] + " It rains." * BOOKS.index(book)


_REGION = {"id": "a", "type": "textarea", "value": {"start": 0, "end": 3, "text": ["Who is she?"]}}
_FLAG = {"span": "lamp", "questions": "Which lamp?", "types": ["salience"]}
FILES = {
    "tale.txt": _tale("tale"),
    "fable.md": f"---\ntitle: A Fable\nlang: en\n---\n# One\n\n{_tale('fable')}[^1]\n\n[^1]: A note\n    in two lines.",
    "prompt.txt": PROMPT,
    "ferry.txt": korean.STORY,
    "summaries.json": json.dumps([{"book": b, "system": s, "summary": _summary(b, s)} for b in BOOKS for s in SYSTEMS]),
    "notes.csv": "book,system,rater,start,end,quote,quote_2,question,types\n"
    "book0,alpha,reader,,,Zed,,Who’s Zed?,entity omission\n"
    "book0,alpha,reader,,,Zed,,Who’s Zed?,entity omission\n"
    'book1,alpha,reader,0,3,Ana,,"Who, ""exactly""?",entity omission; salience\n'
    "book2,alpha,reader,,,keeps the lamp,lamp is out,Lit or not?,inconsistency\n"
    "book3,alpha,reader,,,Zoë’s “café”,,'=Why?,salience\n"
    "book4,alpha,reader,,,Not in the text,,Where?,language\n",
    "flags.json": json.dumps({"book0": [_FLAG, _FLAG], "book1": None}),
    "studio.json": json.dumps(
        [{"data": {"book": "book0", "summary": "Ana came."}, "annotations": [{"completed_by": 1, "result": [_REGION]}]}]
    ),
}

_MAIN = ["--study", "main"]
IMPORTS = [
    ["add_summaries", "summaries.json", *_MAIN],
    ["import_annotations", "notes.csv", "--missing-books", "unread", *_MAIN],
    ["import_annotations", "flags.json", "--system", "alpha", "--rater", "flagger", "--missing-books", "clean", *_MAIN],
    ["import_label_studio", "studio.json", "--system", "gamma", *_MAIN],
]

_SUMMARIZE = ["summarize", "tale", "fable", "--chunk-size", "200"]
FINISHED = [
    [*_SUMMARIZE, "--system", "merged", "--method", "hierarchical", "--clean-up"],
    ["judge", *_MAIN, "--system", "alpha"],
    ["judge", *_MAIN, "--system", "alpha", "--mode", "batched"],
    ["judge", *_MAIN, "--system", "beta", "--prompt", "prompt.txt", "--name", "own-prompt"],
    ["judge", *_MAIN, "--system", "beta", "--study-examples", "--mode", "batched", "--name", "with-examples"],
    ["judge", *_MAIN, "--system", "alpha", "--system", "beta", "--mode", "graded", "--batch-api"],
    ["judge", "--study", "korean", "--system", "ko-a", "--mode", "graded"],
    ["judge", "--study", "sourced", "--system", "alpha-system"],
    ["summarize", "ferry", "--system", "in-japanese", "--method", "single", "--language", "ja"],
]
CALLS_BEFORE_THE_STOP = 5
HALF_FINISHED = [
    [*_SUMMARIZE, "--system", "half-merged", "--method", "hierarchical"],
    [*_SUMMARIZE, "--system", "half-updated", "--method", "incremental", "--temperature", "0.5"],
    [*_SUMMARIZE, "--system", "half-korean", "--method", "hierarchical", "--language", "ko"],
    ["judge", *_MAIN, "--system", "beta"],
    ["judge", "--study", "korean", "--system", "ko-b"],
]
WITH_A_BATCH_OUT = [*_SUMMARIZE, "--system", "in-batches", "--method", "hierarchical", "--batch-api"]


def write_files(folder):
    for name, content in FILES.items():
        (folder / name).write_text(content, encoding="utf-8")


def with_model(server):
    where = ["--provider", "openai", "--model", "test-model", "--base-url", server.url]
    return [*where, "--concurrency", "1", "--input-price", "1", "--output-price", "2"]


def use_python(server, cache):
    """Both functions, with a cache of their replies."""
    model = {"model": "test-model", "base_url": server.url, "cache": cache, "progress": False}
    summary = plothole.summarize(FILES["tale.txt"], chunk_size=200, **model)
    scores = [plothole.score(SYSTEMS, mode=mode, **model) for mode in ("graded", "sentence")]
    return {"summary": summary.text, "sentences": [row for score in scores for row in score.sentences]}
