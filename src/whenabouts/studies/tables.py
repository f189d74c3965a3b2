"""A study's tables, as CSV and Markdown."""

import csv
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from whenabouts.core.storage import write_text

RECALLS = "R1@0.5", "R1@0.7", "R5@0.5", "R5@0.7", "R1@0.3", "R5@0.3"  # the last two are for TACoS


@dataclass(frozen=True)
class Table:
    """One of a study's results."""

    name: str
    """The stem of its files."""
    title: str
    """Its heading."""
    rows: Sequence[Mapping[str, str | float]]
    """Each row's cells, by column."""

    def markdown(self) -> str:
        header, *body = self._cells(decimals=1)
        lines = [f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *body)]
        return "\n".join([f"## {self.title}", "", *lines, ""])

    def save(self, folder: Path) -> "Table":
        text = io.StringIO()
        csv.writer(text).writerows(self._cells(decimals=2))
        write_text(folder / f"{self.name}.csv", text.getvalue())
        write_text(folder / f"{self.name}.md", self.markdown())
        return self

    def _cells(self, decimals: int) -> list[list[str]]:
        header = list(dict.fromkeys(column for row in self.rows for column in row))
        cells = [[row.get(column, "") for column in header] for row in self.rows]
        return [header, *([each if isinstance(each, str) else f"{each:.{decimals}f}" for each in row] for row in cells)]


def recalls(scores: Mapping[str, float]) -> dict[str, float]:
    return {metric: scores[metric] for metric in RECALLS}
