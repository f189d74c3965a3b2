import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import whenabouts
from whenabouts.cli.options import LibraryOption, TableOrJson
from whenabouts.core.console import log, printable

if TYPE_CHECKING:
    from whenabouts.library.catalogue import Entry, Library
    from whenabouts.library.pruning import Pruned

group = typer.Typer(help="List, describe and prune the library of encoded videos.", no_args_is_help=True)
_DryRun = Annotated[bool, typer.Option("--dry-run", help="Only say what would go.")]


def amount_of_video(entries: Sequence["Entry"]) -> str:
    from whenabouts.core.spans import clock_text
    from whenabouts.labels.problems import counted

    return f"{counted(len(entries), 'video')} ({clock_text(sum(entry.duration for entry in entries), 0)})"


@group.command("list")
def list_entries(
    under: Annotated[Path | None, typer.Argument(help="Only this file or folder.")] = None,
    library: LibraryOption = None,
    form: TableOrJson = "table",
) -> None:
    """List each video, its length and its state."""
    from whenabouts.core.spans import clock_text

    opened = whenabouts.Library(library)
    entries = opened.entries_under(under) if under else opened.entries()
    if form == "json":
        print(json.dumps([_facts(opened, entry) for entry in entries], indent=2))
        return
    several_recipes = len({entry.recipe for entry in entries}) > 1
    for entry in entries:
        recipe = f"  [{_recipe_text(entry)}]" if several_recipes else ""
        print(printable(f"{clock_text(entry.duration, 0):>8}  {opened.condition(entry):<8}  {entry.name}{recipe}"))
    if not entries:
        log.info("nothing is indexed%s; add videos with `whenabouts index`", f" under {under}" if under else "")


@group.command()
def describe(library: LibraryOption = None, form: TableOrJson = "table") -> None:
    """Show the library's place, size and recipes."""
    from whenabouts.library.recipe import SOUND_ONLY

    opened = whenabouts.Library(library)
    groups = list(filter(None, map(opened.entries, [*opened.recipes(), SOUND_ONLY])))
    conditions = [Counter(opened.condition(entry) for entry in entries) for entries in groups]
    if form == "json":
        recipes = [
            asdict(entries[0].recipe) | {"videos": len(entries), "seconds": sum(e.duration for e in entries), **counts}
            for entries, counts in zip(groups, conditions, strict=True)
        ]
        print(json.dumps({"path": str(opened.path), "bytes": opened.size(), "recipes": recipes}, indent=2))
        return
    busy = ", being indexed now" if opened.is_indexing() else ""
    print(printable(f"{opened.path}: {opened.size() / 1e6:,.1f} MB{busy}"))
    for entries, counts in zip(groups, conditions, strict=True):
        tally = ", ".join(f"{count:,} {condition}" for condition, count in counts.most_common())
        print(printable(f"{_recipe_text(entries[0])}: {amount_of_video(entries)}; {tally}"))


@group.command()
def prune(
    library: LibraryOption = None,
    unreachable: Annotated[
        bool, typer.Option("--unreachable", help="Also drop videos whose folder is missing, as on an unplugged drive.")
    ] = False,
    dry_run: _DryRun = False,
) -> None:
    """Drop deleted videos and unused rows."""
    from whenabouts.library import pruning

    pruned = pruning.prune(whenabouts.Library(library), unreachable=unreachable, dry_run=dry_run)
    _finish(pruned, dry_run)
    if pruned.out_of_reach:
        log.info(
            "kept %s whose folder is missing or empty, such as %s; if that is no unplugged drive, add --unreachable",
            amount_of_video(pruned.out_of_reach),
            pruned.out_of_reach[0].origin,
        )


@group.command()
def forget(
    paths: Annotated[list[Path], typer.Argument(help="Videos, folders or imported feature files.")],
    library: LibraryOption = None,
    dry_run: _DryRun = False,
) -> None:
    """Take videos out of the library. Their files are not touched."""
    from whenabouts.library import pruning

    pruned = pruning.prune(whenabouts.Library(library), paths, dry_run=dry_run)
    _finish(pruned, dry_run)


def _finish(pruned: "Pruned", dry_run: bool) -> None:
    for entry in pruned.removed:
        print(printable(entry.name))
    if dry_run:
        log.info("would drop %s", amount_of_video(pruned.removed))
        return
    log.info("dropped %s and freed %.1f MB", amount_of_video(pruned.removed), pruned.freed_bytes / 1e6)


def _recipe_text(entry: "Entry") -> str:
    if not (recipe := entry.recipe).width:
        return "words only"
    return f"{recipe.encoder or 'unnamed encoder'}, {recipe.width} wide, {recipe.seconds_per_row:g} s a row"


def _facts(library: "Library", entry: "Entry") -> dict[str, Any]:
    own = {"id": entry.id, "video": entry.name, "duration": entry.duration, "rows": entry.rows}
    return own | {"state": library.condition(entry)} | asdict(entry.recipe)
