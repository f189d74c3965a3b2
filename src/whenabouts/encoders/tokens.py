"""Sentences into the token ids of a pretrained model."""

import string
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from whenabouts.encoders.checkpoint import TOKENIZER_CONFIG, Checkpoint


@dataclass(frozen=True)
class Tokens:
    ids: list[int]
    """All that the model reads: with start and end tokens, and for SigLIP padding."""
    first_word: int
    """Where in `ids` the sentence's own `count` tokens begin."""
    count: int
    cut: bool


Tokenize = Callable[[str], Tokens]


def tokenizer(checkpoint: Checkpoint, longest: int) -> Tokenize:
    """A tokenizer that gives at most `longest` ids, the end token among them."""
    path = checkpoint.tokenizer_file()
    with checkpoint.reading(path.name):
        return _from_json(checkpoint, path, longest) if path.suffix == ".json" else _from_sentencepiece(path, longest)


def _from_sentencepiece(path: Path, longest: int) -> Tokenize:
    from sentencepiece import SentencePieceProcessor

    pieces = SentencePieceProcessor(model_proto=path.read_bytes())
    end = pieces.eos_id()
    # The first SigLIP was trained without punctuation, and padded with its end token.
    first_siglip = path.name == "spiece.model"
    dropped = str.maketrans("", "", string.punctuation if first_siglip else "")
    padding = end if first_siglip else pieces.pad_id()

    def tokenize(text: str) -> Tokens:
        whole = pieces.encode(text.lower().translate(dropped))
        ids = whole[: longest - 1]
        return Tokens([*ids, end] + [padding] * (longest - 1 - len(ids)), 0, len(ids), len(ids) < len(whole))

    return tokenize


def _from_json(checkpoint: Checkpoint, path: Path, longest: int) -> Tokenize:
    from tokenizers import Tokenizer

    siglip = checkpoint.type == "siglip"
    pieces = Tokenizer.from_file(str(path))
    pieces.encode_special_tokens = True  # "[SEP]" in a user's sentence is text
    pieces.no_truncation()
    pieces.no_padding()
    room = longest - pieces.num_special_tokens_to_add(False)
    if siglip:
        padding = checkpoint.document(checkpoint.file(TOKENIZER_CONFIG))["pad_token"]
        pieces.enable_padding(length=longest, pad_id=pieces.token_to_id(padding))

    def tokenize(text: str) -> Tokens:
        text = text.lower() if siglip else text
        encoding = pieces.encode(text, add_special_tokens=False)
        count = sum(encoding.attention_mask)
        encoding.truncate(min(count, room))
        encoding = pieces.post_process(encoding)
        return Tokens(
            encoding.ids, encoding.special_tokens_mask.index(0) if count else 0, min(count, room), count > room
        )

    return tokenize
