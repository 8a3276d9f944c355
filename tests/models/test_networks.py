"""Each way of running a model, against transformers' own forward pass on small random models."""

import copy

import pytest
import torch
import transformers

from flare.errors import FlareError
from flare.models import devices
from flare.models.conversion import Checkpoint, converted
from flare.models.graph_network import GraphNetwork
from flare.models.network import LLAMA_FAMILY, Layout
from flare.models.quantize import quantize_linears
from flare.models.torch_network import TorchNetwork

SIZES = {"vocab_size": 300, "hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4}
SIZES |= {"intermediate_size": 96, "num_key_value_heads": 2, "pad_token_id": 0, "initializer_range": 0.12}
LLAMA3 = {"rope_type": "llama3", "rope_theta": 100.0, "factor": 8.0, "original_max_position_embeddings": 16}
LLAMA3 |= {"low_freq_factor": 1.0, "high_freq_factor": 4.0}
IDS = list(range(5, 290))


def saved(folder, kind, **changes):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, **SIZES | changes)
    model = transformers.AutoModelForCausalLM.from_config(config).eval()
    with torch.no_grad():
        for parameter in model.parameters():
            if parameter.dim() == 1:
                parameter += torch.randn_like(parameter) * 0.2
        model.save_pretrained(folder)
        return model.config, model(torch.tensor([IDS])).logits[0]


def in_pieces(network):
    """A prompt, wrong guesses that are then overwritten, one token, and enough to outgrow the buffers."""
    with torch.inference_mode():
        first = network.forward(IDS[:9], 0, 9)
        if network.rewinds:
            network.forward([1, 2, 3], 9, 1)
        return torch.cat(
            [first, network.forward(IDS[9:10], 9, 1), network.forward(IDS[10:], 10, len(IDS) - 10)]
        )


def packed(network):
    """The first 20 tokens, with another text's tokens lying among the last ten of them."""
    visible = torch.ones(13, 23).tril(10).bool()
    visible[3:, 10:13] = False
    with torch.inference_mode():
        network.forward(IDS[:10], 0, 1)
        return network.forward([1, 2, 3, *IDS[10:20]], 10, 10, Layout([10, 11, 12, *range(10, 20)], visible))


def error(logits, expected):
    return float((logits - expected).norm() / expected.norm())


@pytest.mark.parametrize(
    ("kind", "changes"),
    [
        ("llama", {"tie_word_embeddings": True}),
        ("llama", {"rope_parameters": LLAMA3}),
        ("mistral", {"sliding_window": None}),
        ("qwen2", {}),
        ("qwen3", {"head_dim": 32}),
        ("smollm3", {"no_rope_layers": [1, 0]}),
    ],
)
def test_the_int8_graph_follows_transformers(tmp_path, kind, changes):
    config, expected = saved(tmp_path, kind, **changes)
    checkpoint = Checkpoint(tmp_path, config)
    assert checkpoint.is_convertible
    assert error(in_pieces(GraphNetwork(checkpoint, "int8")), expected) < 0.05
    assert error(packed(GraphNetwork(checkpoint, "int8")), expected[10:20]) < 0.05


@pytest.mark.parametrize("kind", LLAMA_FAMILY)
def test_packed_texts_do_not_see_each_other(tmp_path, monkeypatch, kind):
    monkeypatch.setattr(devices, "cpu_has_bfloat16", lambda: False)
    _, expected = saved(tmp_path, kind, sliding_window=None)
    network = TorchNetwork(tmp_path, "cpu", "none")
    assert network.packs
    assert error(packed(network), expected[10:20]) < 1e-4


def test_int4_is_smaller_and_rougher(tmp_path):
    config, expected = saved(tmp_path, "llama", intermediate_size=2048, initializer_range=0.03)
    checkpoint = Checkpoint(tmp_path, config)
    assert 0.05 < error(in_pieces(GraphNetwork(checkpoint, "int4")), expected) < 0.3
    int4, int8 = (
        sum(f.stat().st_size for f in converted(checkpoint, k).parent.iterdir()) for k in ("int4", "int8")
    )
    assert int4 < 0.75 * int8


@pytest.mark.parametrize(
    ("kind", "changes"), [("llama", {}), ("mistral", {"sliding_window": 6}), ("gpt2", {})]
)
def test_buffered_states_give_what_transformers_gives(tmp_path, kind, changes, monkeypatch):
    monkeypatch.setattr("flare.models.devices.cpu_has_bfloat16", lambda: False)
    config, expected = saved(tmp_path, kind, **changes)
    assert Checkpoint(tmp_path, config).is_convertible == (kind == "llama")
    assert error(in_pieces(TorchNetwork(tmp_path, "cpu", "none")), expected) < 1e-4
    assert error(in_pieces(TorchNetwork(tmp_path, "cpu", "int8")), expected) < 0.05


def test_a_model_with_recurrent_layers_runs_without_rewinding(tmp_path, monkeypatch):
    monkeypatch.setattr("flare.models.devices.cpu_has_bfloat16", lambda: False)
    _, expected = saved(tmp_path, "lfm2", layer_types=["conv", "full_attention"])
    network = TorchNetwork(tmp_path, "cpu", "none")
    assert not network.rewinds
    for _ in range(2):
        assert error(in_pieces(network), expected) < 1e-4


@pytest.mark.parametrize("damaged", ["graph.onnx", "weights.bin"])
def test_a_conversion_is_kept_and_made_again_when_damaged(tmp_path, damaged):
    config, _ = saved(tmp_path, "llama", intermediate_size=2048)
    checkpoint = Checkpoint(tmp_path, config)
    expected = in_pieces(GraphNetwork(checkpoint, "int8"))
    path = converted(checkpoint, "int8")
    made = path.stat().st_mtime_ns
    assert converted(checkpoint, "int8").stat().st_mtime_ns == made
    path.with_name(damaged).write_bytes(path.with_name(damaged).read_bytes()[:1000])
    assert torch.equal(in_pieces(GraphNetwork(checkpoint, "int8")), expected)


def test_an_unwritable_cache_names_the_fix(tmp_path, monkeypatch):
    config, _ = saved(tmp_path, "llama")
    monkeypatch.setenv("FLARE_HOME", str(tmp_path / "config.json"))
    with pytest.raises(FlareError, match="--quantize none"):
        converted(Checkpoint(tmp_path, config), "int8")


@pytest.mark.parametrize(("kind", "tolerance"), [("int8", 0.02), ("int4", 0.12)])
def test_quantised_layers_survive_outliers_and_treat_rows_alone(kind, tolerance):
    torch.manual_seed(0)
    exact = torch.nn.Sequential(torch.nn.Linear(256, 128))
    rows = torch.randn(2, 5, 256)
    rows[..., 7] *= 50
    rows[0, 0] *= 1000
    rows[0, 1] = 0
    rounded = quantize_linears(copy.deepcopy(exact), kind)
    assert not list(rounded.parameters())
    assert error(rounded(rows)[1], exact(rows)[1].detach()) < tolerance
    assert torch.allclose(rounded(rows)[1, 2], rounded(rows[1, 2]), atol=1e-3)
    assert torch.allclose(rounded(rows)[0, 1], exact[0].bias)
