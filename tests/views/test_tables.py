from dataclasses import replace

from orangecontrib.kiedra.study.estimates import Marker
from orangecontrib.kiedra.views.provenance import Provenance
from orangecontrib.kiedra.views.tables import cohort_table
from tests.example_findings import found


def test_quartiles_that_nearly_meet_keep_three_digits():
    boxes = (4, 4.9215, 5.4529, 5.9272, 7), (4, 4.73, 5.03, 5.453, 7), (4, 5.71, 5.94, 6.68, 7)
    rows = cohort_table(replace(found(), markers=(Marker("A", 2, (), boxes),))).rows
    assert rows[-1] == (
        "A",
        "5.45 (4.92 to 5.93)",
        "5.03 (4.73 to 5.45)",
        "5.94 (5.71 to 6.68)",
        "2",
    )


def test_a_narrow_column_keeps_its_quartiles_apart():
    boxes = (1, 1.011, 1.013, 1.014, 2), (1, 1.011, 1.012, 1.013, 2), ()
    rows = cohort_table(replace(found(), markers=(Marker("A", 0, (), boxes),))).rows
    assert rows[-1] == ("A", "1.013 (1.011 to 1.014)", "1.012 (1.011 to 1.013)", "", "0")


def test_a_genotype_file_is_recorded_with_those_that_are_read_beside_it(write):
    paths = [write(name, name) for name in ("a.pgen", "a.pvar.zst", "a.psam", "a.log")]
    inputs = dict(Provenance.of_files(paths[:1]).inputs)
    assert list(inputs) == ["a.pgen", "a.pvar.zst", "a.psam"]
    assert len(set(inputs.values())) == 3
    write("a.pvar", "")
    assert list(dict(Provenance.of_files(paths[:1]).inputs)) == ["a.pgen", "a.pvar", "a.psam"]
