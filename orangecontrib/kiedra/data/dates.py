"""Dates as people write them, in days since 1970."""

import re
from datetime import UTC, date, datetime

import numpy as np

SECONDS_PER_DAY = 86_400
_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_ISO = re.compile(r"\d{4}-\d\d-\d\d", re.A)
_DAY, _MONTH = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<month>[a-z]{3,9})\.?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_TIME = (
    r"(?:[ t,:]+(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:\.\d+)?)?"
    r" ?(?P<half>[ap]m)?)?"
)
_LAYOUTS = [
    re.compile(layout + _TIME, re.A)
    for layout in (
        r"(?P<year>\d{4})[/.-](?P<month>\d\d?)[/.-](?P<day>\d\d?)",
        rf"(?P<day>\d\d?)(?P<mark>[/.-]) ?(?P<month>\d\d?)(?P=mark) ?{_YEAR}",
        rf"{_DAY}[ ./-]{{0,2}}{_MONTH},?[ /-]?{_YEAR}",
        rf"{_MONTH}[ /-]{_DAY}(?:, ?|[ /-]){_YEAR}",
    )
]


def days_of(text: str) -> tuple[float, float]:
    """A cell read with the day first and with the month first; NaN where that is no date."""
    if _ISO.match(text):
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            pass
        else:
            days = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() / SECONDS_PER_DAY
            return days, days
    match = next(filter(None, (layout.fullmatch(text.lower()) for layout in _LAYOUTS)), None)
    if match is None:
        return np.nan, np.nan
    day, month = int(match["day"]), _month(match["month"])
    days = _days(match, month, day)
    mark = match.groupdict().get("mark")
    # With points, the day comes first everywhere, unless that gives no date.
    if mark is None or (mark == "." and not np.isnan(days)):
        return days, days
    return days, _days(match, day, month)


def date_of(days: float) -> str:
    return str(np.datetime64(int(days // 1), "D"))


def _month(word: str) -> int:
    if word.isdigit():
        return int(word)
    return next((number for number, name in enumerate(_MONTHS, 1) if name.startswith(word)), 0)


def _days(match: re.Match[str], month: int, day: int) -> float:
    year = int(match["year"])
    if len(match["year"]) == 2:  # a study's dates lie in the past, and birthdays far in it
        year += 2000 if 2000 + year <= date.today().year + 1 else 1900
    hour, minute, second = (int(match[part] or 0) for part in ("hour", "minute", "second"))
    if match["half"]:
        hour = hour % 12 + 12 * (match["half"] == "pm")
    try:
        moment = datetime(year, month, day, hour, minute, second, tzinfo=UTC)
    except ValueError:
        return np.nan
    return moment.timestamp() / SECONDS_PER_DAY
