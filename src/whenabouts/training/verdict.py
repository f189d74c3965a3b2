"""Saying plainly when training did not help, and what to do about it."""

from collections.abc import Mapping

from whenabouts.metrics.detection import ClassScores

_WEAK_F1 = 30
_MORE = "Label more examples (`whenabouts suggest` picks useful ones), and mark some places where they do not happen."


def beats(scores: Mapping[str, Mapping[str, float]], baseline: str) -> bool:
    """By mAP, which counts every span of a label. With nothing to compare, it is taken to."""
    return baseline not in scores or scores["trained"]["mAP"] > scores[baseline]["mAP"]


def verdict_on(
    scores: Mapping[str, Mapping[str, float]], classes: Mapping[str, ClassScores], untrained: Mapping[str, ClassScores]
) -> str | None:
    # The words alone may rank a class's moments as well, and yet list none of them.
    lists_better = sum(classes[name].f1 - each.f1 for name, each in untrained.items()) > 0
    if not beats(scores, "training-free") and not lists_better:
        return f"The model is no better than no training, so `find` does as well without it. {_MORE}"
    if not beats(scores, "blind"):
        check = "Check that the labels' times belong to these videos (`whenabouts audit`)."
        return f"The model is no better than a blind guess that never looks at the video. {check} {_MORE}"
    if weak := [repr(name) for name, each in classes.items() if each.f1 < _WEAK_F1]:
        return f"Most answers will be wrong or missing for {', '.join(weak)}. {_MORE}"
    return None
