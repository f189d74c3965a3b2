"""What is to change in the rows of a user's label file."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from whenabouts.core.spans import Span


@dataclass(frozen=True, slots=True)
class Change:
    """For one row. Times are seconds of the video, whatever the file's own unit and origin."""

    before: tuple[Span, ...]
    """The row's spans as its reader gave them, not clipped."""
    after: tuple[Span, ...]
    """What they become. A time that equals its counterpart in `before` keeps its spelling.

    With none, the row is left out. With more than a row of the format can hold, the row is repeated below itself.
    """
    columns: Mapping[str, str | float] = field(default_factory=dict)
    """Cells of ours, which a table gets after its own columns, or in the column of that name if it has one."""

    @property
    def moves(self) -> bool:
        return self.after != self.before

    @property
    def drops(self) -> bool:
        return self.moves and not self.after


Changes = Mapping[str, Change]
"""By the row's `Label.place`. A row that is not named stays exactly as it is."""
