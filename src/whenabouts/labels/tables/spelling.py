"""A corrected time, written as the other times of its column are."""

import re
import unicodedata
from collections.abc import Sequence

from whenabouts.labels.options import TIMECODE
from whenabouts.labels.tables.timecodes import timecode_text
from whenabouts.labels.tables.times import Times

_PARTS = re.compile(r"(?P<whole>.*?)(?:(?P<mark>[.,])(?P<decimals>\d+))?(?P<tail>\s*[^\W\d]*)")
_MILLISECOND_DECIMALS, _DAY_DECIMALS = 3, 10


class Spelling:
    """`cells` are the filled cells of a table's start and end columns."""

    def __init__(self, cells: Sequence[str], times: Times, delimiter: str) -> None:
        self._times = times
        self.model = cells[0] if cells else "0"
        """The cell to go by where a row had no time."""
        parts = [parts for cell in cells if (parts := _PARTS.fullmatch(cell))]
        self.mark = next((it["mark"] for it in parts if it["mark"]), "," if delimiter == ";" else ".")
        counts = {len(it["decimals"] or "") for it in parts}
        self._fixed_decimals = counts.pop() if len(counts) == 1 else 0
        self._has_decimals = any(it["mark"] for it in parts)

    def text(self, seconds: float, like: str, role: str, row_fps: str | None) -> str:
        """`like` is the cell that the time replaces."""
        like = unicodedata.normalize("NFKC", like)
        if TIMECODE.fullmatch(like):
            return timecode_text(max(seconds, 0), self._times.fps or 1, like)
        parts = _PARTS.fullmatch(like)
        whole, mark, tail = (parts["whole"], parts["mark"] or self.mark, parts["tail"]) if parts else ("", ".", "")
        if ":" in whole:
            return self._clock(max(seconds, 0), whole, mark, tail)
        rate = self._times.rate(role, row_fps)
        if rate < 1:
            return self._number(seconds * rate, _DAY_DECIMALS, mark) + tail
        counts_whole_units = rate > 1 and not self._has_decimals
        return self._number(seconds * rate, 0 if counts_whole_units else self._most_decimals, mark) + tail

    @property
    def _most_decimals(self) -> int:
        # A column of whole seconds or tenths gets more digits, rather than a correction that is rounded away.
        return self._fixed_decimals if self._fixed_decimals > 1 else _MILLISECOND_DECIMALS

    def _number(self, value: float, most: int, mark: str) -> str:
        whole, _, decimals = f"{value:.{most}f}".partition(".")
        decimals = decimals.rstrip("0").ljust(self._fixed_decimals, "0")
        return whole + mark + decimals if decimals else whole

    def _clock(self, seconds: float, like: str, mark: str, tail: str) -> str:
        first, *rest = like.split(":")
        whole, _, decimals = self._number(seconds, self._most_decimals, mark).partition(mark)
        minutes, second = divmod(int(whole), 60)
        fields = [minutes, second] if len(rest) == 1 else [*divmod(minutes, 60), second]
        if self._times.shifted and len(rest) == 2 and not decimals.strip("0"):
            fields = [minutes, second, 0]
        if tail.strip():  # a time of day
            tail = tail.upper().replace("AM", "PM") if fields[0] >= 12 else tail.upper().replace("PM", "AM")
            fields[0] = fields[0] % 12 or 12
        width = len(first) if first.startswith("0") else 1 + (len(first) > 1 and self.model.startswith("00"))
        text = ":".join([f"{fields[0]:0{width}}", *(f"{field:02}" for field in fields[1:])])
        return text + (mark + decimals if decimals else "") + tail
