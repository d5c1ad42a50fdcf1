"""A sheet to draw on, which becomes SVG, PNG or PDF with no display.

Units are points, from the top left corner. The drawings place their marks, or matplotlib's axes,
themselves, so the same coordinates serve tooltips and clicks.
"""

import io
import textwrap
import warnings
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, Literal

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.collections import PathCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator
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
_CAPTION_WIDTH = 440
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

    def spot_at(self, x: float, y: float) -> Spot | None:
        """The topmost spot at a point."""
        return next((spot for spot in reversed(self.spots) if spot.holds(x, y)), None)

    def axes(self, box: Box) -> Axes:
        """Matplotlib's axes in the theme, under all other marks. Their labels lie outside `box`."""
        axes, ink = self._figure.add_axes((0, 0, 1, 1), facecolor="none", zorder=-1), self.theme.ink
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[["left", "bottom"]].set_color(ink)
        axes.tick_params(colors=ink, labelsize=10)
        for axis in axes.xaxis, axes.yaxis:
            axis.label.set(color=ink, fontproperties=_font(11, False))
        self._axes[axes] = box
        return axes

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

    def shorten(self, text: str, room: float, bold: bool = False) -> str:
        """Cut the middle out of a text that is too wide; names often differ only at the end."""
        short, keep = text, len(text)
        while keep > 2 and (width := self.measure(short, bold=bold)) > room:
            keep = max(2, min(keep - 1, int(keep * room / width)))
            short = f"{text[: keep - keep // 2]}…{text[-(keep // 2) :]}"
        return short

    def labels(self, names: Sequence[str], room: float = 180) -> tuple[list[str], float]:
        """Names cut to `room`, and the width of the widest."""
        labels = [self.shorten(name, room) for name in names]
        return labels, max(map(self.measure, labels), default=0.0)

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

    def legend(self, entries: Sequence[tuple[Sequence[Colour], str]]) -> None:
        """Swatches with their labels. Several colours in one swatch make a scale."""
        x: float = MARGIN
        self.y += 8
        for colours, label in entries:
            swatch = 12 * len(colours)
            width = swatch + 5 + self.measure(label, 11)
            if x > MARGIN and x + width > self.width - MARGIN:
                x, self.y = MARGIN, self.y + ROW
            self.boxes([(x + 12 * step, self.y, 12, 12) for step in range(len(colours))], colours)
            self.boxes([(x, self.y, swatch, 12)], "none", outline=self.theme.faint)
            self.text(x + swatch + 5, self.y + 6, label, size=11)
            x += width + 16
        self.y += ROW + 2

    def tint(self, colour: Colour, share: float) -> Colour:
        """`colour` at a `share` of its strength."""
        return to_rgba(colour, min(max(share, 0.0), 1.0))

    def ticks(self, low: float, high: float, whole: bool = False) -> list[float]:
        """Round numbers that span `low` to `high`."""
        locator = MaxNLocator(6, steps=[1, 2, 5, 10], integer=whole)
        return [float(tick) for tick in locator.tick_values(low, high)]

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
        fill: Colour = "none",
    ) -> None:
        paths = [Path(list(line)) for line in lines]
        self._shapes(paths, fill, colour, width, linestyles="--" if dashed else "-")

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
