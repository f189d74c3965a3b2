"""The stretch of time that a search is narrowed to, read from what people type."""

import math
import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from whenabouts.core.errors import WhenaboutsError, setting

When = str | date | datetime

_DAY = timedelta(days=1)
_PARTS_OF_DAY = {"morning": (5, 12), "afternoon": (12, 18), "evening": (17, 24), "night": (18, 30)}
_YEAR_FIRST = re.compile(r"\d{4}[-/.](\d\d?)(?!\d)")
_CLOCK = re.compile(r"\d\d?(:\d\d){1,2}\s*([ap]m)?|\d\d?\s*[ap]m|noon|midnight")
_COUNTED_BACK = re.compile(r"\bago\b|^\d+\s*[a-z]{1,2}$|^last (week|month|year)$")
_NAMED_DAY = re.compile(r"day\b|\b(mon|tue|wed|thu|fri|sat|sun|tomorrow)\b|night|morning|afternoon|evening")


class Period(NamedTuple):
    """In seconds since 1970."""

    since: float = -math.inf
    until: float = math.inf

    def __str__(self) -> str:
        ends = zip(("from", "until"), self, strict=True)
        shown = "{} {:%a %Y-%m-%d %H:%M:%S %Z}"
        return " ".join(shown.format(word, _local(end)) for word, end in ends if math.isfinite(end))


def period(since: When | None, until: When | None, now: datetime | None = None) -> Period | None:
    """From the beginning of `since` to the end of `until`, so that a day counts whole. None where neither is given."""
    if since is None and until is None:
        return None
    now = now or datetime.now()
    first = -math.inf if since is None else _extent(since, "since", now)[0].timestamp()
    last = math.inf
    if until is not None:
        end = _extent(until, "until", now)[1]
        if since is not None and isinstance(until, str) and _CLOCK.fullmatch(until.strip().lower()):
            begun = datetime.fromtimestamp(first)
            end = datetime.combine(begun.date() + _DAY * (end.time() <= begun.time()), end.time())
        # Of an hour that comes twice as the clocks go back, both count.
        last = max(end.timestamp(), end.replace(fold=1).timestamp())
    if first >= last:
        raise WhenaboutsError(f"{setting('since')} must come before {setting('until')}; they say {Period(first, last)}")
    return Period(first, last)


def _local(timestamp: float) -> datetime:
    return datetime.fromtimestamp(timestamp).astimezone()


def _extent(when: When, name: str, now: datetime) -> tuple[datetime, datetime]:
    """When it begins and ends; the same twice for an instant."""
    try:
        first, last = _typed(when, now) if isinstance(when, str) else _of_date(when)
        if not 1971 <= first.year < 3000:
            raise ValueError("is too far from now")
    except (ValueError, OverflowError) as error:
        usual = '"2027-01-03 21:00", "yesterday 18:00" or "3 days ago"'
        raise WhenaboutsError(f"{setting(name)} is {str(when)[:80]!r}, which {error}; write it like {usual}") from error
    return first, last


def _of_date(when: date) -> tuple[datetime, datetime]:
    if isinstance(when, datetime):
        return when, when
    midnight = datetime.combine(when, time())
    return midnight, midnight + _DAY


def _typed(typed: str, now: datetime) -> tuple[datetime, datetime]:
    for exact in (date, datetime):  # these need no library loaded
        with suppress(ValueError):
            return _of_date(exact.fromisoformat(typed.strip()))
    text = " ".join(typed.lower().split())
    found, precision = _parsed(text, now)
    if _COUNTED_BACK.search(text) and not _CLOCK.search(text) and precision != "part_of_day":
        if precision == "time" and not found.tzinfo:  # hours that have passed, whatever the clocks did meanwhile
            found = _local(now.timestamp() - (now - found).total_seconds())
        return found, found
    has_date = bool(re.search(r"\d", _CLOCK.sub("", text)))
    if has_date and precision != "time" and _NAMED_DAY.search(text) and not re.search(rf"\b0?{found.day}(?!\d)", text):
        raise ValueError("has an hour that could be before or after noon")
    if found.date() == now.date() - 7 * _DAY and f"{now:%a}".lower() in text and "last" not in text and not has_date:
        raise ValueError("could be today or a week ago")
    day = datetime.combine(found.date(), time(), found.tzinfo)
    if precision == "time":
        return found, found
    if part := next((hours for word, hours in _PARTS_OF_DAY.items() if word in text), None):
        return day + timedelta(hours=part[0]), day + timedelta(hours=part[1])
    if precision == "week":
        return (monday := day - day.weekday() * _DAY), monday + 7 * _DAY
    if precision == "month":
        return (first := day.replace(day=1)), (first + 31 * _DAY).replace(day=1)
    if precision == "year":
        return datetime(day.year, 1, 1), datetime(day.year + 1, 1, 1)
    return day, day + _DAY


def _parsed(text: str, now: datetime) -> tuple[datetime, str]:
    """The time, and how finely it was given."""
    from dateparser.date import DateDataParser

    if len(text) > 80 or re.fullmatch(r"\d{0,3}|\d{5,}", text):
        raise ValueError("is no date or time")
    year_first = _YEAR_FIRST.match(text)
    # It only counts on the wall clock here. Left to look up the local zone, it fails on some that the system accepts.
    settings = {"RELATIVE_BASE": now, "TIMEZONE": "UTC", "PREFER_DATES_FROM": "past", "RETURN_TIME_AS_PERIOD": True}
    readings = [
        DateDataParser(["en"], settings=settings | {"DATE_ORDER": order}).get_date_data(text)
        for order in (["YMD"] if year_first else ["DMY", "MDY"])
    ]
    found = {each.date_obj: each.period for each in readings if each.date_obj}
    if len(found) > 1:
        raise ValueError("could be {:%d %B %Y} or {:%d %B %Y}".format(*found))
    if not found or (year_first and next(iter(found)).month != int(year_first[1])):
        raise ValueError("is no date or time")
    return found.popitem()
