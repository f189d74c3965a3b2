import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, Unpack

import typer

import whenabouts
from whenabouts.cli.options import StrictOption, TableOrJson, with_reading_options
from whenabouts.cli.scores import print_classes
from whenabouts.labels.options import ReadingOptions

if TYPE_CHECKING:
    from whenabouts.metrics.comparison import Comparison
    from whenabouts.metrics.evaluation import Evaluation


@with_reading_options
def evaluate(
    labels: Annotated[Path, typer.Argument(help="The right answers.")],
    predictions: Annotated[Path, typer.Argument(help="What `predict` wrote, or `detect` as JSON or CSV.")],
    train: Annotated[
        Path | None, typer.Option(metavar="LABELS", help="Also score the blind baseline of these.")
    ] = None,
    against: Annotated[
        Path | None, typer.Option(metavar="PREDICTIONS", help="Compare with these: is the difference more than chance?")
    ] = None,
    complete: Annotated[
        bool, typer.Option("--complete", help="A video whose labels do not list a class lacks it.")
    ] = False,
    min_score: Annotated[float, typer.Option(help="The threshold for each class's precision and recall.")] = 0.5,
    form: TableOrJson = "table",
    strict: StrictOption = False,
    skip_missing: Annotated[
        bool, typer.Option("--skip-missing", help="Leave out queries without a prediction, rather than count misses.")
    ] = False,
    recurring: Annotated[
        Literal["any", "own"] | None,
        typer.Option(
            help="Where a sentence has several labels in a video: any of them is right, or only each one's own.  "
            "[default: own for a published benchmark's file, else any]"
        ),
    ] = None,
    **reading: Unpack[ReadingOptions],
) -> None:
    """Score predictions or detections against labels."""
    result = whenabouts.evaluate(
        labels,
        predictions,
        train,
        against=against,
        complete=complete,
        min_score=min_score,
        strict=strict,
        skip_missing=skip_missing,
        recurring=recurring,
        **reading,
    )
    if form == "json":
        print(json.dumps(result.as_dict(), indent=2))
        return
    if result.scores:
        print(_table(result), end="\n\n" if result.classes else "\n")
    print_classes(f"By class, listing scores from {min_score:g} and matching at IoU 0.3", result.classes)
    if result.against:
        print(f"\n{_differences(result.against)}")


def _differences(comparison: "Comparison") -> str:
    lines = [f"{'':<18}{'score':>8}{'other':>8}{'difference':>13}{'95% interval':>20}"]
    for name, (score, other, difference, interval) in comparison.differences.items():
        bounds = "{:+.1f} to {:+.1f}".format(*interval) if interval else "-"
        lines.append(f"{name:<18}{score:8.2f}{other:8.2f}{difference:+13.2f}{bounds:>20}")
    return "\n".join([*lines, "", comparison.verdict])


def _table(result: "Evaluation") -> str:
    from whenabouts.metrics.answers import RULES
    from whenabouts.metrics.evaluation import LENGTHS

    def cells(scores: dict[str, float]) -> dict[str, str]:
        return {name: f"{value:,}" if name == "queries" else f"{value:.2f}" for name, value in scores.items()}

    columns = {
        "score": cells({"queries": result.queries, **result.scores}),
        "95% interval": {name: f"{low:.1f} to {high:.1f}" for name, (low, high) in result.intervals.items()},
        "blind": cells(result.blind or {}),
    }
    for name, (above, up_to) in LENGTHS.items():
        title = f"> {above} s" if up_to == float("inf") else f"{above}-{up_to} s"
        columns[title] = cells(result.by_length.get(name, {}))
    columns = {title: column for title, column in columns.items() if column}
    rows = [("", list(columns))]
    rows += [(name, [column.get(name, "") for column in columns.values()]) for name in [*result.scores, "queries"]]
    widths = [max(len(title), 6) + 3 for title in columns]
    lines = [(f"{name:<12}" + "".join(map(str.rjust, row, widths))).rstrip() for name, row in rows]
    return "\n".join([*lines, "", f"{RULES[result.recurring]} (--recurring {result.recurring})"])
