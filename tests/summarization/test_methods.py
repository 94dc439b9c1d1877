import asyncio
import re

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from summarization.errors import Refused
from summarization.llm.messages import CallFailed, Outcome, Reply
from summarization.methods import SLOTS, check_recipe, estimate_book, summarize_book
from summarization.methods.prompts import built_in_prompt
from summarization.methods.recipe import Recipe
from tests.model_server import FILLER, MARKER, retell

PROMPTS = {name: built_in_prompt(name) for name in SLOTS}
CHUNKED = ["hierarchical", "incremental"]


def book(paragraphs):
    return "\n\n".join(f"MARK{n} " + FILLER * 12 for n in range(paragraphs))


def words_asked(request):
    return int(re.search(r"(\d+) words", request.prompt)[1])


def summarize(tokenizer, method, text, reply, **sizes):
    requests = []

    async def ask(request):
        requests.append(request)
        answer = reply(request)
        return answer if isinstance(answer, Reply) else Reply(answer)

    sizes = {"context_window": 2400, "chunk_size": 100, "summary_tokens": 400} | sizes
    recipe = Recipe(prompts=PROMPTS, tokenizer=tokenizer, **sizes)
    check_recipe(method, recipe)
    return asyncio.run(summarize_book(method, recipe, text, "en", ask)), requests


def test_merging_goes_level_by_level_with_growing_limits_and_context(tokenizer):
    steps, requests = summarize(tokenizer, "hierarchical", book(60), lambda r: retell(r.prompt, words_asked(r) // 12))
    asked = {request.step: request for request in requests}
    assert MARKER.findall(steps[-1].text) == [f"MARK{n}" for n in range(60)]
    assert words_asked(asked["chunk 1"]) < words_asked(asked["merge 1.1"]) < words_asked(requests[-1]) == 260
    assert words_asked(asked["chunk 1"]) / words_asked(asked["merge 1.1"]) == pytest.approx(0.65, abs=0.02)
    first_merge = next(step for step in steps if step.name == "merge 1.1")
    assert "<background>" not in asked["merge 1.1"].prompt
    assert f"<background>\n{first_merge.text[:40]}" in asked["merge 1.2"].prompt


def test_a_book_of_one_chunk_takes_one_call_with_the_full_limit(tokenizer):
    for method in CHUNKED:
        _, requests = summarize(tokenizer, method, book(1), lambda r: "Short.")
        assert [words_asked(request) for request in requests] == [260]


def test_an_update_past_the_limit_compresses_to_the_share_read_and_goes_again(tokenizer):
    steps, requests = summarize(
        tokenizer,
        "incremental",
        book(4),
        lambda r: retell(r.prompt, 99 if r.step == "update 3" else 2),
        temperature=0.5,
    )
    assert [step.name for step in steps] == ["start", "update 2", "compress 3", "update 3 again", "update 4"]
    compress = next(request for request in requests if request.step == "compress 3")
    assert "between 104 and 156 words" in compress.prompt  # half of 260, give or take a fifth
    assert (compress.temperature, requests[0].temperature) == (1, 0.5)
    assert MARKER.findall(steps[-1].text) == ["MARK0", "MARK1", "MARK2", "MARK3"]


@pytest.mark.parametrize(
    ("reply", "flaw"),
    [(FILLER * 99, "over_limit"), ("It ends in the", "cut_off"), (Reply("It ends.", Outcome.CUT_OFF), "cut_off")],
)
def test_a_reply_that_stays_bad_is_asked_for_six_times_and_marked(tokenizer, reply, flaw):
    steps, requests = summarize(tokenizer, "hierarchical", book(1), lambda r: reply)
    budgets = [words_asked(request) for request in requests]
    assert budgets == sorted(set(budgets), reverse=True)
    assert (len(budgets), steps[-1].flaw) == (6, flaw)


def test_empty_replies_fail_the_book(tokenizer):
    with pytest.raises(CallFailed, match="6 empty replies"):
        summarize(tokenizer, "incremental", book(1), lambda r: "")


def test_tags_copied_from_the_prompt_are_dropped(tokenizer):
    steps, _ = summarize(tokenizer, "incremental", book(1), lambda r: "<summary>\nShe left.</summary>")
    assert steps[-1].text == "She left."


@pytest.mark.parametrize(("cleaned", "expected"), [("She left.", "She left."), ("", "In this part, she left.")])
def test_clean_up_is_kept_only_if_it_works(tokenizer, cleaned, expected):
    def reply(request):
        return cleaned if request.step == "clean-up" else "In this part, she left."

    assert summarize(tokenizer, "hierarchical", book(1), reply, clean_up=True)[0][-1].text == expected


@settings(max_examples=60)
@given(
    method=st.sampled_from(CHUNKED),
    window=st.integers(500, 2500),
    chunk=st.integers(40, 500),
    limit=st.integers(20, 400),
    length=st.sampled_from([1, 10, 150]),
)
def test_every_run_that_is_allowed_ends_within_the_window(tokenizer, method, window, chunk, limit, length):
    sizes = {"context_window": window, "chunk_size": chunk, "summary_tokens": limit}
    try:
        steps, requests = summarize(tokenizer, method, book(14), lambda r: FILLER * length, **sizes)
    except Refused:
        assume(False)
    assert steps[-1].text
    assert all(tokenizer.count(request.text) + request.reply_tokens <= window for request in requests)


@pytest.mark.parametrize("method", CHUNKED)
def test_settings_that_cannot_work_are_refused(tokenizer, method):
    with pytest.raises(Refused, match="too small for chunks of 4096"):
        check_recipe(method, Recipe(prompts=PROMPTS, tokenizer=tokenizer, context_window=4096, chunk_size=4096))


@pytest.mark.parametrize(("chunk", "window"), [(2048, 8192), (4096, 8192), (88_000, 100_000)])
@pytest.mark.parametrize("method", CHUNKED)
def test_the_papers_settings_work_and_are_estimated(tokenizer, method, chunk, window):
    recipe = Recipe(prompts=PROMPTS, tokenizer=tokenizer, context_window=window, chunk_size=chunk)
    check_recipe(method, recipe)
    assert (
        190_000 / chunk
        < estimate_book(method, recipe, 190_000).calls
        < 190_000 / chunk * (1.2 if method == "hierarchical" else 2) + 3
    )


@pytest.mark.parametrize("template", ["{text.__class__}", "{text} {other}", "{text} {", "no slot", "{text:>99999999}"])
def test_a_prompt_with_wrong_slots_is_refused(tokenizer, template):
    with pytest.raises(Refused, match="prompt"):
        check_recipe("hierarchical", Recipe(prompts=PROMPTS | {"chunk": template}, tokenizer=tokenizer))
