import os
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orangecontrib.kiedra.data import limits
from orangecontrib.kiedra.data.bed import HEADER, packed_line
from orangecontrib.kiedra.data.design import IGNORED, KEPT, Design, apply_design
from orangecontrib.kiedra.data.on_disk import ON_DISK, OnDisk, feature_count
from orangecontrib.kiedra.data.preparation import prepare
from orangecontrib.kiedra.data.reading import read_table
from orangecontrib.kiedra.data.roles import split_roles
from tests.genomes import write_bed


def messy(rows=203, seed=0):
    """Genotypes with a rare, a badly called, a constant, a haploid and a repeated SNP, and more."""
    rng = np.random.default_rng(seed)
    values, status = rng.binomial(2, 0.3, (rows, 30)).astype(float), rng.integers(0, 3, rows)
    values[rng.random(values.shape) < 0.02] = np.nan
    values[:, 0], values[: rows // 4, 1], values[:, 2] = np.arange(rows) < 3, np.nan, 1
    values[:, 3], values[:, 4] = 2 * rng.integers(0, 2, rows), np.nan
    values[:, 9] = np.where(status == 0, 0, values[:, 5])  # 0 is a missing status
    values[np.flatnonzero(status == 2)[: rows // 16], 6] = np.nan
    values[status == 1, 6] = np.nan_to_num(values[status == 1, 6])
    return values, status


def both_ways(path, **roles):
    return [prepare(*split_roles(read_table(path, snp_columns=most), **roles)) for most in (0, 99)]


@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.integers(150, 400), st.integers(0, 99))
def test_snps_on_disk_are_prepared_as_columns_are(tmp_path_factory, rows, seed):
    values, status = messy(rows, seed)
    packed, plain = both_ways(
        write_bed(tmp_path_factory.mktemp("a") / "a.bed", values, pheno=status)
    )
    assert (packed.on_disk, plain.on_disk) == (30, 0)
    for field in "names", "left_out", "twins", "telling_gaps":
        assert getattr(packed, field) == getattr(plain, field)
    assert len(plain.left_out) >= 6
    assert dict(packed.features.variants) == plain.features.variants
    np.testing.assert_array_equal(packed.features.steps, plain.features.steps)
    some, features = np.array([5, 0, 77, 5]), np.array([30, 4, 0, 7, 2, 5])
    for read in (lambda source: source.codes(features)), (lambda s: s.floats(some, features)):
        np.testing.assert_array_equal(read(packed.features), read(plain.features))


def test_sums_by_genotype_follow_rows_that_are_shuffled_and_repeated(tmp_path):
    (values, _), rng = messy(), np.random.default_rng(0)
    frame = read_table(write_bed(tmp_path / "a.bed", values), snp_columns=0)
    order = rng.integers(len(values), size=300)
    X = pd.DataFrame({ON_DISK: frame[ON_DISK].astype(str).to_numpy()[order]})
    genotypes = pickle.loads(pickle.dumps(prepare(X, rng.normal(size=300)))).features.genotypes
    rows, lines = np.arange(0, 300, 2), rng.normal(size=(2, 150))
    marks = np.nan_to_num(values[order[rows]], nan=3)[..., None] == np.arange(4)
    expected = np.einsum("lr,rsg->slg", lines, marks)
    np.testing.assert_allclose(genotypes.sums(np.arange(30), rows, lines), expected, atol=1e-4)


def test_a_line_is_packed_as_bed_reader_packs_it(tmp_path):
    copies = np.array([0, 1, 2, -1, 2, 0, 1], np.int8)
    path = write_bed(tmp_path / "a.bed", np.where(copies < 0, np.nan, copies)[:, None])
    assert path.read_bytes() == HEADER + packed_line(copies)


def test_snps_can_be_named_in_any_role(tmp_path):
    values, status = messy()
    path = write_bed(tmp_path / "a.bed", values, pheno=status)
    frame = read_table(path, snp_columns=0)
    X, y, _ = split_roles(frame, "rs3", ignore=["rs20"])
    data = prepare(X, y, keep=["rs21"])
    np.testing.assert_array_equal(y, values[:, 3])
    assert not {"rs3", "rs20"} & {*data.names}
    assert [data.names[at] for at in data.kept] == ["rs21"]
    assert feature_count(X) == len(data.names)

    design = Design({"rs20": IGNORED, "rs21": KEPT}, min_frequency=0.29, max_missing=0.03)
    packed, plain = (apply_design(each, design) for each in (frame, read_table(path)))
    assert packed.roles == plain.roles
    assert any("minor allele under 29%" in why for why in packed.left_out.values())
    assert any("missing in over 3%" in why for why in packed.left_out.values())
    assert not {"rs20", "rs21"} & {*packed.left_out}


def test_a_sample_that_was_typed_twice_stays_together(tmp_path):
    values, status = messy()
    values = np.hstack([values, messy(seed=1)[0]])
    values[1], status[:2] = values[0], 1
    data = both_ways(write_bed(tmp_path / "a.bed", values, pheno=status))[0]
    assert data.units[0] == data.units[1] != data.units[2]


def test_a_folder_may_have_any_name(tmp_path):
    (folder := tmp_path / "my  data, é 50%").mkdir()
    values, status = messy()
    assert both_ways(write_bed(folder / "A.bed", values, pheno=status))[0].on_disk == 30


def test_a_file_that_changed_is_not_read_by_the_old_rows(tmp_path):
    values, status = messy()
    frame = read_table(path := write_bed(tmp_path / "a.bed", values, pheno=status), snp_columns=0)
    os.utime(write_bed(path, values[::-1].copy()), (2e9, 2e9))
    with pytest.raises(ValueError, match=r"'a\.bed' has changed or moved; open it again"):
        prepare(*split_roles(frame))


def test_rows_of_two_files_are_refused(tmp_path):
    frames = [
        read_table(write_bed(tmp_path / n, messy()[0]), snp_columns=0) for n in ("a.bed", "b.bed")
    ]
    with pytest.raises(ValueError, match="one genotype file"):
        OnDisk.of(pd.concat(frames))


def test_limits_of_a_genotype_file(tmp_path, monkeypatch):
    path = write_bed(tmp_path / "a.bed", messy()[0])
    assert ON_DISK not in read_table(path).columns
    monkeypatch.setattr(limits, "MAX_CELLS", 5000)
    assert ON_DISK in read_table(path).columns
    monkeypatch.setattr(limits, "MAX_VARIANTS", 29)
    with pytest.raises(ValueError, match="limit of 29 variants"):
        read_table(write_bed(tmp_path / "b.bed", messy()[0]))


def test_a_map_whose_fields_have_shifted_is_refused(tmp_path):
    bim = write_bed(tmp_path / "a.bed", messy()[0]).with_suffix(".bim")
    bim.write_text(bim.read_text().replace("rs7", "rs 7 b"))
    with pytest.raises(ValueError, match="'b' for a position"):
        read_table(tmp_path / "a.bed")
