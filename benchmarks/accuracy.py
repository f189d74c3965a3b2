"""Scores with no training and with few labels, and the highlight scores: python -m benchmarks.accuracy DATA"""

import sys
from pathlib import Path
from random import Random
from statistics import fmean

import whenabouts
from benchmarks.sets import benchmark_sets
from whenabouts import labels
from whenabouts.library.feature_files import open_features

SEEDS = 0, 1, 2
METRICS = "R1@0.5", "R1@0.7", "R5@0.5", "mAP", "HL-mAP", "HL-Hit1"


def report(name, chosen, models):
    predictions = [whenabouts.predict(chosen.test, model=model, features=chosen.features) for model in models]
    runs = [whenabouts.evaluate(chosen.test, each, recurring="own").scores for each in predictions]
    means = (f"{metric} {fmean(run[metric] for run in runs):.1f}" for metric in METRICS if metric in runs[0])
    print(f"{chosen.name}, {name}:", ", ".join(means), flush=True)


def trained(chosen, preset, count=None):
    given = labels.read(chosen.train)
    for seed in SEEDS:
        some = Random(seed).sample(given, count) if count else given
        yield whenabouts.train(some, features=chosen.features, preset=preset, seed=seed).model


if __name__ == "__main__":
    for chosen in benchmark_sets(Path(sys.argv[1])):
        report("plain", chosen, trained(chosen, "plain"))
        report("default", chosen, trained(chosen, "default"))
        if open_features([chosen.features]).recipe.encoder:
            report("no training", chosen, [None])
            report("default, 50 labels", chosen, trained(chosen, "default", 50))
