"""Tiny random models with the files and architectures of real ones, written in milliseconds."""

import json
import string
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

WIDTH = 32
INPUT_SIZE = 32
PATCH = 8
LAYERS = 2
WORDS = """a the person man woman dog cat ball square circle triangle red green blue yellow white black door cup book
opens closes walks runs sits stands moves drinks holds appears left right up down in on to and of then while""".split()  # noqa: SIM905
SIZES = {"hidden_size": WIDTH, "intermediate_size": 2 * WIDTH, "num_hidden_layers": LAYERS, "num_attention_heads": 2}


class _Weights(dict):
    def __init__(self, seed):
        self.random = np.random.default_rng(seed)

    def table(self, name, *shape, spread=1.0, mean=0.0):
        self[name] = self.random.normal(mean, spread, shape).astype(np.float32)

    def linear(self, name, outputs=WIDTH, inputs=WIDTH):
        self.table(f"{name}.weight", outputs, inputs, spread=inputs**-0.5)
        self.table(f"{name}.bias", outputs, spread=0.02)

    def norm(self, name):
        self.table(f"{name}.weight", WIDTH, spread=0.1, mean=1)
        self.table(f"{name}.bias", WIDTH, spread=0.02)

    def mlp(self, name):
        self.linear(f"{name}.fc1", outputs=2 * WIDTH)
        self.linear(f"{name}.fc2", inputs=2 * WIDTH)

    def towers(self, vocabulary, text_length, patches):
        for layer in (f"{side}_model.encoder.layers.{i}" for side in ("text", "vision") for i in range(LAYERS)):
            for part in ("q", "k", "v", "out"):
                self.linear(f"{layer}.self_attn.{part}_proj")
            self.norm(f"{layer}.layer_norm1")
            self.norm(f"{layer}.layer_norm2")
            self.mlp(f"{layer}.mlp")
        self.table("text_model.embeddings.token_embedding.weight", vocabulary, WIDTH)
        self.table("text_model.embeddings.position_embedding.weight", text_length, WIDTH, spread=0.1)
        self.norm("text_model.final_layer_norm")
        self.table("vision_model.embeddings.patch_embedding.weight", WIDTH, 3, PATCH, PATCH, spread=0.1)
        self.table("vision_model.embeddings.position_embedding.weight", patches, WIDTH, spread=0.1)
        self.norm("vision_model.post_layernorm")


def _write_tokenizer(folder, template):
    """Write a tokenizer that spells out the words it lacks; return its size. The end token has the highest id."""
    letters = string.ascii_lowercase + string.digits + string.punctuation
    pieces = dict.fromkeys(["[PAD]", "[UNK]", *letters, *(f"##{c}" for c in letters), *WORDS, "[CLS]", "[SEP]"])
    ids = {piece: i for i, piece in enumerate(pieces)}
    tokenizer = Tokenizer(models.WordPiece(ids, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    ends = [(name, ids[name]) for name in ("[CLS]", "[SEP]")]
    tokenizer.post_processor = processors.TemplateProcessing(single=template, special_tokens=ends)
    Path(folder).mkdir(parents=True, exist_ok=True)
    tokenizer.save(str(Path(folder, "tokenizer.json")))
    return len(ids)


def _write(folder, weights, **documents):
    documents["tokenizer_config"] = {"tokenizer_class": "PreTrainedTokenizerFast", "pad_token": "[PAD]"}
    for name, document in documents.items():
        Path(folder, f"{name}.json").write_text(json.dumps(document))
    save_file(dict(weights), Path(folder, "model.safetensors"), metadata={"format": "pt"})
    return Path(folder)


def _two_sided_config(model_type, vocabulary):
    ends = {"pad_token_id": 0, "bos_token_id": vocabulary - 2, "eos_token_id": vocabulary - 1}
    return {
        "model_type": model_type,
        "text_config": SIZES | ends | {"vocab_size": vocabulary},
        "vision_config": SIZES | {"image_size": INPUT_SIZE, "patch_size": PATCH},
    }


def tiny_siglip(folder, seed=0):
    vocabulary = _write_tokenizer(folder, "$A [SEP]")
    weights = _Weights(seed)
    weights.towers(vocabulary, 64, (INPUT_SIZE // PATCH) ** 2)
    weights.linear("text_model.head")
    weights.table("vision_model.embeddings.patch_embedding.bias", WIDTH, spread=0.02)
    weights.table("vision_model.head.probe", 1, 1, WIDTH)
    weights.table("vision_model.head.attention.in_proj_weight", 3 * WIDTH, WIDTH, spread=WIDTH**-0.5)
    weights.table("vision_model.head.attention.in_proj_bias", 3 * WIDTH, spread=0.02)
    weights.linear("vision_model.head.attention.out_proj")
    weights.norm("vision_model.head.layernorm")
    weights.mlp("vision_model.head.mlp")
    weights.table("logit_scale", 1, spread=0, mean=np.log(10))
    weights.table("logit_bias", 1, spread=0, mean=-2)
    preprocessor = {
        "image_processor_type": "SiglipImageProcessor",
        "image_mean": [0.5] * 3,
        "image_std": [0.5] * 3,
        "resample": 2,
        "size": {"height": INPUT_SIZE, "width": INPUT_SIZE},
    }
    return _write(folder, weights, config=_two_sided_config("siglip", vocabulary), preprocessor_config=preprocessor)


def tiny_clip(folder, seed=0):
    vocabulary = _write_tokenizer(folder, "[CLS] $A [SEP]")
    weights = _Weights(seed)
    weights.towers(vocabulary, 77, (INPUT_SIZE // PATCH) ** 2 + 1)
    weights.table("vision_model.embeddings.class_embedding", WIDTH)
    weights.norm("vision_model.pre_layrnorm")
    for side in ("text", "visual"):
        weights.table(f"{side}_projection.weight", WIDTH // 2, WIDTH, spread=WIDTH**-0.5)
    weights.table("logit_scale", spread=0, mean=np.log(100))
    preprocessor = {
        "image_processor_type": "CLIPImageProcessor",
        "image_mean": [0.48, 0.46, 0.41],
        "image_std": [0.27, 0.26, 0.28],
        "resample": 3,
        "size": INPUT_SIZE,
        "crop_size": INPUT_SIZE,
    }
    config = _two_sided_config("clip", vocabulary) | {"projection_dim": WIDTH // 2}
    return _write(folder, weights, config=config, preprocessor_config=preprocessor)


def tiny_bert(folder, seed=0):
    vocabulary = _write_tokenizer(folder, "[CLS] $A [SEP]")
    weights = _Weights(seed)
    weights.table("embeddings.word_embeddings.weight", vocabulary, WIDTH)
    weights.table("embeddings.position_embeddings.weight", 64, WIDTH, spread=0.1)
    weights.table("embeddings.token_type_embeddings.weight", 2, WIDTH, spread=0.1)
    weights.norm("embeddings.LayerNorm")
    for layer in (f"encoder.layer.{i}" for i in range(LAYERS)):
        for part in ("self.query", "self.key", "self.value", "output.dense"):
            weights.linear(f"{layer}.attention.{part}")
        weights.norm(f"{layer}.attention.output.LayerNorm")
        weights.linear(f"{layer}.intermediate.dense", outputs=2 * WIDTH)
        weights.linear(f"{layer}.output.dense", inputs=2 * WIDTH)
        weights.norm(f"{layer}.output.LayerNorm")
    weights.linear("pooler.dense")
    config = SIZES | {"model_type": "bert", "vocab_size": vocabulary, "max_position_embeddings": 64}
    return _write(folder, weights, config=config)
