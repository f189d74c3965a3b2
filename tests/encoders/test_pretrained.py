import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file
from tiny_encoders import SIZES, tiny_bert, tiny_clip, tiny_siglip

from whenabouts import encoders
from whenabouts.core.errors import WhenaboutsError

EVERY_FAMILY = pytest.mark.parametrize("make", [tiny_siglip, tiny_clip, tiny_bert])


@EVERY_FAMILY
def test_a_vector_does_not_depend_on_its_batch(make, tmp_path):
    encoder = encoders.text_encoder(make(tmp_path))
    (alone,) = encoder.encode(["a red ball"])
    together = encoder.encode(["the dog runs to the door", "a red ball", "a blue cup", "a red ball"])
    assert together[1].sentence @ alone.sentence > 0.9999
    assert together[1] is together[3]
    assert encoder.encode([]) == []


@EVERY_FAMILY
def test_a_long_sentence_is_cut_with_its_end_token_kept_and_said_once(make, tmp_path, caplog):
    encoder = encoders.text_encoder(make(tmp_path))
    (cut,) = encoder.encode(["dog " * 500])
    fitting, _ = encoder.encode(["dog " * len(cut.tokens), "cat " * 500])
    assert len(cut.tokens) == {tiny_siglip: 63, tiny_clip: 75, tiny_bert: 62}[make]
    assert np.array_equal(cut.sentence, fitting.sentence)
    assert caplog.text.count("cut 1 sentence") == 1


@EVERY_FAMILY
def test_odd_text_is_just_text(make, tmp_path):
    blank, marker, undecodable = encoders.text_encoder(make(tmp_path)).encode([" ", "dog [SEP]", "dog \udcff"])
    assert len(blank.tokens) == 1
    assert len(marker.tokens) > 2
    assert len(undecodable.tokens) == 2


def test_a_folder_is_one_encoder_by_any_path_and_from_any_thread(tmp_path, monkeypatch):
    folder = tiny_siglip(tmp_path / "model")
    monkeypatch.chdir(tmp_path)
    assert encoders.canonical_name("./model/") == str(folder.resolve())
    assert encoders.canonical_name("owner/model") == "owner/model"
    frames = np.random.default_rng(0).integers(0, 256, (8, 32, 32, 3), dtype=np.uint8)

    with ThreadPoolExecutor(4) as pool:
        loaded = set(pool.map(encoders.frame_encoder, ["model", folder] * 4))
        rows = list(pool.map(encoders.frame_encoder("model").encode, frames[:, None]))

    assert len(loaded) == 1
    assert np.concatenate(rows) == pytest.approx(loaded.pop().encode(frames), abs=0.01)


def test_the_usual_encoders_load_without_the_slow_imports(tmp_path):
    script = (
        "import sys; from whenabouts import encoders; assert 'torch' not in sys.modules\n"
        "for folder in sys.argv[1:]: encoders.text_encoder(folder).encode(['a dog'])\n"
        "print(sorted({'transformers', 'huggingface_hub.file_download'} & set(sys.modules)))"
    )
    folders = tiny_siglip(tmp_path / "siglip"), tiny_bert(tmp_path / "bert")
    assert subprocess.check_output([sys.executable, "-c", script, *folders], text=True).strip() == "[]"


def rewrite_weights(folder, change):
    weights = load_file(folder / "model.safetensors")
    save_file(change(weights), folder / "model.safetensors")


def cut_off(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda folder: cut_off(folder / "model.safetensors"), r"damaged \(weights"),
        (lambda folder: cut_off(folder / "tokenizer.json"), r"damaged \(tokenizer.json"),
        (lambda folder: cut_off(folder / "config.json"), r"damaged \(config.json"),
        (lambda folder: (folder / "config.json").unlink(), "has no config.json"),
        (lambda folder: (folder / "config.json").write_text(json.dumps({"model_type": "gpt2"})), "of type 'gpt2'"),
        (
            lambda folder: (folder / "config.json").write_text(
                json.dumps(SIZES | {"model_type": "distilbert", "hidden_dim": 8, "vocab_size": 8})
            ),
            "damaged",
        ),
        (lambda folder: (folder / "model.safetensors").rename(folder / "pytorch_model.bin"), "pickled weights"),
        (lambda folder: rewrite_weights(folder, lambda w: dict(list(w.items())[:3])), r"damaged \(weights"),
        (lambda folder: rewrite_weights(folder, lambda w: {k: v * np.nan for k, v in w.items()}), "not finite"),
    ],
)
def test_a_bad_model_is_one_line(spoil, message, tmp_path):
    spoil(tiny_bert(tmp_path))
    with pytest.raises(WhenaboutsError, match=message) as caught:
        encoders.text_encoder(tmp_path).encode(["a dog"])
    assert str(tmp_path) in str(caught.value)
    assert "\n" not in str(caught.value)


def test_a_sentence_model_cannot_encode_frames(tmp_path):
    with pytest.raises(WhenaboutsError, match="of type 'bert'; give one of type clip, siglip"):
        encoders.frame_encoder(tiny_bert(tmp_path))


@pytest.mark.parametrize("name", ["/gone/model", "./model", "glove.840B.300d.txt", "two words", ""])
def test_a_missing_path_is_not_sent_to_the_hub(name):
    with pytest.raises(WhenaboutsError, match="no file or folder here"):
        encoders.text_encoder(name)


def test_a_cards_failure_is_not_blamed_on_the_encoder(tmp_path, monkeypatch):
    encoder = encoders.text_encoder(tiny_bert(tmp_path))
    monkeypatch.setattr(encoder, "_model", Mock(side_effect=RuntimeError("CUDA error: no kernel image is available")))
    with pytest.raises(WhenaboutsError, match=r"the GPU failed \(CUDA error.*device='cpu'"):
        encoder.encode(["a dog"])
