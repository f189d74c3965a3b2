"""Our tower gives what transformers' own classes give."""

import json

import numpy as np
import pytest
import sentencepiece
import torch
import transformers
from PIL import Image
from tiny_encoders import INPUT_SIZE, SIZES, WORDS, tiny_bert, tiny_clip, tiny_siglip

from whenabouts import encoders
from whenabouts.core import devices
from whenabouts.encoders.checkpoint import TWO_SIDED, Checkpoint
from whenabouts.encoders.tokens import tokenizer

SENTENCES = ["A red ball moves left", "the dog", "a zebra sits, then stands!", "the cat"]


@pytest.fixture(params=["packed float32", "plain float32", "bfloat16"])
def tolerance(request, monkeypatch):
    """Take each path that some machine takes, and say how far its vectors may stray."""
    if request.param == "bfloat16":
        if devices.fast_dtype(devices.device()) != torch.bfloat16:
            pytest.skip("no bfloat16 here")
        return 0.02
    monkeypatch.setattr(devices, "fast_dtype", lambda _: torch.float32)
    if request.param == "plain float32":
        monkeypatch.setattr(devices, "has_onednn", lambda _: False)
    return 1e-5


def stock(folder):
    model, report = transformers.AutoModel.from_pretrained(folder, output_loading_info=True)
    assert not report["missing_keys"]
    return model.requires_grad_(False)


def unit(vectors):
    return torch.nn.functional.normalize(vectors, dim=-1).numpy()


@pytest.mark.parametrize(("make", "processor"), [(tiny_siglip, "Siglip"), (tiny_clip, "CLIP")])
def test_frames(make, processor, tmp_path, tolerance):
    folder = make(tmp_path)
    frames = np.random.default_rng(0).integers(0, 256, (5, INPUT_SIZE, 2 * INPUT_SIZE, 3), dtype=np.uint8)
    prepare = getattr(transformers, f"{processor}ImageProcessorPil").from_pretrained(folder)
    pixels = prepare([Image.fromarray(frame) for frame in frames], return_tensors="pt")
    expected = unit(stock(folder).get_image_features(**pixels).pooler_output)

    encoder = encoders.frame_encoder(folder)

    assert encoder.encode(frames) == pytest.approx(expected, abs=tolerance)
    assert encoder.fit(frames[0]).shape == (INPUT_SIZE, INPUT_SIZE, 3)
    assert encoder.encode(frames[:0]).shape == (0, encoder.width)


@pytest.mark.parametrize("make", [tiny_siglip, tiny_clip])
def test_text_sides(make, tmp_path, tolerance):
    folder, siglip = make(tmp_path), make is tiny_siglip
    model, tokenize = stock(folder), transformers.AutoTokenizer.from_pretrained(folder)
    ids = tokenize(SENTENCES, padding="max_length", max_length=64, return_tensors="pt").input_ids
    output = model.get_text_features(ids)
    states = (model.text_model.head if siglip else model.text_projection)(output.last_hidden_state).numpy()

    encoded = encoders.text_encoder(folder).encode(SENTENCES)

    assert np.stack([one.sentence for one in encoded]) == pytest.approx(unit(output.pooler_output), abs=tolerance)
    assert len(encoded[1].tokens) == 2
    assert encoded[1].tokens == pytest.approx(states[1, :2] if siglip else states[1, 1:3], abs=0.003 + 5 * tolerance)


@pytest.mark.parametrize("family", ["bert", "mpnet"])
def test_sentence_models_are_mean_pooled(family, tmp_path, tolerance):
    folder = tiny_bert(tmp_path)
    if family == "mpnet":
        torch.manual_seed(0)
        config = transformers.MPNetConfig(**SIZES, vocab_size=300, max_position_embeddings=66)
        transformers.MPNetModel(config).save_pretrained(folder)
    model, tokenize = stock(folder), transformers.PreTrainedTokenizerFast.from_pretrained(folder)

    for sentence, encoded in zip(SENTENCES, encoders.text_encoder(folder).encode(SENTENCES), strict=True):
        states = model(tokenize(sentence, return_tensors="pt").input_ids).last_hidden_state[0]
        assert encoded.sentence == pytest.approx(unit(states.mean(0)), abs=tolerance)
        assert encoded.tokens == pytest.approx(states[1:-1].numpy(), abs=0.003 + 5 * tolerance)


def test_sharded_weights_as_transformers_saves_them(tmp_path):
    whole, sharded = tiny_siglip(tmp_path / "whole"), tiny_siglip(tmp_path / "sharded")
    (sharded / "model.safetensors").unlink()
    stock(whole).save_pretrained(sharded, max_shard_size="100KB")
    assert len(set(json.loads((sharded / "model.safetensors.index.json").read_text())["weight_map"].values())) > 1

    first, second = (encoders.text_encoder(folder).encode(SENTENCES)[0] for folder in (whole, sharded))

    assert np.array_equal(first.sentence, second.sentence)


def test_the_first_siglips_tokenizer(tmp_path):
    folder = tiny_siglip(tmp_path)
    with (folder / "spiece.model").open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter([" ".join(WORDS), "zebra"]), model_writer=file, vocab_size=32, minloglevel=2
        )
    expected = transformers.SiglipTokenizer(str(folder / "spiece.model"))(SENTENCES, padding="max_length").input_ids

    tokenize = tokenizer(Checkpoint(str(folder), TWO_SIDED), 64)

    assert [tokenize(sentence).ids for sentence in SENTENCES] == expected
    assert tokenize("dog " * 100).cut
    assert tokenize("dog " * 100).ids[63:] == expected[0][-1:]
