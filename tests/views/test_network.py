from dataclasses import replace

import numpy as np
import pytest

from orangecontrib.kiedra.views.network import CO_SELECTION, TESTED, build_network
from tests.example_findings import found, untested


def test_tested_dependencies_come_first_unless_nothing_was_tested():
    assert build_network(found()).layer == TESTED
    assert build_network(untested()).layer == CO_SELECTION


def test_with_little_room_the_strongest_set_stays_whole():
    network = build_network(found(noise=100), size=3)
    assert network.names == ["A", "B", "C"]
    assert network.scope() == "2 members of the panel did not fit."


def test_distances_fall_as_links_grow_stronger():
    network = build_network(replace(found(), selected=(*found().selected, "copy of D")))
    distances, at = network.distances(), network.names.index
    np.testing.assert_array_equal(distances, distances.T)
    assert not distances.diagonal().any()
    assert distances[at("A"), at("C")] == 0
    assert distances[at("D"), at("copy of D")] == pytest.approx(0.1)
    assert distances[at("A"), at("D")] == 1
