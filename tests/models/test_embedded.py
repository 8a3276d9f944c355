import logging
import math
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from flare.errors import InputError, ModelError
from flare.models import devices, hub, loading
from flare.models.embedded import EmbeddedModel
from flare.records import Message, Request
from flare.settings import Settings
from tests.models.servers import MODEL

FACT = "The lighthouse at Port Ellery was built in 1871 from grey granite and is 42 metres tall."
COPY = Request((Message("user", f"Copy this sentence: {FACT}"),), "The lighthouse", hint=FACT)


def count_passes(model):
    passes, forward = [], model._network.forward
    model._network.forward = lambda *arguments: passes.append(arguments) or forward(*arguments)
    return passes


@pytest.mark.real
def test_speculation_gives_stock_output_and_true_logprobs_in_fewer_passes(monkeypatch):
    monkeypatch.setattr(devices, "cpu_has_bfloat16", lambda: False)
    model = EmbeddedModel(MODEL, "cpu", Settings(quantize="none"))
    passes = count_passes(model)
    reply = model.generate(COPY)
    assert len(passes) < len(reply.tokens) / 2

    tokenizer = AutoTokenizer.from_pretrained(hub.fetch_model(MODEL))
    stock = AutoModelForCausalLM.from_pretrained(hub.fetch_model(MODEL), dtype=torch.float32)
    turn = [{"role": "user", "content": COPY.messages[0].content}]
    prompt = tokenizer.apply_chat_template(turn, tokenize=False, add_generation_prompt=True) + COPY.prefix
    ids = tokenizer.encode(prompt + reply.text)
    with torch.inference_mode():
        best = stock(torch.tensor([ids])).logits[0, -len(reply.tokens) - 1 : -1].log_softmax(-1).max(-1)
    assert best.indices.tolist() == ids[-len(reply.tokens) :]
    assert [token.logprob for token in reply.tokens] == pytest.approx(best.values.tolist(), abs=1e-3)


@pytest.mark.real
def test_speculation_can_be_turned_off_and_changes_no_int8_reply():
    plain, guessing = (EmbeddedModel(MODEL, "cpu", Settings(speculate=on)) for on in (False, True))
    assert "int8" in plain.description
    passes = count_passes(plain)
    reply = plain.generate(COPY)
    assert len(passes) == reply.usage.generated_tokens == len(reply.tokens) + 1
    assert guessing.generate(COPY).text == reply.text
    sampled = replace(COPY, temperature=0.7, seed=3, max_tokens=12)
    assert guessing.generate(sampled).text == plain.generate(sampled).text


@pytest.mark.real
@pytest.mark.parametrize(("quantize", "tolerance"), [("none", 1e-3), ("int8", 0.1)])
def test_requests_given_together_get_their_own_replies_in_fewer_passes(monkeypatch, quantize, tolerance):
    monkeypatch.setattr(devices, "cpu_has_bfloat16", lambda: False)
    facts = (FACT, "Mill Lane was paved in 1920 with setts from Tarn quarry.", "Bees sleep.")
    requests = [Request((Message("user", f"Copy this sentence: {fact}"),), fact.split()[0]) for fact in facts]
    requests += [
        requests[1],
        replace(COPY, max_tokens=1),
        replace(COPY, temperature=0.5, seed=1, max_tokens=6),
    ]
    apart, together = (EmbeddedModel(MODEL, "cpu", Settings(quantize=quantize)) for _ in range(2))
    passes = [count_passes(model) for model in (apart, together)]
    expected, replies = list(map(apart.generate, requests)), together.generate_all(requests)
    assert len(passes[1]) < len(passes[0])
    for reply, alone in zip(replies, expected, strict=True):
        assert quantize == "int8" or (reply.text, reply.finish) == (alone.text, alone.finish)
        for token, own in zip(reply.tokens, alone.tokens, strict=False):
            assert math.exp(token.logprob) == pytest.approx(math.exp(own.logprob), abs=tolerance)
            # Rounding to 8 bits may tip a near tie.
            if token.text != own.text:
                break

    begun = "".join(token.text for token in replies[1].tokens[:5])
    rest = together.generate(replace(requests[1], prefix=requests[1].prefix + begun))
    assert rest.usage.cached_tokens == rest.usage.prompt_tokens - 1
    assert quantize == "int8" or begun + rest.text == replies[1].text


@pytest.mark.real
def test_a_cached_model_needs_no_network(monkeypatch):
    folder = hub.fetch_model(MODEL)
    monkeypatch.setattr(hub, "_listing", None)
    assert hub.fetch_model(MODEL) == hub.fetch_model(folder) == folder


@pytest.mark.real
@pytest.mark.parametrize("damaged", ["model.safetensors", "config.json", "tokenizer.json"])
def test_a_damaged_model_is_bad_input(tmp_path, damaged):
    folder = shutil.copytree(
        hub.fetch_model(MODEL), tmp_path / "model", copy_function=lambda a, b: Path(b).symlink_to(a)
    )
    (folder / damaged).unlink()
    (folder / damaged).write_text("{half")
    with pytest.raises(InputError, match="download them again"):
        EmbeddedModel(str(folder), "cpu", Settings())


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("", "no model folder"),
        ("./gone", "no model folder"),
        ("a b", "no model folder"),
        (".", "config.json"),
        ("m.gguf", "llama.cpp"),
    ],
)
def test_a_name_that_is_no_model(tmp_path, name, message):
    (tmp_path / "m.gguf").touch()
    with pytest.raises(InputError, match=message):
        hub.fetch_model(name)


@pytest.mark.parametrize(("status", "kind"), [(404, InputError), (401, InputError), (503, ModelError)])
def test_the_hub_failing(monkeypatch, status, kind):
    def fail(*_, **__):
        error = OSError("refused")
        error.response = type("Response", (), {"status_code": status})
        raise error

    monkeypatch.setattr("huggingface_hub.HfApi.model_info", fail)
    with pytest.raises(kind, match="nobody/nothing"):
        hub.fetch_model("nobody/nothing")


def test_only_one_set_of_weights_is_downloaded():
    files = [
        "config.json",
        "model.safetensors",
        "pytorch_model.bin",
        "onnx/model.onnx",
        "spm.model",
        "tf_model.h5",
    ]
    assert hub._needed(files) == ["config.json", "spm.model", "model.safetensors"]
    assert hub._needed(["config.json", "pytorch_model.bin"]) == ["config.json", "pytorch_model.bin"]
    assert hub._needed(["config.json", "model.gguf"]) == []


@pytest.mark.parametrize("device", ["tpu", "cuda:x", "cuda:99"])
def test_a_bad_device(device):
    with pytest.raises(InputError, match="--device"):
        devices.choose_device(device)


def test_quantising_needs_the_cpu():
    with pytest.raises(InputError, match="--device cpu"):
        EmbeddedModel(MODEL, "cuda:0", Settings(quantize="int8"))


@pytest.mark.parametrize(
    ("device", "threads", "memory", "size"),
    [
        ("cpu", 2, 64, "360M"),
        ("cpu", 16, 4, "360M"),
        ("cpu", 16, 32, "1.7B"),
        ("cuda:0", 2, 24, "3B"),
        ("mps", 8, 16, "1.7B"),
    ],
)
def test_the_default_model_suits_the_hardware_and_is_announced(
    monkeypatch, caplog, device, threads, memory, size
):
    monkeypatch.setattr(logging.getLogger("flare"), "propagate", True)
    monkeypatch.setattr(loading, "choose_device", lambda _: device)
    monkeypatch.setattr(loading, "cpu_threads", lambda: threads)
    monkeypatch.setattr(loading, "memory_gb", lambda _: memory)
    monkeypatch.setattr("flare.models.embedded.EmbeddedModel", lambda name, *_: name)
    with caplog.at_level(logging.INFO, "flare"):
        name = loading.load_model(Settings())
    assert size in name
    assert name in caplog.text
