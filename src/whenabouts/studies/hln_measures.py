"""What `study hln` measures of one trained model. Rows that differ only at inference share the model."""

import copy
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch.nn.functional import one_hot

from whenabouts.data.dataset import Dataset
from whenabouts.inference.composing import locate_labels
from whenabouts.inference.model import Model
from whenabouts.inference.query import understand
from whenabouts.labels.label import Label
from whenabouts.metrics import recall
from whenabouts.networks.hierarchy import each_level
from whenabouts.settings.hierarchy import LevelText, Pooling
from whenabouts.settings.training import Settings
from whenabouts.studies.runner import Study
from whenabouts.text.levels import level_texts
from whenabouts.training.mi_pul import bag_of
from whenabouts.training.objectives import masked_mean, span_ious

IOUS = 0.3, 0.5, 0.7
FIRES_ABOVE = 0.05  # HLN table V
_QUERIES_AT_ONCE = 32
_LENGTH_RANGES = 5


def recall_by_length(model: Model, study: Study) -> dict[str, tuple[int, float]]:
    """For each range of sentence lengths, the number of labels and their R1@0.5 (figure 7)."""
    labels = study.test
    found = locate_labels(model, study.features, labels, top=1)
    hits = recall.per_query([label.spans for label in labels], [each.moments for each in found], study.strict)["R1@0.5"]
    words = np.array([len(label.query.split()) for label in labels])
    ranges = np.digitize(words, np.quantile(words, np.linspace(0, 1, _LENGTH_RANGES + 1)[1:-1]), right=True)
    groups = (ranges == each for each in np.unique(ranges))
    return {
        "–".join(map(str, np.unique([words[group].min(), words[group].max()]))): (
            int(group.sum()),
            100 * hits[group].mean(),
        )
        for group in groups
    }


def only_part(labels: Sequence[Label], part: LevelText) -> list[Label]:
    """The labels, asking only that part of each sentence (figure 2)."""
    texts = level_texts([label.query for label in labels], [part])
    return [replace(label, query=text) for label, (text,) in zip(labels, texts, strict=True)]


def pooled(model: Model, settings: Settings, pooling: Pooling) -> Model:
    """The same weights, with their levels pooled another way."""
    levels = settings.levels.model_copy(update={"pooling": pooling})
    networks = copy.deepcopy(model.networks)
    for network in networks:
        network.settings = levels  # type: ignore[assignment]
    return replace(model, settings=settings.model_copy(update={"levels": levels}), networks=networks)


@torch.inference_mode()
def by_level(model: Model, study: Study) -> list[dict[str, float]]:
    """For each level, in percent: false positives and negatives (table V), and its share of the hits (table VI).

    They are taken on the window that holds each label. A hit belongs to the level with the highest score of all.
    """
    texts = [query.levels for query in understand(model, [label.query for label in study.test])]
    dataset = Dataset(study.test, texts, study.features, model.windowing, 0, bank=model.bank)
    parts = []
    for indices in dataset.batches(range(len(dataset.examples)), _QUERIES_AT_ONCE):
        batch = dataset.batch(indices)
        levels = each_level(model.networks, batch.inputs)
        last, chances = levels[-1], torch.stack([level.logits for level in levels]).sigmoid()
        inside, fires = bag_of(last, *batch.answers.padded()), (chances > FIRES_ABOVE).float()
        top, candidate = chances.masked_fill(~last.mask, -1).max(-1)  # (levels, queries)
        overlap = batch.answers.max(span_ious(last, batch.answers)).gather(1, candidate.T).T
        # Levels that read the same text can tie; the finest of them has the hit.
        winner = len(levels) - 1 - top.flip(0).argmax(0)
        winning_overlap = overlap * one_hot(winner, len(levels)).T
        errors = masked_mean(fires, last.mask & ~inside), masked_mean(1 - fires, inside)
        parts.append(torch.stack([*errors, winning_overlap]).cpu().numpy())
    false_positives, false_negatives, overlaps = np.concatenate(parts, axis=-1)
    columns = {"FP": false_positives.mean(1), "FN": false_negatives.mean(1)}
    for needed in IOUS:
        won = (overlaps > needed if study.strict else overlaps >= needed).sum(1)
        columns[f"R1@{needed}"] = won / max(1, won.sum())
    return [{name: 100 * float(values[level]) for name, values in columns.items()} for level in range(len(overlaps))]
