"""Edits to a user's text or JSON that leave every other byte as it was."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from whenabouts.core.storage import replacing
from whenabouts.labels.changes import Change, Changes
from whenabouts.labels.textfiles import mark_and_encoding, open_text

_SPACE = re.compile(r"\s*")
_COLON = re.compile(r"\s*:\s*")
_COMMA = re.compile(r"\s*,?")
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_ENDING = re.compile(r"\r\n?|\n")
_value_at = json.JSONDecoder().raw_decode


@dataclass(frozen=True)
class Several:
    """Stands in a parsed document for one item of a list or an object, which is to become these: maybe none."""

    values: list[Any]


def rewrite_text(source: Path, encoding: str | None, out: Path, edit: Callable[[str], str]) -> None:
    """Write what `edit` makes of a file's text, with the file's own byte-order mark, encoding and line endings."""
    with open_text(source, encoding, newline="") as stream:
        text = edit(stream.read())
    mark, encoding = mark_and_encoding(source, encoding)
    with replacing(out) as scratch:
        scratch.write_bytes(mark + text.encode(encoding))


def rewrite_lines(
    source: Path, encoding: str | None, changes: Changes, out: Path, moved: Callable[[str, Change], list[str]]
) -> None:
    """For a format with a row on each line. `moved` gives the lines, without endings, that a line becomes."""

    def edit(text: str) -> str:
        lines = lines_of(text)
        for at, line in enumerate(lines):
            if (change := changes.get(f"line {at + 1}")) and change.moves:
                bare = line.rstrip("\r\n")
                lines[at] = "" if change.drops else line_ending(text).join(moved(bare, change)) + line[len(bare) :]
        return "".join(lines)

    rewrite_text(source, encoding, out, edit)


def line_ending(text: str) -> str:
    found = _ENDING.search(text)
    return found[0] if found else "\n"


def lines_of(text: str) -> list[str]:
    """With their endings, and broken only where reading a file breaks them, unlike `str.splitlines`."""
    return _LINE.findall(text)


def edited_json(text: str, edit: Callable[[Any], object]) -> str:
    """The text of a JSON value, after `edit` has changed the parsed value in place."""
    document = json.loads(text)
    edit(document)
    start, end = len(text) - len(text.lstrip()), len(text.rstrip())
    return text[:start] + _respelled(text[start:end], json.loads(text), document) + text[end:]


def _respelled(text: str, old: Any, new: Any) -> str:
    """`new` as JSON, in which whatever it shares with `old` is spelled as in `text`."""
    if new == old:
        return text
    if not (old and isinstance(old, dict | list) and type(new) is type(old)):
        return json.dumps(new)
    is_object = isinstance(old, dict)
    new = new if is_object else dict(enumerate(new))
    members = list(_members(text))
    # A member that was not there, or not the first, is set off as the last one is.
    first_space, space = members[0][0], members[-1][0] or (" " if len(members) == 1 or ", " in text else "")
    written = []
    for at, (own_space, name, colon, spelling, value) in enumerate(members):
        key = json.loads(name) if is_object else at
        becomes = new.get(key, Several([]))
        for copy, each in enumerate(becomes.values if isinstance(becomes, Several) else [becomes]):
            named = json.dumps(f"{key}-{copy + 1}") if copy and is_object else name
            written.append(
                (own_space if at and not copy else space) + named + colon + _respelled(spelling, value, each)
            )
    known = old.keys() if isinstance(old, dict) else range(len(old))
    written += [
        space + (json.dumps(key) + members[-1][2] if is_object else "") + json.dumps(value)
        for key, value in new.items()
        if key not in known
    ]
    return text[0] + first_space + ",".join(written).lstrip() + text[len(text[:-1].rstrip()) :]


def _members(text: str) -> Iterator[tuple[str, str, str, str, Any]]:
    """Of an object or a list: the space before each member, its key and colon if any, its spelling and its value."""
    at = 1
    while (start := _past(_SPACE, text, at)) < len(text) - 1:
        key_end = _value_at(text, start)[1] if text[0] == "{" else start
        value_start = _past(_COLON, text, key_end)
        value, end = _value_at(text, value_start)
        yield text[at:start], text[start:key_end], text[key_end:value_start], text[value_start:end], value
        at = _past(_COMMA, text, end)


def _past(pattern: re.Pattern[str], text: str, at: int) -> int:
    found = pattern.match(text, at)
    return found.end() if found else at
