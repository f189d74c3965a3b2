"""`whenabouts demo`."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

import whenabouts
from whenabouts.cli.options import DeviceOption, EncoderOption, OverwriteOption
from whenabouts.cli.scores import print_scores


def demo(
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to work in.")] = Path("whenabouts-demo"),
    encoder: EncoderOption = None,
    overwrite: OverwriteOption = False,
    device: DeviceOption = None,
) -> None:
    """See the whole loop on generated videos: noisy labels, training, audit, find."""
    from whenabouts.demonstration.demo import QUERY
    from whenabouts.exports.tables import render

    shown = whenabouts.demo(out, encoder, overwrite=overwrite, device=device)
    print()
    print_scores("On unseen videos", shown.scores)
    print("", *shown.audit.summary.sentences(), sep="\n")
    print(f"Of the {shown.audit.summary.flagged} flagged labels, {shown.truly_wrong} are truly wrong.")
    print(f"\n“{QUERY}”, a name that only training can teach:")
    print(render(shown.moments, "table", QUERY))
    print("To look at:", *shown.to_look_at, sep="\n  ")
    folders = [word for name in ("library", "model", "audit") for word in (f"--{name}", str(out / name))]
    print(f"To search and review in a browser:\n  {shlex.join([sys.argv[0], 'serve', *folders])}")
