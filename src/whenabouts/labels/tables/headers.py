"""Which column of a table has which role, and which tool's export the headers show it to be."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

Usual = Mapping[str, Sequence[str]]
"""Each role's usual headers, the likeliest first."""


class Tool(StrEnum):
    NONE = ""
    BORIS = "BORIS's events"
    MARKERS = "an editor's markers"
    VIA = "VIA's segments"


def _usual(**names: str) -> Usual:
    return {role: words.split() for role, words in names.items()}


HEADERS = _usual(
    video="video vid videoid videoname videofile videopath filename file filepath path clip clipid clipname movie "
    "mediafile mediafilename sourcefile",
    query="query sentence caption description text annotation narration label event action behavior behaviour",
    start="start starttime begin begintime from onset in tstart timestart starttimestamp starttimecode starttc "
    "sourcein recordin",
    end="end endtime stop stoptime finish to offset out tend timeend endtimestamp stoptimestamp endtimecode endtc "
    "sourceout recordout",
    duration="videoduration videolength duration length",
    qid="qid queryid",
    group="group",
    fps="fps framerate",
    absent="absent isabsent notpresent",
    wrong="wrongwindows wrongwindow wrongspans wrongspan wrongtimes wrong",
)
_BY_TOOL = {
    Tool.BORIS: _usual(
        video="mediafilename mediafile mediafilepath source",
        query="behavior",
        start="start time",
        end="stop",
        status="behaviortype status",
        observation="observationid",
        subject="subject",
        playlist="source",
        lengths="mediaduration",
        total="totallength totalduration",
        offset="timeoffset",
    ),
    Tool.MARKERS: _usual(
        query=" ".join(["description notes comments", *HEADERS["query"]]),
        name="markername name",
        start=" ".join(["in recordin", *HEADERS["start"]]),
        end=" ".join(["out recordout", *HEADERS["end"]]),
    ),
    Tool.VIA: _usual(
        video="filelist",
        query="metadata",
        start="temporalsegmentstart temporalcoordinates",
        end="temporalsegmentend",
    ),
}
_UNIT = re.compile(
    r"(?P<name>.+?)(?: in)?? "
    r"(?:s|secs?|seconds|(?:h+ )?m+ ss|(?:(?:h+ )?m+ )?ss (?:ms|msec|s+|f+)"  # as in ELAN's `ss.msec`
    r"|(?P<milliseconds>ms|msec|milliseconds)|(?P<frames>frames?))"
)


def name_and_unit(header: str) -> tuple[str, str | None]:
    """`Start Time (ms)` gives `("starttime", "milliseconds")`."""
    words = " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header[:100]).casefold()))
    timed = _UNIT.fullmatch(words)
    unit = timed and next((unit for unit in ("milliseconds", "frames") if timed[unit]), None)
    return (timed["name"] if timed else words).replace(" ", ""), unit


def tool_of(header: Sequence[str]) -> Tool:
    names = {name_and_unit(cell)[0] for cell in header}
    boris = _BY_TOOL[Tool.BORIS]
    if {"qid", "query"} <= names:  # as we write it, whatever columns it carries along
        return Tool.NONE
    has_events = names & {*boris["status"]} or ("stop" in names and names & {*boris["video"]})
    if "behavior" in names and has_events and names & {"observationid", "mediafilepath"}:
        return Tool.BORIS
    if {"filelist", "metadata"} <= names:
        return Tool.VIA
    if names & {"markername", "recordin"} and not names & {*HEADERS["video"]}:
        return Tool.MARKERS
    return Tool.NONE


@dataclass(frozen=True)
class Roles:
    usual: Usual
    """The first two roles must be present, though a table with times may leave its video unnamed."""
    chosen: Mapping[str, str]

    def columns(self, header: Sequence[str], blank: Collection[int] = ()) -> dict[str, int]:
        """The column of each role that is found. A `blank` column is taken only for want of another."""
        written = [cell.strip().casefold() for cell in header]
        chosen = {role: name.strip().casefold() for role, name in self.chosen.items()}
        found = {role: written.index(name) for role, name in chosen.items() if name in written}
        named = [("", None) if at in found.values() else name_and_unit(cell) for at, cell in enumerate(header)]
        usual = _BY_TOOL.get(tool_of(header), self.usual) if "query" in self.usual else self.usual
        fitting = {
            role: [at for name in names for at, (its_name, _) in enumerate(named) if its_name == name]
            for role, names in usual.items()
            if role not in chosen
        }
        # Frames need a rate, which may differ by video, so they give way wherever both times are there without them.
        has_times = all(
            any(named[at][1] != "frames" and at not in blank for at in fitting[role])
            for role in fitting.keys() & {"start", "end"}
        )
        for role, columns in fitting.items():
            if columns:
                ranks = {
                    at: (at in blank, (unit == "frames") == has_times, usual[role].index(name), unit is not None)
                    for at in columns
                    for name, unit in [named[at]]
                }
                found[role] = min(columns, key=ranks.__getitem__)
        if "name" in found and "query" not in chosen:
            found.setdefault("query", found["name"])
        return found

    def lacking(self, columns: Mapping[str, int]) -> list[str]:
        needed = list(self.usual)[1 if {"start", "end"} <= columns.keys() else 0 : 2]
        return [role for role in dict.fromkeys([*needed, *self.chosen]) if role not in columns]


def label_roles(chosen: Mapping[str, str]) -> Roles:
    aliases = {"sentence": "query", "vid": "video", "wrong_windows": "wrong"}
    return Roles(HEADERS, {aliases.get(role, role): it for role, it in chosen.items()})
