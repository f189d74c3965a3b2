"""`audit`: which labels are wrong, why, and what they should be."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from statistics import fmean
from typing import Any, Unpack

from whenabouts.auditing import flagging
from whenabouts.auditing.judging import judge_labels
from whenabouts.auditing.lag import systematic_lag
from whenabouts.auditing.report import write_report
from whenabouts.auditing.results import CORRECTED, FINDINGS, REPORT, SUMMARY, Audit, Summary
from whenabouts.core.errors import WhenaboutsError
from whenabouts.core.storage import StrPath, refuse_to_replace_input
from whenabouts.data import loading
from whenabouts.data.options import Source, SourceOptions
from whenabouts.labels.reading import Labels
from whenabouts.settings.presets import resolve
from whenabouts.training import processes
from whenabouts.training.checkpoint import locked_folder
from whenabouts.training.cross_teaching import CrossTeaching
from whenabouts.training.fitting import Fitted, fit
from whenabouts.training.held_out import held_out_scores

WORST_VIDEOS = 10


def audit(
    labels: Labels,
    *,
    out: StrPath | None = None,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    **source: Unpack[SourceOptions],
) -> Audit:
    """Judge every label, and write the results to the folder `out` if one is given. An interrupted run resumes."""
    chosen = resolve("default", {**(settings or {}), "co_teaching": True, "objective": "likelihood"})
    folder = None if out is None else Path(out)
    if folder and isinstance(labels, str | PathLike):
        for name in (FINDINGS, CORRECTED, SUMMARY, REPORT):
            refuse_to_replace_input(folder / name, labels)
    loaded = loading.load(labels, Source.of(**source))
    with locked_folder(folder) as checkpoint:
        result = audit_of(fit(loaded.labels, loaded.features, chosen, seed, checkpoint=checkpoint), loaded.video_files)
        if folder and processes.rank() == 0:
            write_report(result, folder / REPORT)
            result.save(folder)
    return result


def audit_of(fitted: Fitted, video_files: Mapping[str, Path]) -> Audit:
    if not isinstance(fitted.method, CrossTeaching):
        raise WhenaboutsError("an audit judges each label by the others, and these are too few; label more moments")
    labels, judgements = list(fitted.method.dataset.labels), judge_labels(fitted, fitted.method)
    scored, scores = held_out_scores(fitted, training_free=False)
    recalls = {name: each["R1@0.5"] for name, each in scores.items()}
    too_weak = flagging.is_too_weak(recalls["trained"], recalls["blind"], scored)
    findings = flagging.findings_of(labels, judgements, too_weak)
    lag_share, lag_seconds = systematic_lag(fitted, list(judgements.values()), too_weak)
    videos = flagging.records(findings, lambda label: label.video)
    summary = Summary(
        labels=len(findings),
        flagged=sum(finding.flagged for finding in findings),
        corrected=sum(finding.corrected for finding in findings),
        bad_share=fmean(finding.suspicion for finding in findings),
        lag_share=lag_share,
        lag_seconds=lag_seconds,
        judges_recall=recalls["trained"],
        blind_recall=recalls["blind"],
        too_weak=too_weak,
        worst_videos=[video for video in videos if video.flagged][:WORST_VIDEOS],
        labellers=sorted(flagging.records(findings, flagging.labeller_of), key=lambda record: -record.bad_share),
        video_files={video: str(path.resolve()) for video, path in video_files.items()},
    )
    return Audit(summary, findings, labels)
