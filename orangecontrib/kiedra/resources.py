"""Where the icons, help pages and example workflows are."""

from pathlib import Path

PACKAGE = Path(__file__).parent
# A wheel carries `icons` and `doc` inside the package; a checkout has them at its top.
_HOME = PACKAGE if (PACKAGE / "icons").is_dir() else PACKAGE.parents[1]
ICONS = _HOME / "icons"
DOC = _HOME / "doc"


def examples() -> dict[str, Path]:
    """The example workflows, by name."""
    return {path.stem: path for path in sorted((PACKAGE / "workflows").glob("*.ows"))}
