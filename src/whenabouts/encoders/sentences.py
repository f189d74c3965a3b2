"""Sentences into token states and one vector each, with a BERT-like model or the text side of CLIP or SigLIP."""

import copy
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from typing import Self

import torch
from torch import Tensor

from whenabouts.core import devices
from whenabouts.core.console import log, printable, progress
from whenabouts.encoders import kernels
from whenabouts.encoders.checkpoint import BERT_LIKE, TWO_SIDED, Checkpoint
from whenabouts.encoders.interface import EncodedSentence, tidy
from whenabouts.encoders.pooling import POOLINGS, pooling_of
from whenabouts.encoders.tokens import Tokens, tokenizer
from whenabouts.encoders.tower import Tower, Weights, tokens_per_batch, unit_rows

_SENTENCES_WORTH_A_BAR = 100
_LONGEST_SENTENCE = 256  # tokens; sentence models are trained on no more, whatever their position tables allow


class _TwoSidedText:
    """Its last token stands for the sentence: CLIP's end token, or the last of SigLIP's padding."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._weights = weights = Weights(checkpoint, "text")
        clip = checkpoint.type == "clip"
        self._table = weights.mapped("embeddings.token_embedding.weight")
        self._positions = weights.mapped("embeddings.position_embedding.weight")
        self._tower = Tower(weights, causal=clip)
        self._norm = weights.norm("final_layer_norm")
        projection = weights["text_projection.weight" if clip else "head.weight"]
        self._project = kernels.linear(projection, None if clip else weights["head.bias"])
        self.width, self.longest = len(projection), len(self._positions)

    def __call__(self, ids: Tensor) -> Tensor:
        embedded = self._weights.place(self._table[ids] + self._positions[: ids.shape[1]])
        return self._project(self._norm(self._tower(embedded)))


class _Bert:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self._weights = weights = Weights(checkpoint, None)
        self._table = weights.mapped("embeddings.word_embeddings.weight")
        first_segment = weights.mapped("embeddings.token_type_embeddings.weight")[0]
        self._positions = weights.mapped("embeddings.position_embeddings.weight") + first_segment
        self._norm = weights.norm("embeddings.LayerNorm")
        self._tower = Tower(weights)
        self.width, self.longest = self._table.shape[1], min(len(self._positions), _LONGEST_SENTENCE)

    def __call__(self, ids: Tensor) -> Tensor:
        return self._tower(self._norm(self._weights.place(self._table[ids] + self._positions[: ids.shape[1]])))


class _OtherBertLike:
    """MPNet, RoBERTa and the like, which transformers runs."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        import transformers

        transformers.logging.disable_progress_bar()
        transformers.logging.set_verbosity_error()
        self._device = devices.device()
        model, report = transformers.AutoModel.from_pretrained(
            checkpoint.folder,
            dtype=devices.fast_dtype(self._device),
            use_safetensors=True,
            trust_remote_code=False,
            output_loading_info=True,
        )
        if missing := [key for key in report["missing_keys"] if not key.startswith("pooler.")]:
            raise KeyError(min(missing))  # transformers would fill it with random numbers
        self._model = model.to(self._device)
        self.width: int = self._model.config.hidden_size
        # RoBERTa and MPNet count positions from 2.
        self.longest: int = min(self._model.config.max_position_embeddings - 2, _LONGEST_SENTENCE)

    def __call__(self, ids: Tensor) -> Tensor:
        return self._model(ids.to(self._device)).last_hidden_state


class PretrainedSentences:
    def __init__(self, name: str) -> None:
        self._checkpoint = checkpoint = Checkpoint(name, TWO_SIDED + BERT_LIKE)
        self._model: _TwoSidedText | _Bert | _OtherBertLike
        with checkpoint.reading("weights"):
            if checkpoint.type in TWO_SIDED:
                self._model = _TwoSidedText(checkpoint)
            elif checkpoint.type == "bert" and checkpoint.config.get("position_embedding_type") in (None, "absolute"):
                self._model = _Bert(checkpoint)
            else:
                self._model = _OtherBertLike(checkpoint)
        self._tokenize = tokenizer(checkpoint, self._model.longest)
        self._told_of_cuts = False
        self.width = self._model.width
        self.pooling = "lasttoken" if checkpoint.type in TWO_SIDED else pooling_of(checkpoint)

    def pooled_by(self, pooling: str) -> Self:
        """The same network with another pooling. CLIP and SigLIP have only their own."""
        if pooling == self.pooling or self._checkpoint.type in TWO_SIDED:
            return self
        other = copy.copy(self)
        other.pooling = pooling
        return other

    def encode(self, sentences: Sequence[str]) -> list[EncodedSentence]:
        tokens = {sentence: self._tokenize(tidy(sentence)) for sentence in dict.fromkeys(sentences)}
        self._tell_of_cuts([sentence for sentence in tokens if tokens[sentence].cut])
        encoded: dict[str, EncodedSentence] = {}
        slow = len(tokens) >= _SENTENCES_WORTH_A_BAR
        with progress("encoding sentences", len(tokens)) if slow else nullcontext(lambda _: None) as advance:
            batches = list(_batches(tokens))
            # A batch to a core, so that no thread spins while it waits for one that another program holds up.
            each = devices.core_pool().map if len(batches) > 1 and devices.has_onednn(devices.device()) else map
            results = each(self._encode, [[tokens[sentence] for sentence in batch] for batch in batches])
            for batch, result in zip(batches, results, strict=True):
                encoded.update(zip(batch, result, strict=True))
                advance(len(batch))
        return [encoded[sentence] for sentence in sentences]

    @torch.inference_mode()
    def _encode(self, batch: list[Tokens]) -> list[EncodedSentence]:
        with self._checkpoint.reading("weights"):
            states = self._model(torch.tensor([tokens.ids for tokens in batch]))
            vectors = unit_rows(POOLINGS[self.pooling](states.float())).numpy()
        # A sentence of no tokens gets its first marker's state.
        return [
            EncodedSentence(state[tokens.first_word :][: max(1, tokens.count)].copy(), vector)
            for tokens, state, vector in zip(batch, states.half().cpu().numpy(), vectors, strict=True)
        ]

    def _tell_of_cuts(self, cut: list[str]) -> None:
        if cut and not self._told_of_cuts:
            self._told_of_cuts = True
            message = "cut %d sentence(s) to the encoder's %d tokens, such as “%s…”"
            log.warning(message, len(cut), self._model.longest, printable(cut[0][:40]))


def _batches(tokens: dict[str, Tokens]) -> Iterator[list[str]]:
    """Sentences of equal length go together, so that none is padded for the sake of another."""
    by_length = defaultdict(list)
    for sentence, its in tokens.items():
        by_length[len(its.ids)].append(sentence)
    for length, sentences in by_length.items():
        size = max(1, tokens_per_batch(devices.device()) // length)
        yield from (sentences[first : first + size] for first in range(0, len(sentences), size))
