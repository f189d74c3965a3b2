"""Sentences into token states and one vector each."""

from collections.abc import Sequence

import torch
from torch.nn import functional

from whenabouts.encoders.interface import Calibration, EncodedSentence


class PretrainedSentences:
    def __init__(self, name: str) -> None:
        from transformers import AutoModel, AutoTokenizer

        self._model = model = AutoModel.from_pretrained(name, local_files_only=True).eval().requires_grad_(False)
        self._tokenizer = AutoTokenizer.from_pretrained(name, local_files_only=True)
        siglip = model.config.model_type == "siglip"
        self.width: int = model.config.get_text_config().hidden_size
        self.calibration = Calibration(float(model.logit_scale.exp()), float(model.logit_bias)) if siglip else None

    @torch.inference_mode()
    def encode(self, sentences: Sequence[str]) -> list[EncodedSentence]:
        encoded = {}
        unique = sorted(set(sentences), key=len)
        for first in range(0, len(unique), 64):
            texts = unique[first : first + 64]
            padding = "max_length" if self.calibration else True
            lowered = [text.lower() for text in texts]
            batch = self._tokenizer(lowered, padding=padding, truncation=True, max_length=64, return_tensors="pt")
            if self.calibration:
                tower = self._model.text_model
                states = tower.head(tower(batch.input_ids).last_hidden_state)
                pooled = states[:, -1]
            else:
                states = self._model(**batch).last_hidden_state
                pooled = (states * batch.attention_mask[..., None]).sum(1)
            for text, tokens, state, vector in zip(texts, batch.encodings, states, functional.normalize(pooled)):
                real = [i for i, special in enumerate(tokens.special_tokens_mask) if not special] or [0]
                words = tuple(tokens.tokens[i] for i in real)
                encoded[text] = EncodedSentence(state[real].half().numpy(), vector.numpy(), words)
        return [encoded[sentence] for sentence in sentences]
