"""Where the hierarchy pays: python -m benchmarks.hierarchy_gain DATA --library DIR

R1@0.5 of the `plain` network without and with it, as means of three seeds, in the settings that should suit it.
"""

import argparse
import logging
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from random import Random
from statistics import fmean

from benchmarks.footage import Footage
from benchmarks.sets import benchmark_sets
from whenabouts.data import loading
from whenabouts.data.options import Source
from whenabouts.inference.composing import locate_labels
from whenabouts.metrics.recall import score
from whenabouts.settings.presets import resolve
from whenabouts.text.spacy_model import load_parser
from whenabouts.training.fitting import fit

SEEDS, FEW = range(3), 300
# Detail of the kind that people add, and that these labels never have. It is not true of the video.
WHO = "the tall man in a grey shirt", "a young woman with long hair", "somebody wearing dark clothes"
HOW = "without any hurry", "near the far wall", "while nobody else is watching"


def compare(name, features, trials):
    """Each trial is labels to train on, and sets of labels to ask by their names."""
    results, sentences = defaultdict(lambda: ([], [])), {}
    for seed in SEEDS:
        for train, tests in trials(seed):
            for hierarchy in False, True:
                settings = resolve("plain", {"hierarchy": hierarchy, "latitude": 0})  # MI-PUL alone relaxes the labels
                model = fit(train, features, settings, seed, sentences=sentences).model
                for setting, test in tests.items():
                    found = [each.moments for each in locate_labels(model, features, test)]
                    results[setting][hierarchy].append(score([label.spans for label in test], found)["R1@0.5"])
    for setting, (without, with_it) in results.items():
        print(f"| {name}, {setting} | {fmean(without):.1f} | {fmean(with_it):.1f} |", flush=True)


def action_and_object(labels):
    pairs = {}
    for label, parsed in zip(labels, load_parser().pipe(label.query for label in labels), strict=True):
        if thing := next((word for word in parsed if word.dep_ == "dobj"), None):
            pairs[label.qid] = thing.head.lemma_, thing.lemma_
    return pairs


def wordier(label):
    random, (before, found, after) = Random(label.query), label.query.rstrip(".").partition("person ")
    query = f"{random.choice(WHO)} {after}" if found and len(before) <= 4 else label.query.rstrip(".")
    return replace(label, query=f"{query} {random.choice(HOW)}")


def on_set(chosen):
    loaded = loading.load_together([chosen.train, chosen.test], Source(features=chosen.features))
    (train, test), features = (each.labels for each in loaded), loaded[0].features
    longest = sorted(test, key=lambda label: len(label.query.split()))[-len(test) // 3 :]
    tests = {"all labels": test, "the longest third of the sentences": longest}
    tests["sentences with detail added"] = list(map(wordier, test))
    compare(chosen.name, features, lambda _: [(train, tests)])
    compare(chosen.name, features, lambda seed: [(Random(seed).sample(train, FEW), {f"{FEW} labels": test})])
    pairs, test_pairs = action_and_object(train), action_and_object(test)

    def unseen_pairs(seed):
        kept_out = {pair for pair in test_pairs.values() if Random(f"{seed} {pair}").random() < 0.5}
        asked = [label for label in test if test_pairs.get(label.qid) in kept_out]
        yield [it for it in train if pairs.get(it.qid) not in kept_out], {"unseen pairs of action and object": asked}

    compare(chosen.name, features, unseen_pairs)


def on_surveillance(footage):
    labels = [replace(it, duration=footage.features.duration(it.video)) for it in footage.labels["cctv"]]

    def halves(seed):
        chosen = set(Random(seed).sample(footage.videos("cctv"), len(footage.videos("cctv")) // 2))
        parts = [[label for label in labels if (label.video in chosen) == side] for side in (False, True)]
        return [(train, {"long sentences": test}) for train, test in (parts, parts[::-1])]

    compare("cctv", footage.features, halves)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--library", type=Path, required=True)
    given = parser.parse_args()
    logging.disable(logging.WARNING)
    for each in benchmark_sets(given.data):
        on_set(each)
    on_surveillance(Footage(given.data, given.library))
