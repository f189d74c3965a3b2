"""Fit every constant of `settings/fitted.py` again, and report each folder under constants fitted without it.

python -m benchmarks.fit_constants DATA [--library DIR] [--plot reliability.png] [--no-report]
"""

import argparse
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from random import Random

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits, normalize
from torch.nn.utils.rnn import pad_sequence

from benchmarks import search_quality
from benchmarks.footage import FOLDERS, WORDINGS, Footage
from benchmarks.sets import benchmark_sets
from whenabouts.core import plots
from whenabouts.core.spans import iou
from whenabouts.data.loading import load
from whenabouts.data.options import Source
from whenabouts.inference.locating import batch_of
from whenabouts.inference.model import Model
from whenabouts.inference.query import understand
from whenabouts.inference.scoring import ActionEvidence, action_evidence
from whenabouts.inference.search_size import logits_among
from whenabouts.networks.evidence import match_of
from whenabouts.networks.grid import candidates_of
from whenabouts.networks.presence import log_tokens, row_evidence, seen_logit
from whenabouts.networks.training_free import span_terms
from whenabouts.settings.fitted import FITTED, ScoreWeights, SearchWeights, SpanWeights
from whenabouts.text.spacy_model import load_parser

SPAN_SHARES = {"home": 1.0, "cctv": 1.0, "falls": 0.3, "captions": 12.0}
DECISIVENESS = 1.5  # a likelihood's weights give long, safe spans; sharper ones overlap the truth more
OTHER_VIDEOS, COMMON_NOUN = 4, 20
WEB_SEARCH_SIZES, LISTED, WEIGHT_OF_THE_NEXT = (4, 16, 64, 500), 10, 0.7


def batches(features, questions):
    """For each (sentence, video): its query, and the batch of the video's first window, which is all of these."""
    model = Model.training_free(features.recipe)
    for query, (_, video) in zip(understand(model, [sentence for sentence, _ in questions]), questions, strict=True):
        window = model.windowing.cut(features, video, features.duration(video))[0]
        yield query, batch_of(model, features, [(window, query)])


def span_examples(features, labels):
    terms, targets = [], []
    for label, (_, batch) in zip(labels, batches(features, [(each.query, each.video) for each in labels]), strict=True):
        candidates, match = candidates_of(batch), match_of(batch, batch.text)
        own = span_terms(batch, match)
        overlaps = iou(candidates.spans[candidates.mask][:, None], torch.tensor(label.spans)[None]).amax(1)
        terms.append(torch.stack([term[candidates.mask] for term in own], 1))
        targets.append(normalize((2 * overlaps / overlaps.max() - 1).clamp(min=0).square(), p=1, dim=0))
    mask = [torch.ones(len(each), dtype=torch.bool) for each in targets]
    return [pad_sequence(each, batch_first=True) for each in (terms, targets, mask)]


def presence_questions(footage, seed):
    """By (folder, kind): (sentence, video, whether it is there). What is absent is so by its labels, not by sight."""
    random, parser, asked = Random(seed), load_parser(), defaultdict(list)
    model = Model.training_free(footage.features.recipe)
    for folder in FOLDERS:
        labels, videos, nouns = footage.labels[folder], footage.videos(folder), defaultdict(set)
        held = {(label.query, label.video) for label in labels}
        for label, query in zip(labels, understand(model, [label.query for label in labels]), strict=True):
            others = [video for video in random.sample(videos, OTHER_VIDEOS) if (label.query, video) not in held]
            asked[folder, "sentences"] += [
                (label.query, video, video == label.video) for video in [label.video, *others]
            ]
            clause = query.clause
            if clause.things and clause.subject and folder != "falls":
                done, not_done = clause.action, random.choice(WORDINGS["events"])
                asked[folder, "bare actions"] += [
                    (f"{clause.subject} {verb}", label.video, verb == done) for verb in (done, not_done)
                ]
            chunks = parser(label.query).noun_chunks
            nouns[label.video] |= {chunk.root.lemma_.lower() for chunk in chunks if chunk.root.pos_ == "NOUN"}
        uses = Counter(noun for own in nouns.values() for noun in own)
        for video, noun in sorted((video, noun) for video, own in nouns.items() for noun in own) * (folder == "web"):
            others = [
                other for other in random.sample(videos, 2) if noun not in nouns[other] and uses[noun] < COMMON_NOUN
            ]
            thing = f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"
            asked[folder, "things"] += [(thing, each, each == video) for each in [video, *others]]
    for folder in FOLDERS[1:]:  # most of what people ask is nothing like most of their footage
        for sentence, video, is_there in random.sample(asked["web", "sentences"], 1000):
            if is_there:
                asked[folder, "web"] += [
                    (sentence, video, True),
                    (sentence, random.choice(footage.videos(folder)), False),
                ]
    return asked | {("home", "actions"): footage.action_questions()}


def presence_examples(features, questions):
    model, by_video = Model.training_free(features.recipe), defaultdict(list)
    for query, (_, video, is_there) in zip(understand(model, [each[0] for each in questions]), questions, strict=True):
        by_video[video].append((query, is_there))
    parts = []
    for video, asked in by_video.items():
        queries, window = (
            [query for query, _ in asked],
            model.windowing.cut(features, video, features.duration(video))[0],
        )
        batch = batch_of(model, features, [(window, query) for query in queries])
        action = action_evidence(batch, queries, torch.tensor([0.0, window.end]).expand(len(queries), 1, 2))
        is_action = torch.tensor([float(bool(query.clause.things)) for query in queries])
        seen = row_evidence(batch).amax(-1).mean(-1), log_tokens(batch), is_action
        parts.append(torch.stack([*seen, *(each[:, 0] for each in action)], 1))
    return torch.cat(parts), torch.tensor([is_there for asked in by_video.values() for _, is_there in asked])


def searches(footage):
    """By folder: (terms, truth) for sets of searches, as `(sentences, videos)`."""

    def among(folder, sentences):
        held, videos = {(label.query, label.video) for label in footage.labels[folder]}, footage.videos(folder)
        questions = [(sentence, video, (sentence, video) in held) for video in videos for sentence in sentences]
        terms, truth = presence_examples(footage.features, questions)
        return terms[:, :2].view(len(videos), -1, 2).transpose(0, 1), truth.view(len(videos), -1).T

    sentences = {folder: sorted({label.query for label in own}) for folder, own in footage.labels.items()}
    terms, truth = among("web", sentences["web"])
    # The true clip comes first for every other sentence, and last for the rest, so only the largest search has all.
    keys = torch.rand(truth.shape, generator=torch.Generator().manual_seed(0))
    order = (keys + truth * (-1) ** torch.arange(len(truth))[:, None]).argsort(1)
    terms, truth = terms.take_along_dim(order[..., None], 1), truth.gather(1, order)
    found = {"web": [(terms[:, :size], truth[:, :size]) for size in WEB_SEARCH_SIZES]}
    for folder in *FOLDERS[1:], "drawn":  # as many searches for what is absent as for what is there
        found[folder] = [among(folder, asked) for asked in (sentences[folder], sentences["web"][::2])]
    return found


def search_loss(terms, truth):
    logits, order = seen_logit(*terms.unbind(-1)).topk(min(LISTED, truth.shape[1]))
    logits = logits_among(logits, logits[:, :1], truth.shape[1])
    losses = binary_cross_entropy_with_logits(logits, truth.gather(1, order).float(), reduction="none")
    return losses.mean(0) @ WEIGHT_OF_THE_NEXT ** torch.arange(logits.shape[1])


def chances(rows):
    evidence, tokens, is_action, *action = rows.T
    return seen_logit(evidence, tokens).sigmoid() * torch.where(is_action > 0, ActionEvidence(*action).chance(), 1)


def even_odds(truth):
    return torch.where(truth, 0.5 / truth.sum(), 0.5 / (~truth).sum())


def minimised(start, loss_of):
    weights = torch.tensor(start, requires_grad=True)
    optimiser = torch.optim.LBFGS([weights], max_iter=100, line_search_fn="strong_wolfe")

    def step():
        optimiser.zero_grad()
        (loss := loss_of(weights) + 0.001 * weights.square().sum()).backward()
        return loss

    optimiser.step(step)
    return [round(weight, 2) for weight in weights.tolist()]


def use(**constants):
    for name, value in constants.items():
        object.__setattr__(FITTED, name, value)


def fit(spans, presence, searched, without=None):
    def span_loss(weights):
        return sum(
            -SPAN_SHARES[name] * (target * (terms @ weights).masked_fill(~mask, -1e4).log_softmax(1)).sum(1).mean()
            for name, (terms, target, mask) in spans.items()
            if name != without
        )

    def score_loss(weights):
        use(scores=ScoreWeights(*weights))
        total = 0
        for key, (rows, truth) in presence.items():
            if without not in key:
                chance = chances(rows).clamp(1e-6, 1 - 1e-6)
                losses = -torch.where(truth, chance, 1 - chance).log()
                # A frozen picture holds no action, however like one it looks.
                frozen = rows[truth & (rows[:, 2] > 0)].index_fill(1, torch.tensor([4]), 1)
                losses_frozen = -(1 - chances(frozen).clamp(max=1 - 1e-6)).log().sum() / max(1, len(frozen))
                total += (even_odds(truth) @ losses + 0.1 * losses_frozen) * min(1, truth.sum() / 150)
        return total

    def all_searches_loss(weights):
        use(search=SearchWeights(*weights))
        return sum(search_loss(*each) for name, own in searched.items() if name != without for each in own)

    weights = [round(DECISIVENESS * weight, 2) for weight in minimised([0.0] * 8, span_loss)]
    use(spans=SpanWeights(*weights))
    use(scores=ScoreWeights(*minimised([1.0, 0, -1, 0, 0, 0, 1], score_loss)))
    use(search=SearchWeights(*minimised([-0.3, 0, 0, 1], all_searches_loss)))


def draw_reliability(held_out, path):
    with plots.figure(path, 4.6, 4.2) as figure:
        axes = figure.subplots()
        axes.plot([0, 1], [0, 1], color=plots.GREY, linewidth=0.8, linestyle=":")
        for name, columns in held_out.items():
            chance, truth, weight = map(np.concatenate, zip(*columns, strict=True))
            bins = np.minimum((chance * 6).astype(int), 5)
            total, said, right = (np.bincount(bins, weight * each) for each in (1, chance, truth))
            full = np.bincount(bins) >= 8
            axes.plot(said[full] / total[full], right[full] / total[full], marker="o", markersize=4, label=name)
            print(f"{name}: calibration error {np.abs(said - right).sum() / total.sum():.3f}")
        axes.set(title="Scores on folders that were not fitted on", xlabel="score", ylabel="share that is there")
        axes.legend()


def main(data, library, plot, report):
    footage = Footage(data, library)
    with torch.no_grad():
        spans = {name: span_examples(footage.features, footage.labels[name]) for name in FOLDERS[1:]}
        for chosen in benchmark_sets(data)[1:]:
            captions = load(chosen.train, Source(features=chosen.features))
            spans["captions"] = span_examples(captions.features, captions.labels[::2])
        presence = {
            key: presence_examples(footage.features, own) for key, own in presence_questions(footage, 0).items()
        }
        searched = searches(footage)
    held_out = defaultdict(list)
    for folder in FOLDERS * report:
        fit(spans, presence, searched, without=folder)
        for (name, kind), (rows, truth) in presence.items():
            if name == folder and kind != "web":
                held_out[name].append([each.numpy() for each in (chances(rows), truth, even_odds(truth))])
        search_quality.show(search_quality.on_folder(footage, folder), f"without {folder}")
    fit(spans, presence, searched)
    print(FITTED)
    if report:
        for folder in "open", "fixed-camera":
            search_quality.show(search_quality.on_folder(footage, folder), "never fitted on")
        draw_reliability(held_out, plot)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--library", type=Path, help="keep the encoded footage here")
    parser.add_argument("--plot", type=Path, default=Path("reliability.png"))
    parser.add_argument("--no-report", action="store_true")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(given.data, given.library or Path(scratch), given.plot, not given.no_report)
