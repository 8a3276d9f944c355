"""Each way in which real servers are known to differ or mislead."""

import logging
import math

import pytest

from flare.errors import ContextOverflowError, ModelError
from flare.models.probe import probe
from flare.records import Message, Request, Usage
from tests.models.servers import Answer, chunk, entry, saying

HELLO = (Message("user", "Hello"),)
ALL = Request(HELLO, until="end")
END = chunk("", finish="stop")


def native(rendered="<user>Hello<assistant>"):
    return {"/tokenize": {"tokens": [1, 2]}, "/detokenize": {"prompt": rendered}}


def arrays(text, tokens, logprobs, finish=None, **more):
    logged = {"tokens": tokens, "token_logprobs": logprobs, "top_logprobs": None, "text_offset": [-1]}
    return {"choices": [{"text": text, "logprobs": logged, "finish_reason": finish} | more]}


def usage(prompt, generated, **more):
    return {"choices": [], "usage": {"prompt_tokens": prompt, "completion_tokens": generated} | more}


def pairs(reply):
    return [(token.text, token.logprob) for token in reply.tokens]


@pytest.mark.parametrize(
    "events",
    [
        pytest.param([arrays("", [""], [-3]), arrays("ő", ["ő"], [-1])], id="vLLM's empty fragments"),
        pytest.param([arrays("ő", ["Å", "\x91"], [-3, -1])], id="SGLang's Latin-1"),
        pytest.param([arrays("", ["Å"], [-3]), arrays("ő", ["\x91"], [-1])], id="Latin-1, one at a time"),
        pytest.param([arrays("ő", ["\ufffd", "\ufffd"], [-3, -1])], id="replacement characters"),
        pytest.param(
            [chunk("ő", entry("\\xc5", -3, bytes=[0xC5]), entry("\\x91", -1, bytes=[0x91]))], id="bytes"
        ),
    ],
)
def test_fragments_of_a_character_merge_and_keep_the_lowest_logprob(scripted, events):
    model, _ = scripted([chunk("K"), *events, chunk("!"), END])
    assert pairs(model.generate(ALL)) == [("K", -0.5), ("ő", -3), ("!", -0.5)]


def test_the_end_of_text_token_is_kept_out_of_the_confidence(scripted):
    model, _ = scripted([chunk("Yes"), chunk("", entry("<|im_end|>", -9), finish="stop", stop_reason=None)])
    reply = model.generate(ALL)
    assert (pairs(reply), reply.finish) == ([("Yes", -0.5)], "end")


def test_the_end_of_text_token_is_dropped_when_special_tokens_are_kept(scripted):
    model, script = scripted(
        [arrays("[Relevant]</s>", ["[Relevant]", "</s>"], [-1, -2], "stop", stop_reason=None)]
    )
    assert model.generate(Request(HELLO, " there", raw=True)).text == "[Relevant]"
    sent = script.generations[0].body
    assert (sent["prompt"], sent["skip_special_tokens"], sent["add_special_tokens"]) == (
        "Hello there",
        False,
        True,
    )


def test_text_that_lags_behind_its_tokens_is_aligned(scripted):
    events = [arrays("On", ["One", " two"], [-1, -2]), arrays("e two", [], []), END]
    assert pairs(scripted(events)[0].generate(ALL)) == [("One", -1), (" two", -2)]


def test_tokens_that_lost_their_spaces_get_them_back(scripted):
    events = [arrays(" One two", ["One", "two"], [-1, -2]), END]
    assert pairs(scripted(events)[0].generate(ALL)) == [(" One", -1), (" two", -2)]


def test_tokens_that_do_not_spell_the_text_fail_loudly(scripted):
    model, _ = scripted([arrays("Paris", ["token_id:7042"], [-1]), END])
    with pytest.raises(ModelError, match="do not spell"):
        model.generate(ALL)


def test_the_token_that_completed_a_stop_string_is_the_look_ahead(scripted):
    last = arrays(". ", [".", " Then", " more"], [-1, -9, -9], "stop", stop_reason=". ")
    model, script = scripted(
        [chunk("It rained"), last, usage(7, 4, prompt_tokens_details={"cached_tokens": 5})]
    )
    reply = model.generate(Request(HELLO))
    assert (reply.text, reply.finish, reply.usage) == ("It rained.", "stop", Usage(1, 7, 5, 4))
    assert script.generations[0].body["include_stop_str_in_output"]


def test_a_stop_at_an_abbreviation_is_continued_within_the_budget(scripted):
    first = [arrays("the U.S. ", ["the", " U.S.", " state"], [-1] * 3, "stop", stop_reason=". ")]
    model, script = scripted(first, saying(" grew", ".", " Then", " it"))
    assert model.generate(Request(HELLO, "So ", max_tokens=20)).text == "the U.S. state grew."
    again = script.generations[1].body
    assert (again["messages"][-1]["content"], again["max_tokens"]) == ("So the U.S. state", 17)


def test_a_prefill_never_ends_in_whitespace_and_endless_whitespace_ends(scripted):
    def blank_lines(seen):
        if "stop" in seen.body:
            return [chunk("\n", finish="stop", stop_reason="\n")]
        return saying(*"\n" * seen.body["max_tokens"], finish="length")

    model, script = scripted(blank_lines)
    assert model.generate(Request(HELLO, "So", until="line")).finish == "length"
    assert [seen.body["messages"][-1]["content"] for seen in script.generations] == ["So"] * 3


def test_no_more_than_four_stop_strings_are_sent_and_all_are_honoured(scripted):
    model, script = scripted(saying("a", "f", "g"))
    assert model.generate(Request(HELLO, stop=tuple("bcdef"))).text == "af"
    assert len(script.generations[0].body["stop"]) == 4


def test_llama_cpp_gets_no_stop_strings_and_never_zero_logprobs(scripted):
    timings = {"timings": {"cache_n": 5, "prompt_n": 2, "predicted_n": 3}}
    events = [chunk("It rained"), chunk("."), chunk(" Then") | timings, "never read"]
    model, script = scripted(events, owner="llamacpp", routes={"/apply-template": {"prompt": "P"}})
    assert model.generate(Request(HELLO)).usage == Usage(1, 7, 5, 3)
    sent = script.generations[0].body
    assert "stop" not in sent
    assert (sent["prompt"], sent["logprobs"], sent["repeat_penalty"]) == ("P", 1, 1)


def test_it_hangs_up_once_it_knows_that_no_cached_count_will_come(scripted):
    running = {"usage": usage(7, 3)["usage"]}
    sentence = [chunk("It rained"), chunk("."), chunk(" Then") | running]
    model, _ = scripted([*sentence, END, usage(7, 9)], [*sentence, END, usage(7, 9)], owner="sglang")
    assert [model.generate(Request(HELLO)).usage.generated_tokens for _ in range(2)] == [9, 3]


def test_no_sampling_field_is_left_to_the_server(scripted):
    model, script = scripted(saying("a"))
    model.generate(ALL)
    neutral = {
        "temperature": 0,
        "top_p": 1,
        "top_k": -1,
        "min_p": 0,
        "repetition_penalty": 1,
        "max_tokens": 64,
    }
    neutral |= {"frequency_penalty": 0, "presence_penalty": 0, "return_tokens_as_token_ids": False}
    assert neutral.items() <= script.generations[0].body.items()


def test_the_rendered_template_is_continued_with_its_whitespace_and_one_bos(scripted):
    model, script = scripted(saying("a"), routes=native())
    for _ in range(2):
        model.generate(Request(HELLO, "One.\n\n"))
    sent = script.generations[0].body
    assert (sent["prompt"], sent["add_special_tokens"]) == ("<user>Hello<assistant>One.\n\n", False)
    renderings = [seen.body for seen in script.seen if seen.path == "/tokenize"]
    assert [body["chat_template_kwargs"] for body in renderings] == [{"enable_thinking": False}] * 2


@pytest.mark.parametrize(("prefix", "prefilled"), [("", False), ("\n", False), ("So", True)])
def test_chat_prefill_sends_both_flags_and_is_never_empty(scripted, prefix, prefilled):
    model, script = scripted(saying("a"))
    model.generate(Request(HELLO, prefix))
    sent = script.generations[0].body
    assert (sent["continue_final_message"], sent["add_generation_prompt"]) == (prefilled, not prefilled)
    assert len(sent["messages"]) == 1 + prefilled
    assert (sent["top_logprobs"], sent["chat_template_kwargs"]) == (1, {"enable_thinking": False})
    assert "include_reasoning" not in sent


@pytest.mark.parametrize(
    ("rendered", "added"),
    [("A<think>\n", "\n</think>\n\n"), ("<|start|>assistant", "<|channel|>final<|message|>")],
)
def test_templates_that_always_think_are_closed(scripted, rendered, added):
    model, script = scripted(saying("a"), routes=native(rendered))
    model.generate(Request(HELLO, "So"))
    assert script.generations[0].body["prompt"] == f"{rendered}{added}So"


@pytest.mark.parametrize("events", [saying("<think>", "Hm"), [{"choices": [{"delta": {"reasoning": "Hm"}}]}]])
def test_thinking_is_an_error(scripted, events):
    with pytest.raises(ModelError, match="thinks"):
        scripted(events)[0].generate(ALL)


@pytest.mark.parametrize("sentinel", [-9999, -3.4e38])
def test_impossible_is_clamped(scripted, sentinel):
    (token,) = scripted([chunk("a", entry("a", sentinel)), END])[0].generate(ALL).tokens
    assert token.logprob == -100


@pytest.mark.parametrize(
    ("events", "message"),
    [
        ([{"choices": [{"text": "a", "logprobs": None}]}, END], "without log-probabilities"),
        ({"choices": [{"message": {"content": "a"}, "finish_reason": "stop"}]}, "without log-probabilities"),
        ([chunk("a b", entry("a"), finish="stop")], "without log-probabilities"),
        ([arrays("a", ["a"], [None]), END], "log-probability"),
        ([arrays("a", ["a"], [math.nan]), END], "log-probability"),
        ([arrays("a", ["a"], [17.5]), END], "raw_logprobs"),
    ],
)
def test_missing_logprobs_and_logits_are_never_confidence(scripted, events, message):
    model, script = scripted(events)
    with pytest.raises(ModelError, match=message):
        model.generate(ALL)
    assert len(script.generations) == 1


def test_a_sampled_token_is_not_taken_for_the_likeliest(scripted):
    model, _ = scripted([chunk("b", entry("b", -2, top_logprobs=[entry("b", -2), entry("a", -1)])), END])
    assert model.generate(Request(HELLO, alternatives=50)).tokens[0].alternatives == (("a", -1), ("b", -2))


@pytest.mark.parametrize(
    "error",
    [
        {"message": "This model's maximum context length is 4096 tokens.", "param": "input_tokens"},
        {"message": "The decoder prompt is longer than the maximum model length of 4096."},
        {"message": "too long", "type": "exceed_context_size_error"},
        {"message": "The input (9 tokens) is longer than the model's context length (8 tokens)."},
    ],
)
def test_each_wording_of_overflow(scripted, error):
    with pytest.raises(ContextOverflowError):
        scripted(Answer({"error": error}, 400))[0].generate(ALL)


def test_a_reply_that_the_server_would_cut_in_silence_is_an_overflow(scripted):
    with pytest.raises(ContextOverflowError):
        scripted([usage(4090, 0), *saying("a", finish="length")])[0].generate(ALL)


def test_ollama_gets_chat_and_never_a_prompt_that_it_would_cut(scripted):
    model, script = scripted(saying("a"), owner="library", context=None)
    model.generate(ALL)
    with pytest.raises(ContextOverflowError):
        model.generate(Request((Message("user", "word " * 4000),)))
    assert [seen.path for seen in script.generations] == ["/v1/chat/completions"]


def test_a_strict_server_gets_only_standard_fields_and_a_warning(scripted, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("flare"), "propagate", True)
    refusal = Answer({"error": {"message": "Unrecognized request argument supplied: top_k"}}, 400)
    model, script = scripted(lambda seen: refusal if "top_k" in seen.body else saying("a"), owner="openai")
    assert [model.generate(Request(HELLO, "So")).text for _ in range(2)] == ["a", "a"]
    assert len(script.generations) == 3
    assert caplog.text.count("not continue") == 1


def test_a_template_without_a_system_role(scripted):
    model, script = scripted(Answer({"error": {"message": "System role not supported"}}, 400), saying("a"))
    model.generate(Request((Message("system", "Be brief."), *HELLO)))
    assert script.generations[1].body["messages"] == [{"role": "user", "content": "Be brief.\n\nHello"}]


def test_bias_is_applied_here_when_speculation_forbids_it(scripted):
    refusal = Answer({"error": {"message": "logit_bias is not yet supported with speculative decoding"}}, 400)
    choice = entry(" b", -1, top_logprobs=[entry(" b", -1), entry(" [", -2)])
    routes = native() | {"/tokenize": {"tokens": [1]}}
    model, script = scripted(refusal, [chunk(" b", choice), *saying(" void")], saying("S"), routes=routes)
    assert pairs(model.generate(Request(HELLO, "a", bias={" [": 2}))) == [(" [", -2), ("S", -0.5)]
    assert script.generations[-1].body["prompt"].endswith("a [")


def test_the_probe_notices_a_server_that_answers_a_prefill(scripted):
    with pytest.raises(ModelError, match="does not continue"):
        probe(scripted(saying("One", ",", " two"))[0])
