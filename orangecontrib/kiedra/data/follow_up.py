"""Follow-up times and events, known by their names and labels: a time's values are any number's."""

import re
from collections.abc import Collection, Iterable, Sequence

import pandas as pd

from .cells import label_of
from .description import Description
from .inference import read_column
from .names import words_of
from .wording import listed

FOLLOW_UP = "a follow-up time"
EVENT = "the event of a follow-up time"

_UNITS = {unit + s for unit in ("time", "day", "week", "month", "year", "yr") for s in ("", "s")}
_ENDPOINTS = {"os", "pfs", "dfs", "rfs", "efs", "dss", "dmfs", "mfs", "pfi", "dfi"}
_EVENTS = {"event", "death", "dead", "died", "deceased", "mortality", "relapse", "recurrence"}
_EVENTS |= {"progression", "fustat", "fstat"}
_FOLLOWING = {"survival", "surv", "fu", "follow", "followup", "last"}
_TIMES = {"futime", "survtime", "stime", "rfstime", "ostime", "tte", "lenfol", "followup"}
_STATES = {"status", "outcome", "indicator", "flag"}
_NO_EVENTS = {"censored", "cnsr", "alive", "survived"}  # a 1 under these names is no event
_EITHER_WAY = {"cens", "censor", "censoring"}
_FILLERS = {"to", "of", "in", "until", "or", "is", "up", "overall", "free", "disease", "vital"}
_FILLERS |= {"contact", "observed", "occurred"}
_OF_EVENTS = _ENDPOINTS | _EVENTS | _STATES | _NO_EVENTS | _EITHER_WAY
_KNOWN = _UNITS | _FOLLOWING | _TIMES | _OF_EVENTS | _FILLERS
_TIME_TO = re.compile("time|to", re.IGNORECASE)
_HINT = re.compile("|".join(_UNITS | _FOLLOWING | _TIMES | _OF_EVENTS))

# What labels say: in words that leave no doubt, or by answering the column's name.
_SAYS = dict.fromkeys(
    [*_EVENTS, "relapsed", "recurred", "progressed", "failed", "failure"], True
) | dict.fromkeys(["censored", "alive", "living", "survived", "no event"], False)
_ANSWERS = dict.fromkeys(["1", "true", "yes", "y"], True)
_ANSWERS |= dict.fromkeys(["0", "-1", "false", "no", "n"], False)
_FEW_TIMES = 10  # so few may number the visits


def _vocabulary(name: object) -> set[str]:
    """The words of a name that has no other than those of follow-up."""
    words = set(words_of(name)) if _HINT.search(str(name).lower()) else set()
    return words if words <= _KNOWN else set()


def names_a_follow_up(name: object) -> bool:
    """Such as ``os_months`` or ``time to death``."""
    words = _vocabulary(name)
    timed = words & _UNITS and words & (_ENDPOINTS | _EVENTS | _FOLLOWING)
    return bool(timed or words & _TIMES or words == {"follow", "up"}) and not words & _STATES


def names_a_time(name: object) -> bool:
    """A follow-up, or a bare ``time``, which only an event beside it makes one."""
    words = _vocabulary(name)
    return names_a_follow_up(name) or ("time" in words and words <= _UNITS | _FILLERS)


def names_an_event(name: object) -> bool:
    return bool(_vocabulary(name) & _OF_EVENTS) and not names_a_time(name)


def _stem(name: object) -> set[str]:
    return set(words_of(name)) - _UNITS - _FILLERS - _STATES - {"event"}


def _is_time_to(name: object, stem: set[str]) -> bool:
    """As ``stroke_time`` and ``days to stroke`` are to ``stroke``."""
    words = set(words_of(name))
    return (
        bool(stem and ("time" in words or ("to" in words and words & _UNITS)))
        and _stem(name) == stem
    )


def _says(label: object) -> bool | None:
    return _SAYS.get(str(label).casefold().rpartition(":")[2].strip())  # as in 1:DECEASED


def event_label(name: str, labels: Sequence[str]) -> str | None:
    """Which of up to two `labels` marks the event; None if neither. 1 and 2 are as in R."""
    said, words = [_says(label) for label in labels], set(words_of(name))
    if said.count(None) == len(said) and not words & _EITHER_WAY:
        answers = {"1": False, "2": True} if "2" in labels and "0" not in labels else _ANSWERS
        said = [answers.get(label.casefold()) for label in labels]
        if None not in said and words & _NO_EVENTS:
            said = [not each for each in said]
    if said.count(True) == 1:
        return labels[said.index(True)]
    if said.count(False) == 1 or not said:
        return next((label for label, each in zip(labels, said, strict=True) if each is None), None)
    raise ValueError(
        f"The column '{name}' does not say which of {listed(labels)} is the event; call it "
        "'event', with 1 for the event and 0 for a censored row."
    )


def pair_with(
    target: pd.Series, frame: pd.DataFrame, taken: Collection[str | None], asked: bool = False
) -> tuple[str, str] | None:
    """The event and the time, if `target` is one of them and a column of `frame` the other.

    If survival was `asked` for, the target is the event whatever its name.
    """
    name, stem = str(target.name), _stem(target.name)
    others = [each for each in frame.columns.tolist() if each != name and each not in taken]
    if _is_time_to(name, stem) or names_a_time(name):
        events = [each for each in others if _is_time_to(name, _stem(each))]
        events = events or _closest(name, filter(names_an_event, others))
        pairs = [(each, name) for each in events if _go_together(frame[each], target)]
    else:
        timed = [each for each in others if _TIME_TO.search(str(each))]
        times = [each for each in timed if _is_time_to(each, stem)]
        if not times and (asked or _vocabulary(name) or _has_event_words(target)):
            times = _closest(name, filter(names_a_time, others))
        pairs = [(name, each) for each in times if asked or _go_together(target, frame[each])]
    if len(pairs) > 1:
        rivals = listed(each for pair in pairs for each in pair if each != name)
        raise ValueError(
            f"'{name}' may go with any of {rivals} as survival; name both the time and the event, "
            "or ask for another kind of outcome."
        )
    return pairs[0] if pairs else None


def _closest(name: str, others: Iterable[str]) -> list[str]:
    """Those that share most of the endpoint's name, and are not of another endpoint."""
    ours, shared = _vocabulary(name), dict[str, int]()
    for other in others:
        if len(((theirs := _vocabulary(other)) | ours) & _ENDPOINTS) < 2:
            shared[other] = len(ours & theirs)
    most = max(shared.values(), default=0)
    return [other for other, count in shared.items() if count == most]


def _has_event_words(cells: pd.Series) -> bool:
    return any(_says(label) is not None for label in cells.head(1000).unique()[:_FEW_TIMES])


def _go_together(event: pd.Series, time: pd.Series) -> bool:
    if time.nunique() < 3 or event.nunique() > _FEW_TIMES:
        return False
    labels = read_column(event).categories or event.unique()
    answers = (label_of(str(each)).casefold() in _ANSWERS for each in labels)
    if _is_time_to(time.name, _stem(event.name)):
        return any(answers) or _has_event_words(event)
    if not (_has_event_words(event) or (names_an_event(event.name) and any(answers))):
        return False
    vague = _vocabulary(event.name) <= _STATES and not names_a_follow_up(time.name)
    return not vague or time.nunique() > _FEW_TIMES


def first_event(columns: Iterable[str], free: Iterable[str]) -> str | None:
    """The first of the `free` columns that is named as the event of a time among `columns`."""
    times = list(filter(names_a_time, columns))
    events = filter(names_an_event, free) if times else ()
    return next((name for name in events if _closest(name, times)), None)


def endpoint_columns(
    frame: pd.DataFrame, outcome: Description, target: str, spared: Collection[str]
) -> dict[str, str]:
    """The columns that tell how long a row was followed, or how that ended, with the reason."""
    named = [name for name in frame.columns.tolist() if name not in spared and _vocabulary(name)]
    times, events = (list(filter(kind, named)) for kind in (names_a_time, names_an_event))
    pairs = [(event, time) for event in events for time in _closest(event, times)]
    pairs = [(event, time) for event, time in pairs if _go_together(frame[event], frame[time])]
    found = {}
    if outcome.time or _vocabulary(target) & _EVENTS:
        found = dict.fromkeys(times, FOLLOW_UP)
    elif names_an_event(target):
        found = dict.fromkeys(filter(names_a_follow_up, times), FOLLOW_UP)
    for event, time in pairs:
        found[time] = FOLLOW_UP
        # Any other, such as a relapse before the follow-up began, may be a real predictor.
        if _vocabulary(event) & _vocabulary(time) & (_ENDPOINTS | _EVENTS):
            found[event] = EVENT
    if outcome.time:
        both = {outcome.time: FOLLOW_UP, target: EVENT}
        found |= {name: why for name, why in both.items() if name in frame.columns}
    return found
