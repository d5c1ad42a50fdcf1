"""File formats that Orange lacks. Importing this module registers them with its File widget."""

from pathlib import Path

from Orange.data import Table
from Orange.data.io import FileFormat


class _Reader:
    filename: str

    def read(self) -> Table:
        # Orange imports this module as it starts, and should not wait for the readers.
        from orangecontrib.kiedra.bridge.tables import to_table
        from orangecontrib.kiedra.data.columns import noted
        from orangecontrib.kiedra.data.reading import read_table
        from orangecontrib.kiedra.data.roles import assign_roles

        frame = read_table(self.filename)
        roles = assign_roles(frame)
        others = roles.group, frame.attrs.get("keep", ()), roles.ignored, roles.time
        table = to_table(noted(frame, *roles.notes), roles.target, *others)
        table.name = Path(self.filename).stem
        return table


class ArffReader(_Reader, FileFormat):
    EXTENSIONS = (".arff", ".arff.gz")
    DESCRIPTION = "Weka ARFF"


class BedReader(_Reader, FileFormat):
    EXTENSIONS = (".bed",)
    DESCRIPTION = "PLINK binary genotypes"


class PgenReader(_Reader, FileFormat):
    EXTENSIONS = (".pgen",)
    DESCRIPTION = "PLINK 2 binary genotypes"


class RawReader(_Reader, FileFormat):
    EXTENSIONS = (".raw", ".raw.gz")
    DESCRIPTION = "PLINK additive genotypes"


# Orange caches its list of readers at the first file that it loads.
type(FileFormat)._ext_to_attr_if_attr2.cache_clear()
