"""A table's rows by role, with each tool's own layout undone. Reading and handing back both start from these."""

from collections.abc import Iterator
from typing import Any

from whenabouts.labels import values
from whenabouts.labels.problems import Outcome, Problem, RowError
from whenabouts.labels.tables.headers import Tool
from whenabouts.labels.tables.sheets import Sheet
from whenabouts.labels.textfiles import parse_json

Entry = tuple[str, list[str], dict[str, str]]
"""A row's place, its cells, and its text by role."""
END_PLACE = "end place"
"""Among the roles: the row that holds the end, where that is another."""
_VIA_PLACEHOLDER = "_DEFAULT"


def entries(sheet: Sheet) -> Iterator[Entry | Problem]:
    by_role = sheet.by_role
    plain = ((place, cells, by_role(cells)) for place, cells in sheet.filled_rows())
    match sheet.tool:
        case Tool.BORIS if "end" not in sheet.columns:
            return _paired(plain, sheet)
        case Tool.VIA:
            return _unpacked(plain, sheet)
        case Tool.MARKERS:
            return map(_named, plain)
    return plain


def _named(marker: Entry) -> Entry:
    """A marker without a description goes by its name."""
    place, cells, own = marker
    query = (own["query"] or own.get("name", "")) if own.get("start") else ""
    return place, cells, own | {"query": query}


def _paired(rows: Iterator[Entry], sheet: Sheet) -> Iterator[Entry | Problem]:
    """BORIS's tabular export has one row for a behaviour's START and another for its STOP."""
    modifiers = [at for at, name in enumerate(sheet.header) if name.casefold().startswith("modifier")]
    events: list[Entry] = []
    running: dict[tuple[str | None, ...], dict[str, str]] = {}
    for place, cells, own in rows:
        key = (
            own.get("observation"),
            own.get("subject"),
            own["query"],
            *("".join(cells[at : at + 1]) for at in modifiers),
        )
        status = own.get("status", "").upper()
        if status == "START":
            running[key] = own
        elif status != "STOP":
            own["end"] = own.get("start", "")
        elif key in running:
            running.pop(key).update({"end": own.get("start", ""), END_PLACE: place})
            continue
        events.append((place, cells, own))
    for event in events:
        if "end" in event[2]:
            yield event
        else:
            lacking = "STOP" if event[2]["status"].upper() == "START" else "START"
            yield Problem(event[0], Outcome.LEFT_OUT, f"the behaviour has no {lacking}")


def _unpacked(rows: Iterator[Entry], sheet: Sheet) -> Iterator[Entry | Problem]:
    """VIA writes the file, the sentence and, in its full export, both times as JSON within cells."""
    attributes = _via_attributes(sheet)
    for place, cells, own in rows:
        try:
            if own["video"].startswith("["):
                own["video"] = str(next(iter(parse_json(own["video"])), ""))
            if own["query"].startswith("{"):
                own["query"] = _via_sentence(parse_json(own["query"]), attributes)
            if "end" not in own:
                times = values.items(parse_json(own.get("start") or "[]"), "temporal_coordinates")
                if not times:
                    yield Problem(place, Outcome.LEFT_OUT, "it is about the whole file, and has no time")
                    continue
                own["start"], own["end"] = str(times[0]), str(times[-1])
        except RowError as error:
            yield Problem(place, Outcome.ERROR, str(error))
        else:
            yield place, cells, own


def _via_attributes(sheet: Sheet) -> dict[str, Any]:
    for line in sheet.title.splitlines():
        if line.startswith("# ATTRIBUTE ="):
            try:
                return values.mapping(parse_json(line.partition("=")[2].rstrip(sheet.delimiter)), "ATTRIBUTE")
            except RowError:
                break
    return {}


def _via_sentence(metadata: dict[str, Any], attributes: dict[str, Any]) -> str:
    """The segment's attributes, with each chosen option's name in place of its number."""
    words = []
    for key, value in metadata.items():
        options = attributes[key].get("options") if isinstance(attributes.get(key), dict) else None
        if options and isinstance(options, dict):
            words += [str(options.get(option, option)) for option in str(value).split(",")]
        elif key.isdigit() and key not in attributes and str(value).isdigit():
            raise RowError(f"option {value} has no name without VIA's `# ATTRIBUTE` line; export the file again")
        else:
            words.append(str(value))
    return ", ".join(word.strip() for word in words if word.strip() not in ("", _VIA_PLACEHOLDER))
