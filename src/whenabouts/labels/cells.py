"""A table's cells: text that a spreadsheet must not run, and times as people and spreadsheets write them."""

import re

# Apostrophes already in front are guarded too, so that the guard can always be taken off again.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_CLOCK = re.compile(
    r"(?:(?P<hours>\d{1,6}):)?(?P<minutes>\d{1,6}):(?P<seconds>[0-5]\d(?:[.,]\d+)?|\d[.,]\d+)"
    r"\s*(?P<half>[AP]M)?",
    re.IGNORECASE,
)
_SECONDS_SUFFIX = re.compile(r"(?<=\d)\s?(?:s|secs?|seconds?)$", re.IGNORECASE)
_GROUPED = re.compile(r"-?[1-9]\d{0,2}(?P<group>[.,'’\s])\d{3}(?:(?P=group)\d{3})*(?:(?!(?P=group))[.,]\d+)?")
_AMBIGUOUS = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")


def as_text(text: str) -> str:
    """A CSV cell that a spreadsheet shows rather than runs."""
    return "'" + text if _FORMULA.match(text) else text


def from_text(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def clock_seconds(text: str, shifted: bool = False) -> float | None:
    """The seconds in `1:02.5` or `00:01:02,500`; None for other text.

    `shifted` reads `01:02:00` as the `1:02` that was typed.
    """
    clock = _CLOCK.fullmatch(text)
    if not clock or (clock["hours"] and int(clock["minutes"]) >= 60):
        return None
    hours, minutes, seconds = int(clock["hours"] or 0), int(clock["minutes"]), float(clock["seconds"].replace(",", "."))
    if clock["half"]:  # a spreadsheet took it for a time of day
        if not clock["hours"]:
            return None
        hours = hours % 12 + (12 if clock["half"].upper() == "PM" else 0)
    if shifted and clock["hours"] and not seconds:
        return 60.0 * hours + minutes
    return round(3600 * hours + 60 * minutes + seconds, 9)


class Numbers:
    """Reads one table's numbers, and learns from them whether its `1,234` can be trusted to be a decimal."""

    def __init__(self) -> None:
        self._decimal_marks: set[str] = set()
        self._doubts: dict[str, tuple[str, str]] = {}

    def read(self, text: str, place: str) -> float | None:
        if text[-1].isalpha():
            text = _SECONDS_SUFFIX.sub("", text)
        may_be_grouped = len(text) > 6 or (len(text) > 4 and not text[-4].isdigit())  # quicker than the pattern
        if may_be_grouped and (grouped := _GROUPED.fullmatch(text)):
            if _AMBIGUOUS.fullmatch(text):
                self._doubts.setdefault(grouped["group"], (place, text))
                return float(text.replace(",", "."))
            text = text.replace(grouped["group"], "")
        try:
            value = float(text.replace(",", "."))
        except ValueError:
            return None
        if "," in text or "." in text:
            self._decimal_marks.add("," if "," in text else ".")
        return value

    def ambiguous(self, likely_marks: str) -> tuple[str, str] | None:
        """The place and text of a number that may hold a thousands mark. `likely_marks` decide where no cell does."""
        marks = self._decimal_marks or set(likely_marks)
        return next((doubt for mark, doubt in self._doubts.items() if mark not in marks), None)
