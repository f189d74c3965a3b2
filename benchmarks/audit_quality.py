"""How well `audit` finds wrong labels: python -m benchmarks.audit_quality DATA [SET...]"""

import json
import sys
from pathlib import Path

import numpy as np

import whenabouts
from benchmarks.measures import auc
from benchmarks.sets import benchmark_sets
from whenabouts import labels
from whenabouts.core.spans import iou, label_iou
from whenabouts.labels.noise import corrupt_labels

SEEDS, RATIO = (0, 1, 2), 0.3


def corrupted(chosen, kind, seed):
    clean = labels.read(chosen.train)
    truth = {label.qid: label.spans for label in clean}
    audit = whenabouts.audit(corrupt_labels(clean, kind, RATIO, seed), features=chosen.features, seed=seed)
    fixed = {label.qid: label.spans for label in audit.corrected()}
    before = np.array([label_iou(each.label.spans, truth[each.label.qid]) for each in audit.findings])
    after = np.array([label_iou(fixed[each.label.qid], truth[each.label.qid]) for each in audit.findings])
    bad, flagged = before < 0.5, np.array([each.flagged for each in audit.findings])
    return {
        "AUC": auc(bad, [each.suspicion for each in audit.findings]),
        "flagged that are bad": bad[flagged].mean(),
        "bad that are flagged": flagged[bad].mean(),
        "bad share": bad.mean(),
        "estimated": np.float64(audit.summary.bad_share),
        "IoU before": before.mean(),
        "IoU after": after.mean(),
        "untouched moved below 0.5": (after[before > 0.999] < 0.5).mean(),
    }


def untouched(chosen, seed):
    relabelled = chosen.train.with_name("relabelled.jsonl")
    if not relabelled.exists():
        summary = whenabouts.audit(chosen.train, features=chosen.features, seed=seed).summary
        return {"flagged": summary.flagged / summary.labels, "estimated": np.float64(summary.bad_share)}
    audit = whenabouts.audit(labels.read(chosen.train) + labels.read(chosen.test), features=chosen.features, seed=seed)
    people = {row["qid"]: np.array(row["windows"]) for row in map(json.loads, relabelled.read_text().splitlines())}
    judged = [each for each in audit.findings if each.label.qid in people]
    disputed = [np.median(iou(people[each.label.qid], np.array(each.label.spans))) < 0.3 for each in judged]
    return {
        "AUC against five people": auc(disputed, [each.suspicion for each in judged]),
        "flagged": audit.summary.flagged / audit.summary.labels,
        "estimated": np.float64(audit.summary.bad_share),
    }


if __name__ == "__main__":
    for chosen in benchmark_sets(Path(sys.argv[1])):
        if chosen.name in sys.argv[2:] or len(sys.argv) == 2:
            for kind in (None, "moved", "random"):
                runs = [corrupted(chosen, kind, seed) if kind else untouched(chosen, seed) for seed in SEEDS]
                means = (f"{name} {np.mean([run[name] for run in runs]):.3f}" for name in runs[0])
                print(f"{chosen.name}, {kind or 'untouched'}:", ", ".join(means), flush=True)
