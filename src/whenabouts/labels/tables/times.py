"""The times in one table's cells, in whatever unit and spelling it has."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator

from whenabouts.core.errors import setting
from whenabouts.labels.cells import Numbers, clock_seconds
from whenabouts.labels.options import FRAME_RATES, TIMECODE, Reading, units_per_second
from whenabouts.labels.problems import Outcome, Problem, RowError, shown
from whenabouts.labels.tables.sheets import Sheet
from whenabouts.labels.tables.timecodes import DROP_FRAME_RATE, timecode_seconds

_DATE = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|\d{1,2}[-. ]+(?!day)[^\W\d]{3}|[^\W\d]{3}[-. ]+\d")


class Times:
    def __init__(self, sheet: Sheet, reading: Reading) -> None:
        self._sheet, self._reading = sheet, reading
        self._numbers = Numbers()
        self._spellings: Counter[str] = Counter()
        self.fps = reading.fps or _drop_frame_rate(sheet)
        self.shifted = reading.time_unit == "mm:ss"
        self.timecode = ""
        """The last start or end that was a timecode."""
        self.units = {
            role: sheet.unit(role) or (None if role == "duration" else reading.time_unit)
            for role in sheet.columns.keys() & {"start", "end", "duration"}
        }
        self.units.setdefault("end", self.units.get("start"))
        if "wrong" in sheet.columns:
            self.units["wrong"] = sheet.unit("wrong") or self.units.get("start", reading.time_unit)
        self._rates = {
            role: None if unit == "frames" and "fps" in sheet.columns else units_per_second(unit, reading.fps)
            for role, unit in self.units.items()
        }

    def seconds(self, role: str, text: str, place: str, row_fps: str | None = None) -> float:
        """A cell's time. `row_fps` is the row's cell in a column of frame rates."""
        if not text.isascii():
            text = unicodedata.normalize("NFKC", text)  # full-width digits, no-break spaces
        if ":" in text or ";" in text:
            value = self._clock_seconds(role, text)
        elif (value := self._numbers.read(text, place)) is not None and (rate := self.rate(role, row_fps)) != 1:
            value = value / rate if rate > 1e-4 else round(value / rate, 3)  # a day's fraction is always cut short
        if value is None:
            cure = "a spreadsheet made a date of it" if _DATE.match(text) else "write seconds, or a time such as 1:02.5"
            raise RowError(f"{'a wrong span has' if role == 'wrong' else f'the {role} is'} {shown(text)}; {cure}")
        return value

    def rate(self, role: str, row_fps: str | None) -> float:
        """How many of a column's unit make a second."""
        rate = self._rates[role] or self._frame_rate(row_fps)
        if rate is None:
            raise RowError(f"the {role} counts frames, and the row gives no rate; fill it in, or add {setting('fps')}")
        return rate

    def _frame_rate(self, row_fps: str | None) -> float | None:
        if not row_fps:
            return self.fps
        rate = Numbers().read(row_fps, "")
        if rate is None or not FRAME_RATES[0] <= rate <= FRAME_RATES[1]:
            raise RowError(f"the frame rate is {shown(row_fps)}; write a number such as 25")
        return rate

    def _clock_seconds(self, role: str, text: str) -> float | None:
        if TIMECODE.fullmatch(text):
            self.timecode = self.timecode if role == "duration" else text
            return timecode_seconds(text, self.fps)
        value = clock_seconds(text, self.shifted)
        if role != "duration":
            self._spellings["clock"] += 1
            self._spellings["whole minutes"] += value is not None and value % 60 == 0 and text.count(":") == 2
        return value

    @property
    def may_be_shifted(self) -> bool:
        """Whether every clock time looks as a typed `1:02` does once a spreadsheet has made it `01:02:00`."""
        return 2 < self._spellings["whole minutes"] == self._spellings["clock"] and self._reading.time_unit is None

    @property
    def uses_row_rates(self) -> bool:
        return None in self._rates.values()

    def doubts(self) -> Iterator[Problem]:
        counts_whole_units = bool({"frames", "milliseconds"} & {*self.units.values()})
        likely = "" if counts_whole_units else "," if self._sheet.delimiter == ";" else "."
        if self._sheet.delimiter and (doubt := self._numbers.ambiguous(likely)):
            cause = f"{doubt[1]!r} may hold a thousands mark; save it without, or as {doubt[1]}0 if it is a decimal"
            yield Problem(doubt[0], Outcome.ERROR, cause)

    def described(self, *roles: str) -> str:
        """The unit in which these roles' cells were read."""
        rate = f"{self.fps:.5g} frames a second" if self.fps else "an unknown rate"
        rate = "each row's rate" if self.uses_row_rates else rate
        if self.timecode:
            return f"{'drop-frame ' * (';' in self.timecode)}timecodes at {rate}"
        if self._spellings["clock"]:
            return "minutes and seconds" if self.shifted else "clock times"
        names = {None: "seconds", "mm:ss": "seconds", "frames": f"frames at {rate}", "days": "fractions of a day"}
        return " and ".join(dict.fromkeys(names.get(self.units[role], str(self.units[role])) for role in roles))


def _drop_frame_rate(sheet: Sheet) -> float | None:
    """Drop-frame exists at 29.97 and 59.94 frames a second, and only the second has frame numbers from 30 on."""
    timecodes = [TIMECODE.fullmatch(cell.strip()) for _, cells in sheet.sample for cell in cells if ";" in cell]
    frames = [int(timecode[4]) for timecode in timecodes if timecode]
    return DROP_FRAME_RATE * (2 if max(frames) >= 30 else 1) if frames else None
