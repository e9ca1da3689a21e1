"""`fit`, against published counts, file sizes and speeds."""

import csv
import json

import pytest
from machines import RTX_3090, Machine
from pytest import approx

GIB, MIB = 2**30, 2**20


def values(owner):
    return {key: fact["value"] for key, fact in owner["facts"].items()}


def fit(gpugauge, *words):
    report = json.loads(gpugauge("fit", *words, "--json").out)
    return values(report) | values(report["devices"][0])


def words_of(result):
    return " ".join(result.out.split())


def test_each_model_has_its_published_parameters(gpugauge, source_dir):
    with open(source_dir / "data/language_models.csv") as table:
        rows = list(csv.DictReader(table))
    assert gpugauge("fit", "--list").out.splitlines() == [row["name"] for row in rows]
    for row in rows:
        model = fit(gpugauge, row["name"], "4090")
        assert model["llm_name"] == row["name"]
        assert model["llm_parameters"] / 1e9 == approx(float(row["published_b"]), rel=0.01)


@pytest.mark.parametrize(
    ("typed", "name", "form"),
    [
        ("llama3.1:8b-instruct-q8_0 4090", "Llama 3.1 8B", "Q8_0"),
        ("meta-llama/Meta-Llama-3-70B-Instruct h100 sxm", "Llama 3 70B", "Q4_K_M"),
        ("llama 2 7b 2x 3090", "Llama 2 7B", "Q4_K_M"),
        ("Qwen/Qwen3-32B-AWQ rtx 4090", "Qwen 3 32B", "AWQ"),
        ("deepseek r1 b200", "DeepSeek R1", "Q4_K_M"),
        ("gpt-oss:20b 4090 --bits 4", "gpt-oss-20b", "MXFP4"),
        ("8x7b 4090 --bits 16", "Mixtral 8x7B", "FP16"),
    ],
)
def test_names_as_people_type_them(gpugauge, typed, name, form):
    model = fit(gpugauge, *typed.split())
    assert (model["llm_name"], model["llm_format"]) == (name, form)


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("lama3.1-8b 4090", "did you mean Llama 3.1 8B"),
        ("llama 3.1 9b 4090", "no model or file 'llama 3.1 9b'"),
        ("gemma3 4090", "could be Gemma 3 1B, Gemma 3 4B"),
        ("3b-a30b 4090", "no model's size"),
        ("70b 4090 --bits 0", "Q4_K_M"),
        ("70b 4090 --context much", "8192 or 32k"),
        ("70b 4099", "4099"),
    ],
)
def test_bad_input_is_named(gpugauge, typed, message):
    assert message in " ".join(gpugauge("fit", *typed.split(), code=2).err.split())


@pytest.mark.parametrize(
    ("name", "bits", "gib"),
    [
        ("llama3-8b", "4", 4.58),
        ("llama3-70b", "4", 39.59),
        ("llama3-8b", "16", 14.96),
        ("llama2-7b", "q4_0", 3.56),
        ("llama3.2-3b", "4", 1.87),
        ("qwen2.5-7b", "4", 4.36),
        ("gpt-oss-20b", "4", 11.27),
        # As llama-bench prints them. These have rows that are no multiple of 256 weights.
        ("qwen2.5-0.5b", "4", 373.71 / 1024),
        ("gemma3-1b", "4", 762.49 / 1024),
        ("deepseek-v2-lite", "4", 9.65),
    ],
)
def test_weights_are_as_large_as_the_published_files(gpugauge, name, bits, gib):
    size = fit(gpugauge, name, "4090", "--bits", bits)["llm_weights_bytes"]
    assert size == approx(gib * GIB, rel=0.015)


# Of Llama 3.1 8B, from llama.cpp's tools/quantize/README.md.
BITS = {"IQ1_S": 2.0042, "IQ2_XXS": 2.3824, "IQ3_XXS": 3.2548, "IQ4_XS": 4.4597, "Q2_K": 3.1593}
BITS |= {"Q3_K_S": 3.6429, "Q3_K_M": 3.9960, "Q3_K_L": 4.2979, "Q4_K_S": 4.6672, "Q4_K_M": 4.8944}
BITS |= {"Q5_K_S": 5.5704, "Q5_K_M": 5.7036, "Q6_K": 6.5633, "Q8_0": 8.5008}


@pytest.mark.parametrize("form", BITS)
def test_formats_have_their_published_bits(gpugauge, form):
    model = fit(gpugauge, "llama3.1-8b", "4090", "--bits", form)
    bits = 8 * model["llm_weights_bytes"] / model["llm_parameters"]
    assert bits == approx(BITS[form], rel=0.012)


# docs/performance.md names the sources.
@pytest.mark.parametrize(
    ("name", "bits", "card", "published", "share"),
    [
        ("llama3-8b", "4", "rtx 3070", 72.79, 0.75),
        ("llama3-8b", "4", "rtx 4090", 130.58, 0.60),
        ("llama3-8b", "16", "rtx 4080", 40.58, 0.85),
        ("llama3-70b", "4", "2x rtx 4090", 19.22, 0.80),
        ("llama2-7b", "16", "h100 pcie", 83.32, 0.54),
        ("qwen3-30b-a3b", "q4_0", "rtx 4090", 205.87, 0.37),
        ("deepseek-v2-lite", "q4_0", "rtx 3090", 180.89, 0.28),
    ],
)
def test_published_speeds_stay_under_the_bound(gpugauge, name, bits, card, published, share):
    bound = fit(gpugauge, name, card, "--bits", bits)["fit_tokens_per_second"]
    assert published / bound == approx(share, abs=0.01)


def test_a_size_says_what_it_assumes(gpugauge):
    model = fit(gpugauge, "30b-a3b", "4090")
    assert (model["llm_parameters"], model["llm_active_parameters"]) == approx((30e9, 3e9))
    text = words_of(gpugauge("fit", "70b", "3090", "2x", "3090"))
    assert text.startswith("It does not fit on one NVIDIA GeForce RTX 3090. It needs 2 of them.")
    assert "It fits across the 2" in text and "assumes a dense model" in text


GPT_2 = {"model_type": "gpt2", "n_embd": 768, "n_layer": 12, "n_head": 12, "vocab_size": 50257}
GPT_2 |= {"n_positions": 1024, "n_inner": None}
LLAMA = {"hidden_size": 4096, "num_hidden_layers": 32, "num_attention_heads": 32}
LLAMA |= {"num_key_value_heads": 8, "intermediate_size": 14336, "vocab_size": 128256}
SHARED = {"hidden_size": 2048, "num_hidden_layers": 24, "num_attention_heads": 16}
SHARED |= {"intermediate_size": 5632, "vocab_size": 151936, "num_experts": 60}
SHARED |= {"num_experts_per_tok": 4, "moe_intermediate_size": 1408}
SHARED |= {"shared_expert_intermediate_size": 5632}
SHARED |= {"sliding_window": 16, "use_sliding_window": False}


@pytest.mark.parametrize(
    ("config", "billions", "cache"),
    [
        (GPT_2, 0.1244, 36 * MIB),
        (LLAMA, 8.03, GIB),
        (LLAMA | {"sliding_window": 4096}, 8.03, GIB / 2),
        (SHARED, 14.3, 1.5 * GIB),
        ("latent-experts.json", 671, 61 * 576 * 2 * 8192),
        ("nested-window.json", 3.88, 4096 * (5 * 8192 + 29 * 1024)),
    ],
)
def test_a_config_is_counted(gpugauge, fixtures, tmp_path, config, billions, cache):
    is_file = isinstance(config, str)
    text = (fixtures / "models" / config).read_text() if is_file else json.dumps(config)
    (tmp_path / "config.json").write_text(text, encoding="utf-8-sig")
    model = fit(gpugauge, ".", "4090")
    assert model["llm_parameters"] / 1e9 == approx(billions, rel=0.003)
    assert model["llm_kv_cache_bytes"] == cache


def test_a_quantised_config_keeps_its_tables_wide(gpugauge, tmp_path):
    settings = {"quant_method": "awq", "bits": 4, "group_size": 128}
    (tmp_path / "c.json").write_text(json.dumps(LLAMA | {"quantization_config": settings}))
    assert fit(gpugauge, "c.json", "4090")["llm_weights_bytes"] == approx(5.73e9, rel=0.003)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"is_encoder_decoder": True}, "is_encoder_decoder"),
        ({"model_type": "bert"}, "'bert'"),
        ({"layer_types": ["linear_attention"]}, "linear_attention"),
        ({"hidden_size": "wide"}, "'hidden_size'"),
        ({"vocab_size": None}, "'vocab_size'"),
        ({"num_local_experts": 8}, "num_experts_per_tok"),
        ({"quantization_config": {"quant_method": "new"}}, "--bits"),
    ],
)
def test_what_cannot_be_counted_is_refused(gpugauge, tmp_path, change, message):
    (tmp_path / "c.json").write_text(json.dumps(LLAMA | change))
    assert message in gpugauge("fit", "c.json", "4090", code=2).err


def test_a_live_card_is_measured(gpugauge, play):
    play(Machine([RTX_3090, RTX_3090], host_bytes=100 * MIB))
    result = gpugauge("fit", "llama3.3-70b", "-o", "fit.json")
    assert words_of(result).startswith("It fits across the 2 NVIDIA GeForce RTX 3090 GPUs")
    report = gpugauge.read("fit.json")
    card = report["devices"][0]
    (read,) = card["measurements"].values()
    bound = read["value"] / values(report)["llm_read_per_token_bytes"]
    assert values(card)["fit_tokens_per_second"] == approx(bound)


def test_spec_names_no_speed(gpugauge):
    assert "tokens/s" not in gpugauge("spec", "b200", "--verbose").out
