"""What a column's name suggests."""

import re

_THING = (
    "sample|patient|subject|participant|individual|person|animal|specimen|record|hospital"
    "|case|row|serial|accession|family|obs|observation"
)
_ID_NAME = re.compile(
    rf"(.* )?([fi]?id|identifier|barcode|mrn|u?subjid)( \d+)?|id .*|({_THING}) ?(id|no|nr|num"
    r"|number|code|code number|name|index)?|unnamed \d+"
)


def words_of(name: object) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name)).lower())


def names_an_id(name: object) -> bool:
    return _ID_NAME.fullmatch(" ".join(words_of(name))) is not None


def may_name_an_id(name: object) -> bool:
    """Such as ``No``, which is also nitric oxide."""
    return " ".join(words_of(name)) in ("index", "no", "nr", "number", "name")


def names_an_age(name: object) -> bool:
    return "age" in words_of(name)
