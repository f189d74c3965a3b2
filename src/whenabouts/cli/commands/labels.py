import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Unpack

import typer

import whenabouts
from whenabouts.cli.options import OverwriteOption, TableOrJson, with_reading_options
from whenabouts.core.console import log, printable
from whenabouts.core.errors import WhenaboutsError
from whenabouts.labels.options import LabelFormat, NoiseKind, ReadingOptions

if TYPE_CHECKING:
    from whenabouts.labels.survey import Survey

Labels = Annotated[Path, typer.Argument(help="A label file, or a folder of subtitle or ELAN files.")]
group = typer.Typer(help="Check, convert, shift and corrupt label files.", no_args_is_help=True)
_CLIPPED_LISTED = 10
_BARS = " ▁▂▃▄▅▆▇█"


@group.command()
@with_reading_options
def check(
    labels: Labels,
    plot: Annotated[Path | None, typer.Option(metavar="FILE.png", help="Draw the spans' spread.")] = None,
    form: TableOrJson = "table",
    overwrite: OverwriteOption = False,
    **reading: Unpack[ReadingOptions],
) -> None:
    """Count the labels, and list every problem by row."""
    from whenabouts.labels.problems import Outcome, counted

    survey = whenabouts.labels.check(labels, plot=plot, overwrite=overwrite, **reading)
    if form == "json":
        problems = [problem._asdict() for problem in survey.problems]
        print(json.dumps({"format": survey.format, **survey.counts(), "problems": problems}, indent=2))
    else:
        print("\n".join(map(printable, _problem_lines(survey) + _summary_lines(survey))))
    if errors := [problem for problem in survey.problems if problem.outcome is Outcome.ERROR]:
        first = f"{errors[0].place}: {errors[0].cause}"
        raise WhenaboutsError(f"{labels} has {counted(len(errors), 'error')}, beginning with {first}")
    if not survey.labels:
        raise WhenaboutsError(f"{labels} holds no usable labels")


def _problem_lines(survey: "Survey") -> list[str]:
    from whenabouts.labels.problems import Outcome

    # Slight clipping is common and harmless, and thousands of such lines would bury the rest.
    clipped = [problem for problem in survey.problems if problem.outcome is Outcome.CLIPPED]
    graver = [problem for problem in survey.problems if problem.outcome is not Outcome.CLIPPED]
    lines = [": ".join(problem) for problem in clipped[:_CLIPPED_LISTED]]
    if len(clipped) > _CLIPPED_LISTED:
        lines.append(f"and {len(clipped) - _CLIPPED_LISTED:,} more clipped, which --format json lists")
    return lines + [": ".join(problem) for problem in graver] + [""] * bool(survey.problems)


def _summary_lines(survey: "Survey") -> list[str]:
    import numpy as np

    def bars(values: np.ndarray, limits: tuple[float, float]) -> str:
        counts, _ = np.histogram(values, 24, limits)
        return "".join(_BARS[height] for height in np.ceil(counts / counts.max() * (len(_BARS) - 1)).astype(int))

    rows = {"format": survey.format}
    rows |= {name.replace("_", " "): f"{n:,}" for name, n in survey.counts().items() if n or name == "labels"}
    if len(lengths := survey.lengths()):
        longest, median = lengths.max(), np.median(lengths)
        rows["span lengths"] = f"0 s   {bars(lengths, (0, longest))} {longest:.1f} s, median {median:.1f} s"
    if len(positions := survey.positions()):
        rows["span middles"] = f"start {bars(positions.mean(axis=1), (0, 1))} end of the video"
    return [f"{name:<18}{value}" for name, value in rows.items()]


@group.command()
@with_reading_options
def convert(
    labels: Labels,
    out: Annotated[Path, typer.Argument(help="Its suffix picks the format: .jsonl, .csv, .tsv, .vtt or .json.")],
    to: Annotated[LabelFormat | None, typer.Option(help="The format, where the suffix does not tell.")] = None,
    overwrite: OverwriteOption = False,
    **reading: Unpack[ReadingOptions],
) -> None:
    """Write labels in another format."""
    from whenabouts.labels.problems import counted

    written = whenabouts.labels.convert(labels, out, to=to, overwrite=overwrite, **reading)
    log.info("wrote %s to %s", counted(written, "label"), out)


@group.command()
@with_reading_options
def shift(
    labels: Labels,
    out: Annotated[Path, typer.Argument(help="Your file again, with the same suffix.")],
    by: Annotated[float, typer.Option(metavar="SECONDS", help="What to add to each time; negative for late labels.")],
    overwrite: OverwriteOption = False,
    **reading: Unpack[ReadingOptions],
) -> None:
    """Move every label by the same time, and leave all else in the file as it is."""
    from whenabouts.labels.problems import counted

    moved = whenabouts.labels.shift(labels, out, by=by, overwrite=overwrite, **reading)
    log.info("moved %s by %+g s, and wrote %s", counted(moved, "row"), by, out)


@group.command()
@with_reading_options
def corrupt(
    labels: Labels,
    out: Annotated[Path | None, typer.Argument(help="The noisy copy.", show_default=False)] = None,
    out_option: Annotated[Path | None, typer.Option("--out", hidden=True)] = None,
    kind: Annotated[NoiseKind, typer.Option(help="What happens to a chosen label.")] = "moved",
    ratio: Annotated[float | None, typer.Option(help="The share to change: 0.5, or 1 with --level.")] = None,
    level: Annotated[float | None, typer.Option(help="Move each span to an IoU of exactly 1 - level.")] = None,
    seed: int = 0,
    truth: Annotated[Path | None, typer.Option(help="The clean labels; OUT's stem + .truth.jsonl by default.")] = None,
    overwrite: OverwriteOption = False,
    **reading: Unpack[ReadingOptions],
) -> None:
    """Write a copy with seeded noise, and the truth beside it."""
    out = out or out_option
    if out is None:
        raise WhenaboutsError("say where the noisy copy goes: whenabouts labels corrupt LABELS OUT")
    done = whenabouts.labels.corrupt(
        labels, out, kind=kind, ratio=ratio, level=level, seed=seed, truth=truth, overwrite=overwrite, **reading
    )
    print(f"changed {done.changed:,} of {done.labels:,} labels ({kind})")
    if done.changed_iou is not None:
        print(f"mean IoU with the truth: {done.changed_iou:.3f} of those changed, {done.overall_iou:.3f} of all")
    if done.dropped_fields:
        log.info("dropped fields that could give the truth away: %s", ", ".join(done.dropped_fields))
    log.info("wrote %s, and the truth to %s", done.out, done.truth)
