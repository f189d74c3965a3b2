"""Which of a model's ways answers a sentence, so that teaching one thing does no harm to another."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from whenabouts.core.errors import WhenaboutsError, did_you_mean
from whenabouts.inference.model import Model
from whenabouts.inference.query import EncodedTexts, understand

ALIKE = 0.6  # the cosine, about the everyday sentences' mean, of two wordings of one event
MANY_SENTENCES, MOST_KEPT = 200, 2048
_STRANGERS = 0.002  # the share of a large set's own sentences that may pass for unlike it


def readers_of(model: Model, sentences: Sequence[str], known: EncodedTexts | None = None) -> list[Model]:
    """For each sentence that no class answers: the model itself, or the training-free one."""
    if not sentences or (model.networks and model.known_sentences is None):
        return [model] * len(sentences)
    if not model.shared_space:
        raise WhenaboutsError(
            f"the model does not know {sentences[0]!r}{did_you_mean(sentences[0], model.classes)}; these features "
            f"name no encoder that reads sentences, so it finds only its classes: {', '.join(model.classes)}"
        )
    untrained = Model.training_free(model.recipe)
    if model.known_sentences is None or not len(model.known_sentences):
        return [untrained] * len(sentences)
    vectors = sentence_directions(model, sentences, known)
    likeness = (vectors @ model.known_sentences.float().T).amax(1).tolist()
    return [model if each >= model.least_likeness else untrained for each in likeness]


def sentence_directions(model: Model, sentences: Sequence[str], known: EncodedTexts | None = None) -> Tensor:
    assert model.bank is not None
    vectors = np.stack([query.levels[-1].sentence for query in understand(model, sentences, known)])
    return normalize(model.bank.centred(torch.from_numpy(vectors)))


def sample_of(directions: Tensor) -> tuple[Tensor, float]:
    """What a model keeps of its sentences, and the least likeness. Many sentences teach a kind of sentence."""
    kept = directions[:: -(-len(directions) // MOST_KEPT)]
    if len(kept) < MANY_SENTENCES:
        return kept.half(), ALIKE
    return kept.half(), min(ALIKE, float((kept @ kept.T).fill_diagonal_(-1).amax(1).quantile(_STRANGERS)))
