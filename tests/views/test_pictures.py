import io
from dataclasses import replace
from functools import partial
from itertools import combinations
from xml.etree import ElementTree

import matplotlib
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.image import imread
from matplotlib.text import Text

from orangecontrib.kiedra import Kiedra
from orangecontrib.kiedra.data.description import Description
from orangecontrib.kiedra.views.dependencies import draw_matrix, draw_network, draw_tree
from orangecontrib.kiedra.views.evidence import draw_evidence
from orangecontrib.kiedra.views.figures import FIGURE_FILE, figures_of
from orangecontrib.kiedra.views.marks import DARK, LIGHT
from orangecontrib.kiedra.views.network import CO_SELECTION, TESTED, build_network
from orangecontrib.kiedra.views.picture import Picture
from orangecontrib.kiedra.views.relevance import Ranking, draw_bars, draw_curve, draw_runs
from tests.example_findings import AWKWARD, found, nothing, synergy, untested
from tests.planted import cohort

pytestmark = pytest.mark.filterwarnings("ignore:Glyph")

DRAWINGS = {
    "bars": lambda findings: partial(draw_bars, Ranking.of_panel(findings)),
    "runs": lambda findings: partial(draw_runs, Ranking.of_panel(findings)),
    "curve": lambda findings: partial(
        draw_curve, replace(Ranking.of_panel(findings), adjustable=True)
    ),
    "network": lambda findings: partial(draw_network, build_network(findings)),
    "matrix": lambda findings: partial(draw_matrix, build_network(findings)),
    "tree": lambda findings: partial(draw_tree, build_network(findings, CO_SELECTION)),
}


def words(drawing):
    """The lines of text in the drawing's SVG."""
    svg = ElementTree.fromstring(Picture(drawing).encode("svg"))
    return [text.text for text in svg.findall(".//{*}text")]


def assert_legible(picture):
    figure = picture._figure
    renderer = FigureCanvasAgg(figure).get_renderer()
    figure.draw(renderer)
    texts = [artist for artist in figure.artists if isinstance(artist, Text)]
    texts += [text for legend in figure.legends for text in legend.get_texts()]
    for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
        low, high = sorted(axis.get_view_interval())
        ticks = zip(axis.get_ticklocs(), axis.get_ticklabels(), strict=True)
        texts += [axis.label, *(text for at, text in ticks if low <= at <= high)]
    texts = [text for text in texts if text.get_text() and text.get_rotation() in (0, 90)]
    boxes = [(text.get_text(), text.get_window_extent(renderer).padded(-1)) for text in texts]
    for text, box in boxes:
        assert all(figure.bbox.contains(*corner) for corner in box.corners()), text
    assert [(a, b) for (a, one), (b, other) in combinations(boxes, 2) if one.overlaps(other)] == []


@pytest.mark.parametrize("width", [340, 900])
@pytest.mark.parametrize("view", DRAWINGS)
def test_no_label_is_clipped_or_overlaps_another(view, width):
    assert_legible(Picture(DRAWINGS[view](found(AWKWARD, noise=16)), width))


@pytest.mark.parametrize("view", ["bars", "runs", "network", "matrix", "tree"])
def test_names_stay_text(view):
    assert {"<b>x</b>", "$a_{$", "größe\\x07"} <= set(words(DRAWINGS[view](found(AWKWARD))))


@pytest.mark.parametrize(
    ("view", "findings", "reason"),
    [
        ("bars", nothing(), "Nothing was found"),
        ("curve", nothing(), "No panel sizes were compared"),
        ("curve", untested(), "The paper's protocol"),
        ("network", nothing(), "Nothing was found"),
        ("matrix", replace(found(), interactions=()), "No synergy, masking or redundancy"),
        ("tree", nothing(), "No run's model linked"),
    ],
)
def test_an_empty_picture_says_why(view, findings, reason):
    assert reason in " ".join(words(DRAWINGS[view](findings)))


def test_a_wide_study_shows_the_features_that_matter():
    lines = words(DRAWINGS["matrix"](found(noise=5000)))
    assert {"age", "A", "D"} <= set(lines)
    assert not any(line.startswith("noise") for line in lines)


def test_a_triple_is_one_thing_to_click():
    findings = found()
    picture = Picture(partial(draw_network, build_network(findings, TESTED)))
    clickable = {
        picture.spot_at(left + width / 2, top + height / 2).interaction
        for spot in picture.spots
        for left, top, width, height in spot.boxes
    }
    assert clickable == {None, *findings.interactions[:2]}


def test_the_grid_of_five_features_has_every_cell():
    picture = Picture(
        partial(
            draw_evidence, synergy("ABCDE"), Description("classes", ("control", "case"), {}), None
        )
    )
    assert len(picture.spots) == 3**5
    assert picture.spots[1].tip.startswith(
        "A: 0\nB: 0\nC: 0\nD: 0\nE: 1\n10 rows of control\n30 rows of case"
    )
    assert_legible(picture)


def test_many_classes_are_one_against_the_rest():
    classes = [str(index) for index in range(19)]
    lines = words(
        partial(draw_evidence, synergy("AB", 19), Description("classes", classes, {}), None)
    )
    assert lines.count("30 / 180") == 4
    assert "rows of class “18” / rows of other classes" in " ".join(lines)


@pytest.mark.parametrize(("theme", "grey"), [(LIGHT, 1.0), (DARK, 0x23 / 255)])
def test_png_has_the_themes_paper_and_leaves_matplotlib_as_it_was(theme, grey):
    before = repr(matplotlib.rcParams.find_all("^(svg|pdf|font|text)"))
    pixels = imread(io.BytesIO(Picture(DRAWINGS["curve"](found()), 700, theme).encode("png", 2)))
    assert pixels.shape[1] == 1400
    assert pixels[0, 0, 0] == pytest.approx(grey)
    assert repr(matplotlib.rcParams.find_all("^(svg|pdf|font|text)")) == before


@pytest.mark.parametrize("kind", ["classes", "measurement", "survival"])
def test_every_figure_of_a_study_is_legible_and_keeps_names_as_text(kind):
    X, y = cohort(kind)
    X = X.rename(columns={"crp": "$a_{$", "site": "a very long name of a site " * 3})
    X["smoker"] = X["smoker"].replace({"yes": "$\\yes$"})
    findings = Kiedra(keep=["age"], runs=2, max_order=1).fit(X, y).findings_
    pictures = {name: each for part in figures_of(findings).values() for name, each in part.items()}
    assert {"effects", "markers-1", "kaplan-meier" if kind == "survival" else "calibration"} <= {
        *pictures
    }
    for name, picture in pictures.items():
        assert FIGURE_FILE.fullmatch(f"{name}.svg")
        assert_legible(picture)
    for name in "effects", "markers-1":
        assert ">$a_{$<" in pictures[name].svg.decode()
        assert "$\\yes$" in pictures[name].svg.decode()
