"""Options that several commands share, declared once and added to a command by a decorator."""

import functools
import inspect
import json
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from whenabouts.core.errors import WhenaboutsError
from whenabouts.labels.options import TimeUnit

Command = Callable[..., None]


def _option(name: str, kind: Any, flags: str, metavar: str | None, text: str) -> inspect.Parameter:
    annotation = Annotated[kind, typer.Option(*flags.split(), metavar=metavar, help=text)]
    default = False if kind is bool else None
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


_ENCODING = "The encoding of text files that are not UTF-8 and have no byte-order mark, as in windows-1252."
_READING = [
    _option("columns", list[str] | None, "--column", "ROLE=HEADER", "Name a table's column, as in query=Notes."),
    _option("time_unit", TimeUnit | None, "--time-unit", None, "The unit of the labels' starts and ends."),
    _option("fps", float | None, "--fps", "RATE", "Frames a second, for labels timed in frames."),
    _option("start_timecode", str | None, "--start-timecode", "HH:MM:SS:FF", "The timecode of a video's first frame."),
    _option("tiers", list[str] | None, "--tier", "NAME", "Read only this ELAN tier. Repeat for several."),
    _option("encoding", str | None, "--encoding", "NAME", _ENCODING),
]
_DURATIONS = "Where to find the videos' durations: a table of them, the videos or their features."
_DEVICE = "Where networks run: cpu, cuda, cuda:N or mps.  [default: the best there is]"
_SOURCE = [
    _option("videos", Path | None, "--videos", "DIR", "The folder of videos, encoded and cached on the way."),
    _option("features", list[Path] | None, "--features", "PATH", "Extracted features. Repeat to join several."),
    _option("library", Path | None, "--library", "DIR", "Where encoded videos are kept."),
    _option("encoder", str | None, "--encoder", "NAME", "The model that encodes the videos or made the features."),
    _option("skip_missing", bool, "--skip-missing", None, "Leave out labels whose video is missing."),
    _option("durations", Path | None, "--durations", "PATH", _DURATIONS),
    _option("device", str | None, "--device", "NAME", _DEVICE),
]


def with_reading_options(command: Command) -> Command:
    """Fill a command's `**reading: Unpack[ReadingOptions]` from the command line."""
    # These commands want nothing of videos or features but their names and durations, so one option serves for all.
    durations = _option("durations", Path | None, "--durations --videos --features", "PATH", _DURATIONS)
    return _with_options(command, [durations, *_READING])


def with_source_options(command: Command) -> Command:
    """Fill a command's `**source: Unpack[SourceOptions]` from the command line."""
    return _with_options(command, _SOURCE + _READING)


def _with_options(command: Command, options: list[inspect.Parameter]) -> Command:
    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        for option in options:
            if arguments[option.name] is None:
                del arguments[option.name]
        if "columns" in arguments:
            arguments["columns"] = dict(map(_role_and_header, arguments["columns"]))
        command(**arguments)

    own = inspect.signature(command, eval_str=True).parameters.values()
    parameters = [parameter for parameter in own if parameter.kind is not parameter.VAR_KEYWORD] + options
    vars(run)["__signature__"] = inspect.Signature(parameters)
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _role_and_header(text: str) -> tuple[str, str]:
    role, equals, header = text.partition("=")
    if not equals:
        raise WhenaboutsError(f"--column {text!r} needs the form ROLE=HEADER, as in --column query=Notes")
    return role.strip().lower(), header


PresetOption = Annotated[
    str,
    typer.Option(
        metavar="NAME",
        help="default, plain, or a paper's: 2d-tan, ms-2d-tan, cbln, ctr, ctr-printed, hln, hln-printed.",
    ),
]
ChangesOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a setting; `whenabouts settings` lists them."),
]
LibraryOption = Annotated[Path | None, typer.Option("--library", metavar="DIR", help="Where encoded videos are kept.")]
SinceOption = Annotated[
    str | None, typer.Option(metavar="WHEN", help='Only what was recorded from then on, such as "yesterday 18:00".')
]
UntilOption = Annotated[
    str | None, typer.Option(metavar="WHEN", help="Only what was recorded up to then. A day counts whole.")
]
MomentsFormatOption = Annotated[
    Literal["table", "json", "csv", "vtt", "otio", "edl", "fcpxml"],
    typer.Option(help="How to print the moments. The last three are timelines for a video editor."),
]
ModelOption = Annotated[Path | None, typer.Option("--model", metavar="MODEL", help="A model from `train`.")]
EncoderOption = Annotated[str | None, typer.Option(metavar="NAME", help="A CLIP or SigLIP model, by name or folder.")]
TableOrJson = Annotated[Literal["table", "json"], typer.Option("--format")]
EncodingOption = Annotated[str | None, typer.Option("--encoding", metavar="NAME", help=_ENCODING)]
DeviceOption = Annotated[str | None, typer.Option("--device", metavar="NAME", help=_DEVICE)]
SpeechOption = Annotated[bool, typer.Option(help="Transcribe what is said, where there are no subtitles.")]
SpeechModelOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="A Whisper model, by name or folder.  [default: openai/whisper-base]")
]
OverwriteOption = Annotated[
    bool, typer.Option("--overwrite", help="Replace files that are not this command's own earlier output.")
]
StrictOption = Annotated[bool, typer.Option("--strict", help="A hit is IoU > t, as in 2D-TAN and HLN, not ≥ t.")]
CompleteOption = Annotated[
    bool, typer.Option("--complete", help="The labels list every occurrence of their classes in their videos.")
]
SeedOption = Annotated[int, typer.Option(min=0, max=2**32, metavar="N", help="One seed gives one result.")]


def parse_changes(assignments: list[str] | None) -> dict[str, Any]:
    """`KEY=VALUE` texts as changes. A value is JSON, or else a word or a list of them with commas between."""
    from whenabouts.settings.presets import flatten, resolve

    changes = {}
    for assignment in assignments or ():
        key, equals, text = assignment.partition("=")
        if not equals:
            raise WhenaboutsError(f"--set takes KEY=VALUE, as in epochs=10, not {assignment!r}")
        try:
            value = json.loads("null" if text.lower() == "none" else text)
        except ValueError:
            value = text
        default = dict(flatten(resolve().model_dump())).get(key.strip())
        if isinstance(default, tuple) and not isinstance(value, list):
            value = [part.strip() for part in text.strip("[]()").split(",")]
        changes[key.strip()] = value
    return changes


def as_option(name: str, value: object) -> str:
    """A verb's keyword and its value, as they are typed on the command line."""
    other_names = {"columns": "column", "queries": "query", "settings": "set", "start_from": "from", "tiers": "tier"}
    option = "--" + other_names.get(name, name).replace("_", "-")
    if isinstance(value, dict):
        return " ".join(f"{option} {key}={item}" for key, item in value.items())
    if isinstance(value, bool):
        return option if value else option.replace("--", "--no-")
    return option if value is None else f"{option} {value}"
