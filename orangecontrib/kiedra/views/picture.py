"""A sheet to draw on, which becomes SVG, PNG or PDF with no display.

Units are points, from the top left corner. The drawings place their marks, or matplotlib's axes,
themselves, so the same coordinates serve tooltips and clicks.
"""

import io
import textwrap
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property
from typing import Any, Literal

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.collections import PathCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.legend_handler import HandlerTuple
from matplotlib.patches import Patch
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator
from matplotlib.transforms import Affine2D

from orangecontrib.kiedra.views.marks import (
    LIGHT,
    MARGIN,
    ROW,
    Box,
    Point,
    Slider,
    Spot,
    Theme,
    printable,
)

PAGE_WIDTH = 680
_CAPTION_WIDTH = 360
_FONT_SIZE = 12
_EAST_ASIAN_FONTS = (
    "Noto Sans CJK JP",
    "WenQuanYi Micro Hei",
    "Arial Unicode MS",
    "Microsoft YaHei",
    "Malgun Gothic",
)

# A character that no font has is drawn as a box, and SVG still holds it as text.
warnings.filterwarnings("ignore", message=r"Glyph \d+ .* missing from font")

Colour = str | tuple[float, float, float, float]


class Picture:
    """What `draw` puts on a sheet at least `width` wide. The sheet grows to hold it.

    `y` is the top of the free space: headings, captions and legends go there and move it down.
    """

    def __init__(
        self, draw: Callable[[Picture], None], width: float = PAGE_WIDTH, theme: Theme = LIGHT
    ) -> None:
        self.width, self.theme = width, theme
        self.y: float = MARGIN
        self.title = ""
        self.spots: list[Spot] = []
        self.slider: Slider | None = None
        self._figure = Figure(dpi=72, facecolor=theme.paper)
        self._metrics = RendererAgg(1, 1, 72)
        self._flip = Affine2D()
        self._to_page = self._flip + self._figure.dpi_scale_trans
        self._axes: dict[Axes, Box] = {}
        draw(self)
        self.height = self.y + MARGIN
        self._flip.scale(1, -1).translate(0, self.height).scale(1 / 72)
        self._figure.set_size_inches(self.width / 72, self.height / 72)
        for axes, (x, y, width, height) in self._axes.items():
            across, up = self.width, self.height
            axes.set_position((x / across, 1 - (y + height) / up, width / across, height / up))

    def encode(self, image_format: str, scale: float = 300 / 72) -> bytes:
        """The picture as a file. A PNG has `scale` pixels to the point."""
        buffer = io.BytesIO()
        # Text stays text in SVG, and PDF embeds the kind of font that journals ask for.
        with matplotlib.rc_context({"svg.fonttype": "none", "pdf.fonttype": 42}):
            self._figure.savefig(
                buffer,
                format=image_format,
                dpi=72 * scale,
                bbox_inches=self._figure.bbox_inches,
                facecolor=self.theme.paper,
            )
        return buffer.getvalue()

    @cached_property
    def svg(self) -> bytes:
        """For the report and for its own file."""
        return self.encode("svg")

    def spot_at(self, x: float, y: float) -> Spot | None:
        """The topmost spot at a point."""
        return next((spot for spot in reversed(self.spots) if spot.holds(x, y)), None)

    def axes(self, box: Box) -> Axes:
        """Matplotlib's axes in the theme, under all other marks. Their labels lie outside `box`."""
        axes, ink = self._figure.add_axes((0, 0, 1, 1), facecolor="none", zorder=-1), self.theme.ink
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[["left", "bottom"]].set_color(ink)
        axes.tick_params(colors=ink, labelsize=10, labelfontfamily=_font(10, False).get_family())
        for axis in axes.xaxis, axes.yaxis:
            axis.label.set(color=ink, fontproperties=_font(11, False))
        self._axes[axes] = box
        return axes

    def literal(self, text: str) -> str:
        """A user's text for a label of the `axes`, which would read $x$ as a formula."""
        return printable(text).replace("$", r"\$")

    def ratio_scale(self, axes: Axes, name: Literal["x", "y"]) -> None:
        """A logarithmic axis with plain numbers."""
        axes.set(**{f"{name}scale": "log"})
        axis = axes.xaxis if name == "x" else axes.yaxis
        low, high = axis.get_view_interval()
        if high / low > 4:
            steps, most = (1, 2, 5) if high / low < 100 else (1,), 6 if high / low < 1e5 else 4
            axis.set_major_locator(LogLocator(subs=steps, numticks=most))
        else:
            axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axis.set_major_formatter("{x:g}")
        axis.set_minor_locator(NullLocator())

    def point(self, axes: Axes, x: float, y: float) -> Point:
        """Where a value lies on the sheet, once the limits of its `axes` are set."""
        left, top, width, height = self._axes[axes]
        across, up = axes.transLimits.transform((x, y))
        return float(left + across * width), float(top + (1 - up) * height)

    def widen(self, right: float) -> None:
        """Make room for marks that reach to `right`."""
        self.width = max(self.width, right + MARGIN)

    def fit(self, right: float) -> None:
        """End the sheet after `right`, but keep room for a caption."""
        self.width = min(self.width, _CAPTION_WIDTH)
        self.widen(right)

    def measure(self, text: str, size: float = _FONT_SIZE, bold: bool = False) -> float:
        font = _font(size, bold)
        return self._metrics.get_text_width_height_descent(printable(text), font, False)[0]

    def shorten(self, text: str, room: float, bold: bool = False, size: float = _FONT_SIZE) -> str:
        """Cut the middle out of a text that is too wide; names often differ only at the end."""
        short, keep = text, len(text)
        while keep > 2 and (width := self.measure(short, size, bold)) > room:
            keep = max(2, min(keep - 1, int(keep * room / width)))
            short = f"{text[: keep - keep // 2]}…{text[-(keep // 2) :]}"
        return short

    def labels(
        self, names: Sequence[str], room: float = 180, size: float = _FONT_SIZE
    ) -> tuple[list[str], float]:
        """Names cut to `room`, and the width of the widest."""
        labels = [self.shorten(name, room, size=size) for name in names]
        return labels, max((self.measure(label, size) for label in labels), default=0.0)

    def text(
        self,
        x: float,
        y: float,
        text: str,
        align: Literal["left", "center", "right"] = "left",
        colour: str | None = None,
        size: float = _FONT_SIZE,
        bold: bool = False,
        upright: bool = False,
    ) -> None:
        """One line whose middle is at `y`; or at `x`, for `upright` text, which reads upwards."""
        to_baseline = 0.36 * size
        self._add(
            Text(
                x + to_baseline if upright else x,
                y if upright else y + to_baseline,
                printable(text),
                color=colour or self.theme.ink,
                fontproperties=_font(size, bold),
                horizontalalignment=align,
                rotation=90 if upright else 0,
                rotation_mode="anchor",
                parse_math=False,
                usetex=False,
            )
        )

    def heading(self, text: str) -> None:
        self.title = text
        self.text(MARGIN, self.y + 7, self.shorten(text, self.width - 2 * MARGIN, True), bold=True)
        self.y += ROW + 4

    def caption(self, text: str, size: float = 11) -> None:
        """A paragraph, wrapped to the sheet."""
        if not text:
            return
        room, columns = self.width - 2 * MARGIN, int(self.width / (0.5 * size))
        lines = textwrap.wrap(text, columns)
        while max(self.measure(line, size) for line in lines) > room:
            columns -= 4
            lines = textwrap.wrap(text, columns)
        for line in lines:
            self.text(MARGIN, self.y + size / 2, line, colour=self.theme.muted, size=size)
            self.y += size + 4

    def explain_empty(self, reason: str) -> None:
        """Say why there is nothing to draw."""
        self.caption(reason, size=13)

    def legend(
        self,
        entries: Sequence[tuple[Sequence[Colour], str]],
        others: Mapping[str, Any] | None = None,
    ) -> None:
        """Swatches with their labels, and `others` of matplotlib's.

        Several colours in one swatch make a scale.
        """
        handles = [tuple(Patch(facecolor=each) for each in colours) for colours, _ in entries]
        others = others or {}
        self.key([*handles, *others.values()], [*(label for _, label in entries), *others])

    def key(self, handles: Sequence[Any], labels: Sequence[str]) -> None:
        """Matplotlib's legend, in as many columns as fit."""
        widths = [self.measure(label, 11) + 44 for label in labels]

        def fits(rows: int) -> bool:
            columns = np.array_split(widths, -(-len(widths) // rows))
            return sum(map(max, columns)) <= self.width - MARGIN or rows == len(widths)

        rows = next(filter(fits, range(1, len(labels) + 1)))
        self._figure.legend(
            handles,
            [*map(self.literal, labels)],
            loc="upper left",
            bbox_to_anchor=(MARGIN, self.y + 8),
            bbox_transform=self._to_page,
            ncols=-(-len(labels) // rows),
            prop=_font(11, False),
            labelcolor=self.theme.ink,
            frameon=False,
            borderpad=0,
            borderaxespad=0,
            columnspacing=1.4,
            handletextpad=0.5,
            handler_map={tuple: HandlerTuple(None, pad=0)},
        )
        self.y += 12 + 17 * rows

    def tint(self, colour: Colour, share: float) -> Colour:
        """`colour` at a `share` of its strength."""
        return to_rgba(colour, min(max(share, 0.0), 1.0))

    def boxes(
        self, boxes: Sequence[Box], fill: Colour | Sequence[Colour], outline: str = "none"
    ) -> None:
        paths = [
            Path([(x, y), (x + w, y), (x + w, y + h), (x, y + h), (x, y)], closed=True)
            for x, y, w, h in boxes
        ]
        self._shapes(paths, fill, outline, 0.6)

    def dots(
        self,
        centres: Sequence[Point],
        radius: float,
        fill: Colour | Sequence[Colour],
        outline: str = "none",
    ) -> None:
        self._shapes([Path.circle(centre, radius) for centre in centres], fill, outline, 1.0)

    def lines(
        self,
        lines: Sequence[Sequence[Point]],
        colour: Colour | Sequence[Colour],
        width: float | Sequence[float] = 1.0,
        dashed: bool = False,
    ) -> None:
        paths = [Path(list(line)) for line in lines]
        self._shapes(paths, "none", colour, width, linestyles="--" if dashed else "-")

    def _shapes(self, paths: list[Path], fill: Any, outline: Any, width: Any, **style: Any) -> None:
        if paths:
            self._add(
                PathCollection(
                    paths, facecolors=fill, edgecolors=outline, linewidths=width, **style
                )
            )

    def _add(self, artist: Text | PathCollection) -> None:
        artist.set_transform(self._to_page)
        artist.set_zorder(len(self._figure.artists))
        self._figure.add_artist(artist)


@cache
def _font(size: float, bold: bool) -> FontProperties:
    installed = set(fontManager.get_font_names())
    families = ["DejaVu Sans", *(name for name in _EAST_ASIAN_FONTS if name in installed)]
    return FontProperties(
        family=[*families, "sans-serif"], size=size, weight="bold" if bold else "normal"
    )
