"""How large and how small a table may be."""

MIN_ROWS = 10
FOLDS = 5  # the fewest groups, and the fewest rows of a class that can be scored
MAX_ROWS = 1_000_000
MAX_FEATURES = 200_000
MAX_CELLS = 250_000_000


def check_size(rows: int, features: int) -> None:
    """Refuse a table that is too large; call this before memory is spent on it."""
    for count, limit, what, remedy in (
        (rows, MAX_ROWS, "rows", "use a sample of the rows"),
        (features, MAX_FEATURES, "features", "filter the features first"),
        (rows * features, MAX_CELLS, "cells", "use fewer rows or features"),
    ):
        if count > limit:
            raise ValueError(f"The table has more than the limit of {limit:,} {what}; {remedy}.")
