import gzip

import numpy as np
import pytest

from orangecontrib.kiedra.data.reading import read_table
from orangecontrib.kiedra.data.roles import split_roles
from orangecontrib.kiedra.data.variants import Variant, variants_of

HEAD = (
    "##fileformat=VCFv4.2\n##contig=<ID=chr1>\n"
    '##FILTER=<ID=low,Description="x">\n##FORMAT=<ID=GT,Number=1,Type=String,Description="x">\n'
    "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t007\t7\tc\n"
)
LINES = (
    "chr1 10 rs1 A G . PASS . GT 0/0 0|1 1/1",
    "chr1 20 . C T . . . GT ./. 1 0",
    "chr1 30 rs3 A C,T . . . GT 1/2 2/2 0/.",
    "chr1 40 rs4 A G . low . GT 0/0 0/1 1/1",
)
VCF = HEAD + "".join(line.replace(" ", "\t") + "\n" for line in LINES)


@pytest.mark.parametrize("packed", [False, True])
def test_a_vcf_counts_each_alternative_allele(write, packed):
    pytest.importorskip("cyvcf2")
    path = write("a.vcf.gz", gzip.compress(VCF.encode())) if packed else write("a.vcf", VCF)
    frame = read_table(path, pheno=write("a.csv", "id,hdl\n7,1.5\nc,2.5\n007,0.5\n"))
    expected = [[0, np.nan, 1, 1], [1, 2, 0, 2], [2, 0, np.nan, np.nan]]
    np.testing.assert_array_equal(frame[["rs1", "chr1:20", "rs3:C", "rs3:T"]], expected)
    assert frame["hdl"].tolist() == [0.5, 1.5, 2.5]
    assert variants_of(frame)["rs3:T"] == Variant("1", 30, "T", "A")
    assert "rs4" not in frame
    assert "Variants that failed the file's own FILTER were left out: 1." in frame.attrs["notes"]


def test_plinks_joined_ids_match_a_sheet(write):
    pytest.importorskip("cyvcf2")
    path = write("a.vcf", VCF.replace("007\t7\tc", "f_a\tf_b\tg_a"))
    frame = read_table(path, pheno=write("a.pheno", "g a 2.5\nf b 1.5\nf a 0.5\n"))
    assert split_roles(frame)[1].tolist() == [0.5, 1.5, 2.5]


@pytest.mark.parametrize("text", ["", "a,b\n1,2\n", HEAD, VCF[:-9], VCF.replace("0|1", "x")])
def test_a_damaged_vcf_is_refused(write, text):
    pytest.importorskip("cyvcf2")
    with pytest.raises(ValueError, match=r"Cannot read 'a\.vcf'"):
        read_table(write("a.vcf", text))


def test_a_pgen_brings_its_phenotypes(tmp_path, write):
    pgenlib = pytest.importorskip("pgenlib")
    values = np.array([[0, 1, 2, -9], [2, 2, 0, 1]], np.int8)
    with pgenlib.PgenWriter(bytes(tmp_path / "a.pgen"), 4, 2, False) as writer:
        writer.append_biallelic_batch(values)
    write("a.pvar", "#CHROM\tPOS\tID\tREF\tALT\n1\t10\trs1\tA\tG\n2\t20\trs2\tC\tT\n")
    write("a.psam", "#IID\tSEX\thdl\na\t1\t0.5\nb\t2\t1.5\nc\t1\t-9\nd\tNA\t2.5\n")
    X, y, _ = split_roles(read_table(tmp_path / "a.pgen"))
    np.testing.assert_array_equal(X[["rs1", "rs2"]].T, np.where(values < 0, np.nan, values))
    np.testing.assert_array_equal(y, [0.5, 1.5, np.nan, 2.5])
    assert "SEX" in X
    assert variants_of(X)["rs2"] == Variant("2", 20, "T", "C")
    write("a.pgen", b"\x6c\x1b\x10")
    with pytest.raises(ValueError, match=r"Cannot read 'a\.pgen'"):
        read_table(tmp_path / "a.pgen")
