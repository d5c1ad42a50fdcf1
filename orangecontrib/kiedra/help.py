"""The manual as HTML for the canvas's F1 key, made from the Markdown pages when first asked for."""

import shutil
from collections.abc import Iterator
from html import escape
from pathlib import Path

from markdown_it import MarkdownIt
from Orange.misc.environ import cache_dir

from orangecontrib.kiedra.resources import DOC

PAGE = """<!DOCTYPE html>
<html><head><meta charset="utf-8"/><title>{title}</title><style>
body {{ font-family: sans-serif; line-height: 1.4; max-width: 50em; margin: 1em auto; }}
img {{ max-width: 100%; }}
table {{ border-collapse: collapse; }}
th, td {{ border: 1px solid #bbb; padding: 0.3em 0.6em; text-align: left; }}
</style></head><body>{body}</body></html>
"""


class _Markdown(MarkdownIt):
    def normalizeLink(self, url: str) -> str:
        path, mark, anchor = url.partition("#")
        if path.endswith(".md") and "://" not in path:
            url = f"{path.removesuffix('.md')}.html{mark}{anchor}"
        return super().normalizeLink(url)


def build(folder: Path) -> Path:
    """Write every page into `folder`, and return the index in which Orange looks widgets up."""
    shutil.copytree(
        DOC / "images", folder / "images", copy_function=shutil.copyfile, dirs_exist_ok=True
    )
    markdown, links = _Markdown().enable("table"), []
    for source in sorted(DOC.rglob("*.md")):
        text = source.read_text(encoding="utf-8")
        title = escape(text.partition("\n")[0].lstrip("# "))
        page = source.relative_to(DOC).with_suffix(".html")
        _write(folder / page, title, markdown.render(text))
        if source.parent.name == "widgets":
            links.append(f'<li><a href="{page.as_posix()}">{title}</a></li>')
    index = folder / "widgets.html"
    _write(index, "Kiedra's widgets", f'<div id="widgets"><ul>{"".join(links)}</ul></div>')
    return index


def _write(path: Path, title: str, body: str) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_text(PAGE.format(title=title, body=body), encoding="utf-8")


class _Locations:
    def __iter__(self) -> Iterator[tuple[str, None]]:
        yield str(build(Path(cache_dir(), "kiedra-help"))), None


LOCATIONS = _Locations()
