"""The first step of a query's path: from a sentence to the vectors that a model looks for."""

from collections.abc import Sequence
from dataclasses import dataclass

from whenabouts.encoders import EncodedSentence
from whenabouts.inference.model import Model

EncodedTexts = dict[tuple[str, str], EncodedSentence]  # by encoder and text


@dataclass(frozen=True, eq=False)
class Query:
    levels: tuple[EncodedSentence, ...]
    """What each level of the hierarchy reads, coarsest first; the last is the whole sentence."""


def understand(model: Model, sentences: Sequence[str], known: EncodedTexts | None = None) -> list[Query]:
    """Texts that are in `known` are not encoded again, and the rest are added to it."""
    known, encoder, texts = {} if known is None else known, model.text_encoder, levels_read_by(model, sentences)
    if new := list({text: None for each in texts for text in each if (encoder, text) not in known}):
        known.update(zip([(encoder, text) for text in new], model.sentence_reader.encode(new), strict=True))
    return [Query(tuple(known[encoder, text] for text in each)) for each in texts]


def levels_read_by(model: Model, sentences: Sequence[str]) -> list[tuple[str, ...]]:
    if model.settings is None or not model.settings.hierarchy:
        return [(sentence,) for sentence in sentences]
    from whenabouts.text.levels import level_texts

    return level_texts(sentences, model.settings.levels.texts)
