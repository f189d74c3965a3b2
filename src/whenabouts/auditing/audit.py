"""`audit`: which labels are wrong, why, and what they should be."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from statistics import fmean
from typing import Any, Unpack

from whenabouts.auditing import flagging
from whenabouts.auditing.events import EVENTS, doubted_events
from whenabouts.auditing.given import Given, given_of
from whenabouts.auditing.judging import judge_labels
from whenabouts.auditing.lag import Lag, common_lag, lag_by_judges
from whenabouts.auditing.report import write_report
from whenabouts.auditing.results import REPORT, Audit, Summary, file_names, is_as_audited
from whenabouts.auditing.skill import skill_of
from whenabouts.core.device_choice import on_device
from whenabouts.core.errors import WhenaboutsError
from whenabouts.core.outputs import Outputs
from whenabouts.core.storage import StrPath
from whenabouts.data import loading
from whenabouts.data.options import Source, SourceOptions
from whenabouts.labels.copies import Copy
from whenabouts.labels.reading import Labels
from whenabouts.labels.writing import write
from whenabouts.settings.presets import resolve
from whenabouts.training import processes
from whenabouts.training.checkpoint import locked_folder
from whenabouts.training.cross_teaching import CrossTeaching
from whenabouts.training.fitting import Fitted, fit

WORST_VIDEOS = 10


@on_device
def audit(
    labels: Labels,
    *,
    out: StrPath | None = None,
    settings: Mapping[str, Any] | None = None,
    complete: bool = False,
    seed: int = 0,
    show_emails: bool = False,
    overwrite: bool = False,
    **source: Unpack[SourceOptions],
) -> Audit:
    """Judge every label by networks that never trained on its video. An interrupted run resumes.

    Args:
        labels: A label file or folder, which is never changed, or a list of labels.
        out: A folder for the findings, the report, and the user's own file with the confident corrections made.
        settings: Changes to the training settings, as for `train`.
        complete: The labels list every occurrence of their classes, so look for missed events and wrong classes too.
        seed: Seeds the split and the networks.
        show_emails: Leave email addresses in the report, which otherwise holds none.
        overwrite: Replace files in `out` that are not an earlier audit's own, or have been edited since.
        source: Where the videos or features are, and how to read the labels; see `whenabouts.SourceOptions`.

    Returns:
        The summary, and a finding for each usable label with spans, most suspect first.

    Raises:
        WhenaboutsError: The labels cannot be read or are too few, videos are missing, or `out` cannot be written.
    """
    # Latitude makes weak judges miss more of the wrong labels, and of the missing sentences.
    chosen = resolve("default", {"latitude": 0, **(settings or {}), "co_teaching": True, "objective": "likelihood"})
    folder, options = None if out is None else Path(out), Source.of(**source)
    file = Path(labels) if isinstance(labels, str | PathLike) else None
    files = [folder / name for name in (*file_names(file), *[EVENTS] * complete)] if folder else []
    outputs = Outputs("audit", files, overwrite, inputs=[file], looks_own=is_as_audited)
    # Taken first, since the user may go on editing the file while videos are encoded.
    copy = Copy.of(file, options.reading) if file and (file.is_file() or file.is_dir()) else None
    loaded = loading.load(labels, options)
    given = given_of(loaded.rows, loaded.labels, loaded.missing_videos, copy)
    with locked_folder(folder) as checkpoint, outputs.writing():
        events = doubted_events(loaded.labels, loaded.features, seed) if complete else []
        fitted = fit(loaded.labels, loaded.features, chosen, seed, checkpoint=checkpoint)
        result = replace(audit_of(fitted, loaded.video_files, given), events=events)
        if folder and processes.rank() == 0:
            write_report(result, folder / REPORT, show_emails)
            result.save(folder)
            if complete:
                write(events, folder / EVENTS, overwrite=True)
    return result


def audit_of(fitted: Fitted, video_files: Mapping[str, Path], given: Given) -> Audit:
    if not isinstance(fitted.method, CrossTeaching):
        raise WhenaboutsError("an audit judges each label by the others, and these are too few; label more moments")
    labels, judgements = list(fitted.method.dataset.labels), judge_labels(fitted, fitted.method)
    skill, lag = skill_of(fitted), common_lag(fitted)
    too_weak = lag is None and skill.is_too_weak  # features that show a lag are not to blame for a low score
    shift_by = lag.cure(skill) if lag else None
    lag = lag or (Lag() if too_weak else lag_by_judges(list(judgements.values())))
    can_judge = not too_weak and shift_by is None
    findings = flagging.findings_of(labels, judgements, can_judge)
    videos = flagging.records(findings, lambda label: label.video)
    summary = Summary(
        labels=len(findings),
        flagged=sum(finding.flagged for finding in findings),
        corrected=sum(finding.corrected for finding in findings),
        bad_share=fmean(finding.suspicion for finding in findings) if can_judge else None,
        lag_share=lag.share,
        lag_seconds=lag.seconds,
        shift_by=shift_by,
        judges_recall=skill.recall,
        blind_recall=skill.blind_recall,
        too_weak=too_weak,
        worst_videos=[video for video in videos if video.flagged][:WORST_VIDEOS],
        labellers=sorted(
            flagging.records(findings, lambda label: label.labeller), key=lambda record: -record.bad_share
        ),
        video_files={video: str(path.resolve()) for video, path in video_files.items()},
    )
    return Audit(summary, findings, labels, given)
