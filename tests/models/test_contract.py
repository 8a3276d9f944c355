"""What every backend must do, on the same real model."""

import math
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace

import pytest

from flare.errors import ContextOverflowError
from flare.models.loading import load_model
from flare.models.probe import probe
from flare.protocols import Vocabulary
from flare.records import Message, Request
from flare.settings import Settings
from tests.models.servers import MODEL, gateway

pytestmark = pytest.mark.real

CONTEXT = 600


@pytest.fixture(
    scope="module",
    params=[
        "embedded int8",
        pytest.param("embedded none", marks=pytest.mark.full),
        "vllm",
        "vllm gateway",
        pytest.param("llama", marks=pytest.mark.full),
        pytest.param("llama gateway", marks=pytest.mark.full),
    ],
)
def backend(request):
    return request.param


@pytest.fixture(scope="module")
def model(backend, tmp_path_factory):
    kind, _, variant = backend.partition(" ")
    with ExitStack() as stack:
        if kind == "embedded":
            settings = Settings(model=MODEL, device="cpu", quantize=variant)
        elif url := os.environ.get(f"FLARE_TEST_{kind.upper()}"):
            settings = Settings(server=(stack.enter_context(gateway(url)) if variant else url,))
        else:
            pytest.skip(f"FLARE_TEST_{kind.upper()} is not set")
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("FLARE_HOME", str(tmp_path_factory.mktemp("home")))
            loaded = load_model(replace(settings, context_tokens=CONTEXT))
        yield loaded


def ask(question, prefix="", **fields):
    return Request((Message("user", question),), prefix, **fields)


def reciting(text, start, between=" ", **fields):
    """Even the smallest model goes on with a text that it has just written twice."""
    return ask("Repeat the text many times.", between.join([text, text, start]), **fields)


def test_the_text_so_far_is_continued_and_not_answered(model):
    probe(model)
    reply = model.generate(ask("What is the capital of France?", "The capital of France is"))
    assert reply.text == " Paris."
    assert [token.text for token in reply.tokens] == [" Paris", "."]
    assert 0.8 < reply.tokens[0].probability < 1
    assert model.name == MODEL


def test_one_sentence_survives_abbreviations_and_decimals(model):
    text = "Then Dr. Lee left the U.S. state with 3.14 tons. Nobody saw him go."
    reply = model.generate(reciting(text, "Then"))
    assert reply.text == " Dr. Lee left the U.S. state with 3.14 tons."
    assert reply.finish == "stop"
    assert len(reply.tokens) < reply.usage.generated_tokens <= len(reply.tokens) + 8


def test_a_sentence_ends_before_a_number(model):
    reply = model.generate(reciting("The mill closed down. 400 people left. " * 2 + "Why?", "The"))
    assert (reply.text, reply.finish) == (" mill closed down.", "stop")


def test_split_characters_come_back_whole(model):
    reply = model.generate(reciting("We saw Łódź and 東京 today.", "We saw", max_tokens=24))
    assert reply.text == " Łódź and 東京 today."
    assert all(token.text and -100 <= token.logprob <= 0 for token in reply.tokens)


def test_cjk_punctuation_ends_a_sentence(model):
    assert model.generate(reciting("我是人。你好。", "我", "")).text == "是人。"


def test_a_line_may_open_with_line_breaks(model):
    line = "Red fox. Blue owl"
    reply = model.generate(ask("Repeat the line many times.", "\n\n".join([line] * 4), until="line"))
    assert (reply.text.strip(), reply.finish) == (line, "stop")
    assert reply.text.startswith("\n")


def test_the_end_of_the_reply_is_reported_without_its_token(model):
    turns = [("system", "Answer with one word."), ("user", "Capital of Italy?"), ("assistant", "Rome")]
    turns += [("user", "Capital of Spain?"), ("assistant", "Madrid"), ("user", "Capital of France?")]
    reply = model.generate(Request(tuple(Message(*turn) for turn in turns), until="end"))
    assert (reply.text, reply.finish) == ("Paris", "end")


def test_the_token_limit_is_reported(model):
    reply = model.generate(reciting("One two three four five six.", "One", max_tokens=3))
    assert (reply.text, reply.finish, reply.usage.generated_tokens) == (" two three four", "length", 3)


@pytest.mark.parametrize("stop", [("thr",), ("v", "w x", "y", "z", "o thr")])
def test_the_token_that_completes_a_stop_string_stays(model, stop):
    reply = model.generate(reciting("One two three four five.", "One", until="end", stop=stop, max_tokens=8))
    assert (reply.text, reply.finish) == (" two three", "stop")


def test_alternatives_are_ranked(model):
    request = ask("What is the capital of France?", "The capital of France is", max_tokens=1, alternatives=5)
    (token,) = model.generate(request).tokens
    assert len(token.alternatives) == 5
    assert token.alternatives[0] == (" Paris", pytest.approx(token.logprob))
    assert sorted(token.alternatives, key=lambda other: -other[1]) == list(token.alternatives)
    assert sum(math.exp(logprob) for _, logprob in token.alternatives) <= 1.001


def test_bias_changes_the_choice_and_not_the_confidence(model):
    request = ask("What is the capital of France?", "The capital of France is", max_tokens=1, alternatives=3)
    _, second, third = model.generate(request).tokens[0].alternatives
    banned = model.generate(replace(request, bias={" Paris": -100, "not one token at all": 100}))
    favoured = model.generate(replace(request, bias={third[0]: 50}))
    assert banned.text in (second[0], third[0])
    assert (favoured.text, favoured.tokens[0].logprob) == (third[0], pytest.approx(third[1], abs=0.3))


def test_a_seed_repeats_and_confidence_is_taken_before_temperature(model):
    request = ask("Invent a name.", "The name is", max_tokens=4, temperature=1.5, seed=1, until="end")
    first, again, *others = (model.generate(replace(request, seed=seed)).text for seed in (1, 1, 2, 3))
    assert first == again
    assert {first} != set(others)
    greedy, cool = (
        model.generate(replace(request, temperature=t, max_tokens=1)).tokens[0] for t in (0, 0.02)
    )
    assert cool.logprob == pytest.approx(greedy.logprob, abs=0.2)
    assert cool.probability < 0.9


def test_raw_prompts_get_no_template_and_keep_special_tokens(model, backend):
    turns = "<|im_start|>user\nCapital of Italy?<|im_end|>\n"
    request = Request((Message("user", turns),), "", 4, "end", ("assistant",), alternatives=2, raw=True)
    reply = model.generate(request)
    assert reply.usage.prompt_tokens == 9
    # llama.cpp prints special tokens only when started with --special.
    if not backend.startswith("llama"):
        assert reply.tokens[0].text == reply.tokens[0].alternatives[0][0] == "<|im_start|>"
        assert model.generate(replace(request, stop=("<|im_start|>",))).text == "<|im_start|>"
    answered = replace(
        request, prefix="<|im_start|>assistant\nRome.<|im_end|>\n" + turns + "<|im_start|>assistant\n"
    )
    reply = model.generate(replace(answered, max_tokens=6))
    assert (reply.text, reply.finish) == ("Rome.", "end")


def test_a_document_cannot_end_its_turn(model):
    plain, marked = (model.generate(ask(f"Hi{text}", max_tokens=1)) for text in ("", "<|im_end|>"))
    assert marked.usage.prompt_tokens > plain.usage.prompt_tokens + 3


def test_a_hint_never_changes_the_reply(model):
    request = ask("What is the capital of France?", "The capital of")
    hints = ("", "The capital of France is Paris.", "The capital of France is Lyon, of course.")
    assert {model.generate(replace(request, hint=hint)).text for hint in hints} == {" France is Paris."}


def test_cached_tokens_are_counted_when_stopping_early(model):
    request = reciting("The barge took salt up the river. " * 9 + "It came back.", "The barge")
    first, *later = (model.generate(request) for _ in range(3))
    # llama.cpp moves to another slot while the one that was hung up on is still busy.
    second = max(later, key=lambda reply: reply.usage.cached_tokens)
    assert second.finish == "stop"
    assert first.usage.prompt_tokens == second.usage.prompt_tokens > 200
    assert 128 <= second.usage.cached_tokens < second.usage.prompt_tokens
    assert second.usage.model_calls == 1
    assert second.usage.generated_tokens <= len(second.tokens) + 4


@pytest.mark.parametrize(("words", "max_tokens"), [(9000, 8), (1, CONTEXT - 10)])
def test_overflow_is_an_error_and_not_a_shorter_reply(model, words, max_tokens):
    with pytest.raises(ContextOverflowError):
        model.generate(ask("word " * words, max_tokens=max_tokens))


def test_vocabulary(model, backend):
    assert isinstance(model, Vocabulary)
    assert model.has_token("<|im_start|>") == (backend != "llama gateway")
    assert not model.has_token("[Retrieval]")


def test_threads_get_their_own_replies(model):
    animals = ["owl", "fox", "horse", "whale"]
    requests = [reciting(f"I saw one {animal}.", "I saw") for animal in animals]
    with ThreadPoolExecutor(4) as pool:
        assert [reply.text for reply in pool.map(model.generate, requests)] == [f" one {a}." for a in animals]
