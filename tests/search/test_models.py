"""The probability models, against independent calculations."""

from itertools import combinations, product

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chi2_contingency, entropy, kstest, truncnorm
from scipy.stats.contingency import crosstab
from sklearn.metrics import mutual_info_score

from orangecontrib.kiedra.search import BMDA, EBNA, UMDA
from orangecontrib.kiedra.search.continuous import LEAST_WEIGHT, Gaussians
from orangecontrib.kiedra.search.dependence import CRITERIA, count_logs, link_strengths, pair_counts
from orangecontrib.kiedra.search.ebna import bic_gains
from orangecontrib.kiedra.search.functions import IsingChain, Traps
from orangecontrib.kiedra.search.links import Links, lasting_forest

seeds = given(seed=st.integers(0, 10_000))
quick = settings(derandomize=True, deadline=None, max_examples=10)


def chained_bits(seed, rows=30, size=7, flips=0.3):
    """Bits that each tend to repeat the one before, and that all vary."""
    bits = (np.random.default_rng(seed).random((rows, size)) < flips).cumsum(axis=1) % 2.0
    bits[0], bits[1] = 0, 1
    return bits


def learnt(algorithm, bits, seed=0, **options):
    """The model of a pool whose best half is `bits`."""
    optimizer = algorithm(pool=2 * len(bits), **options)
    return optimizer.learn(None, np.vstack([bits, 1 - bits]), bits[0], np.random.default_rng(seed))


def expected_strength(first, second, criterion):
    test = chi2_contingency(crosstab(first, second).count, correction=False)
    information = mutual_info_score(first, second) / np.log(2)
    sim = information * (1 - test.pvalue)
    return {
        "chi2": test.statistic * (test.statistic >= 3.84),
        "mi": information * (information >= 0.001),
        "sim": sim * (sim >= 0.001),
        "any": information * (test.statistic >= 3.84 or information >= 0.001 or sim >= 0.001),
    }[criterion]


@pytest.mark.parametrize("criterion", CRITERIA)
@quick
@seeds
def test_bmda_keeps_the_strongest_forest_with_lowest_entropy_roots(criterion, seed):
    bits = chained_bits(seed)
    strengths = link_strengths(pair_counts(bits), len(bits), criterion)
    graph = nx.empty_graph(7)
    for i, j in combinations(range(7), 2):
        expected = expected_strength(bits[:, i], bits[:, j], criterion)
        assert strengths[i, j] == pytest.approx(expected, abs=1e-9)
        if expected:
            graph.add_edge(i, j, weight=expected)

    links = learnt(BMDA, bits, criterion=criterion).links
    assert links.strengths.sum() == pytest.approx(nx.maximum_spanning_tree(graph).size("weight"))
    assert links.strengths == pytest.approx(strengths[links.parents, links.children])
    entropies = entropy([bits.mean(axis=0), 1 - bits.mean(axis=0)])
    for part in nx.connected_components(graph):
        (root,) = part - set(links.children)
        assert entropies[root] == pytest.approx(entropies[list(part)].min())


@quick
@seeds
def test_bmda_samples_the_frequencies_of_every_bit_and_link(seed):
    bits = np.column_stack([chained_bits(seed, 100, 20, 0.15), np.ones(100), np.zeros(100)])
    model = learnt(BMDA, bits)
    drawn = model.sample(20_000, np.random.default_rng(seed))
    parents, children, _ = model.links
    assert drawn.mean(axis=0) == pytest.approx(bits.mean(axis=0), abs=0.02)
    assert (drawn[:, parents] * drawn[:, children]).mean(axis=0) == pytest.approx(
        (bits[:, parents] * bits[:, children]).mean(axis=0), abs=0.02
    )


def test_tied_links_do_not_favour_early_columns():
    copies = np.repeat(chained_bits(0, size=1), 5, axis=1)
    ends = np.concatenate([np.r_[learnt(BMDA, copies, seed).links[:2]] for seed in range(300)])
    assert np.bincount(ends) / len(ends) == pytest.approx(0.2, abs=0.04)


def family_bic(bits, child, parents):
    likelihood = 0
    for pattern in product([0, 1], repeat=len(parents)):
        values = bits[(bits[:, parents] == pattern).all(axis=1), child]
        if len(values):
            likelihood -= len(values) * entropy([values.sum(), len(values) - values.sum()])
    return likelihood - 2 ** len(parents) * np.log(len(bits)) / 2


@pytest.mark.parametrize("parents", [[], [1], [4, 1]])
def test_bic_gains_match_the_definition(parents):
    bits = chained_bits(1, rows=60)
    gains = bic_gains(bits, 2, parents, count_logs(60))
    for other in (0, 3, 5, 6):
        expected = family_bic(bits, 2, [*parents, other]) - family_bic(bits, 2, parents)
        assert gains[other] == pytest.approx(expected)


@pytest.mark.parametrize("max_parents", [1, 2, 3])
@quick
@seeds
def test_ebna_ends_at_an_acyclic_network_that_no_arc_improves(max_parents, seed):
    bits = chained_bits(seed, rows=200, size=6)
    bits[:, 5] = bits[:, :3].sum(axis=1) >= 2
    links = learnt(EBNA, bits, max_parents=max_parents).links
    graph = nx.empty_graph(6, nx.DiGraph)
    graph.add_edges_from(zip(links.parents, links.children, strict=True))
    assert nx.is_directed_acyclic_graph(graph)
    for child in graph:
        parents = list(graph.predecessors(child))
        assert len(parents) <= max_parents
        if len(parents) < max_parents:
            for other in set(graph) - nx.descendants(graph, child) - {child, *parents}:
                assert family_bic(bits, child, [*parents, other]) < family_bic(bits, child, parents)


def test_ebna_samples_a_rule_of_three_bits_that_bmda_cannot_hold():
    bits = np.array([[a, b, a * b] for a, b in product([0.0, 1.0], repeat=2)] * 100)

    def obeying(algorithm):
        drawn = learnt(algorithm, bits).sample(2000, np.random.default_rng(0))
        return (drawn[:, 0] * drawn[:, 1] == drawn[:, 2]).mean()

    assert obeying(EBNA) > 0.98
    assert obeying(BMDA) < 0.95


def test_zero_weights_stand_for_the_clipped_tail():
    model = Gaussians(np.array([-0.3, 0.8, 0.5]), np.array([0.4, 0.1, 0.1]))
    values = model.unclipped(np.tile([0, 0, 0.45], (2000, 1)), np.random.default_rng(0))
    for column, mean, deviation in zip(values.T[:2], model.means, model.deviations, strict=False):
        tail = truncnorm(-np.inf, (LEAST_WEIGHT - mean) / deviation, mean, deviation)
        assert kstest(column, tail.cdf).pvalue > 0.01
    assert set(values[:, 2]) == {0.45}


def test_a_runs_forest_sums_links_in_both_directions():
    def links(*rows):
        return Links(*map(np.array, zip(*rows, strict=True)))

    generations = [links((0, 1, 2.0), (1, 2, 3.0)), links((1, 0, 2.0), (2, 0, 3.5), (4, 3, 0.1))]
    assert lasting_forest(generations, 6).tolist() == [[0, 1], [0, 2], [3, 4]]


def test_bmda_solves_and_recovers_a_shuffled_ising_chain_that_umda_does_not():
    chain = IsingChain(60)
    links = set(map(tuple, chain.links))
    runs = [BMDA(2000, 40).maximize(chain, 60, seed) for seed in range(5)]
    assert sum(run.fitness == chain.optimum for run in runs) >= 4
    assert sum(len(links & set(map(tuple, run.edges))) >= 57 for run in runs) >= 4
    assert all(UMDA(2000, 40).maximize(chain, 60, s).fitness < chain.optimum for s in range(5))


def test_ebna_solves_traps_in_generations_that_are_too_few_for_bmda():
    def solved(algorithm):
        return sum(algorithm(2000, 18).maximize(Traps(60), 60, s).fitness == 60 for s in range(5))

    assert solved(EBNA) >= 4
    assert solved(BMDA) <= 1
