"""How large and how small a table may be."""

MIN_ROWS = 10
FOLDS = 5  # the fewest groups, and the fewest rows of a class that can be scored
MAX_ROWS = 1_000_000
MAX_FEATURES = 200_000
MAX_CELLS = 250_000_000
MAX_VARIANTS = 10_000_000
SNP_COLUMNS = 20_000  # on the canvas and the command line; a file with more stays on disk
_ROOM_FOR_SHEETS = 100


def check_size(rows: int, features: int) -> None:
    """Refuse a table that is too large; call this before memory is spent on it."""
    for count, limit, what, remedy in (
        (rows, MAX_ROWS, "rows", "use a sample of the rows"),
        (features, MAX_FEATURES, "features", "filter the features first"),
        (rows * features, MAX_CELLS, "cells", "use fewer rows or features"),
    ):
        if count > limit:
            raise ValueError(f"The table has more than the limit of {limit:,} {what}; {remedy}.")


def check_genotypes(rows: int, variants: int) -> None:
    """The same for a genotype file, which need not fit in memory."""
    check_size(rows, 0)
    if variants > MAX_VARIANTS:
        raise ValueError(
            f"it has more than the limit of {MAX_VARIANTS:,} variants; filter them with PLINK"
        )


def fit_columns(rows: int, snps: int, most: int) -> bool:
    """Whether a file's SNPs become columns: up to `most`, and fewer if the rows are many."""
    most = min(most, MAX_FEATURES - _ROOM_FOR_SHEETS)
    return snps <= most and rows * snps * MAX_FEATURES <= most * MAX_CELLS
