"""A few models' scores side by side."""

from collections.abc import Mapping

METRICS = "R1@0.5", "R1@0.7", "mIoU", "mAP"


def print_scores(title: str, scores: Mapping[str, Mapping[str, float]]) -> None:
    print(f"{title:<28}", *(f"{metric:>7}" for metric in METRICS))
    for name, each in scores.items():
        print(f"  {name:<26}", *(f"{each[metric]:7.1f}" for metric in METRICS))
