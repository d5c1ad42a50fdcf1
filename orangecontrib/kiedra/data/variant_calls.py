"""VCF, and PLINK 2's .pgen. A variant gives a feature for each of its alternative alleles."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from functools import cache
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .bed import HEADER, bed_at, packed_line
from .columns import noted
from .limits import check_genotypes
from .plink import files_read_with, read_psam, table_of_bed

_SPOOL = "genotypes.bed"

Fields = tuple[str, str, str, str, str]  # of a .bim
Calls = tuple[Fields, NDArray[np.int8]]  # each sample's copies; negative if not called


class _Converted(NamedTuple):
    people: pd.DataFrame
    folder: TemporaryDirectory[str]
    notes: Sequence[str] = ()


def read_vcf(path: Path, snp_columns: int) -> pd.DataFrame:
    return _table(_from_vcf, [path], snp_columns)


def read_pgen(path: Path, snp_columns: int) -> pd.DataFrame:
    return _table(_from_pgen, files_read_with(path), snp_columns)


def _table(convert: Callable[..., _Converted], files: list[Path], snp_columns: int) -> pd.DataFrame:
    state = tuple((file.resolve(), file.stat().st_mtime_ns, file.stat().st_size) for file in files)
    people, folder, notes = _once(convert, state)
    return noted(table_of_bed(people, bed_at(Path(folder.name, _SPOOL)), snp_columns), *notes)


@cache  # until the program ends, since any table may still point into the folder
def _once(
    convert: Callable[..., _Converted], state: tuple[tuple[Path, int, int], ...]
) -> _Converted:
    return convert(*(file for file, _, _ in state))


def _from_vcf(path: Path) -> _Converted:
    vcf, failed = _library("cyvcf2").VCF(os.fspath(path)), []

    def calls() -> Iterator[Calls]:
        for record in vcf:
            if record.FILTER:
                failed.append(record.POS)
                continue
            if "GT" not in record.FORMAT:
                raise ValueError("it has variants with no GT field; call the genotypes first")
            alleles = record.genotype.array()[:, :-1]  # -1 is missing, and -2 pads a haploid call
            is_haploid, is_missing = (alleles != -2).sum(axis=1) == 1, (alleles == -1).any(axis=1)
            site = record.ID, record.CHROM, record.POS, [record.REF, *record.ALT]
            for number, fields in enumerate(_features(*site), 1):
                copies = (alleles == number).sum(axis=1) * (1 + is_haploid)
                yield fields, np.where(is_missing, -1, copies).astype(np.int8)

    with closing(vcf):
        if not vcf.samples:
            raise ValueError("it has no samples; use a file with genotypes")
        try:
            people = pd.DataFrame({"IID": vcf.samples})
            folder = _spooled(len(people), calls())
        except Exception as error:  # cyvcf2 has no narrower kind for a line that it cannot parse
            raise ValueError(str(error)) from error
    note = f"Variants that failed the file's own FILTER were left out: {len(failed):,}."
    return _Converted(people, folder, [note] * bool(failed))


def _from_pgen(path: Path, pvar: Path, psam: Path) -> _Converted:
    pgenlib, people = _library("pgenlib"), read_psam(psam)

    def calls() -> Iterator[Calls]:
        for at in range(sites.get_variant_ct()):
            alleles = [
                sites.get_allele_code(at, k).decode() for k in range(sites.get_allele_ct(at))
            ]
            name, chromosome = sites.get_variant_id(at), sites.get_variant_chrom(at)
            site = name.decode(), chromosome.decode(), sites.get_variant_pos(at), alleles
            for number, fields in enumerate(_features(*site), 1):
                genotypes.read(at, copies := np.empty(len(people), np.int8), number)
                yield fields, copies

    try:
        with (
            pgenlib.PvarReader(os.fsencode(pvar)) as sites,
            pgenlib.PgenReader(os.fsencode(path), len(people), pvar=sites) as genotypes,
        ):
            check_genotypes(len(people), sites.get_variant_ct())
            return _Converted(people, _spooled(len(people), calls()))
    except RuntimeError as error:
        raise ValueError(str(error)) from error


def _library(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError as error:
        raise ValueError(
            f'it needs {name}; run pip install "orange3-kiedra[genomes]", or convert it to a .bed '
            "with PLINK"
        ) from error


def _features(
    name: str | None, chromosome: str, position: int, alleles: Sequence[str]
) -> Iterator[Fields]:
    name = f"{chromosome}:{position}" if name in (None, ".") else name
    for allele in alleles[1:]:
        own = f"{name}:{allele}" if len(alleles) > 2 else f"{name}"
        yield chromosome, own, str(position), allele, alleles[0]


def _spooled(samples: int, calls: Iterable[Calls]) -> TemporaryDirectory[str]:
    """Write the calls as a .bed, in a folder that lasts for as long as it is held."""
    check_genotypes(samples, 0)
    folder, count = TemporaryDirectory(prefix="kiedra-"), 0
    path = Path(folder.name, _SPOOL)
    path.with_suffix(".fam").write_text("0 0 0 0 0 0\n" * samples)
    with path.open("wb") as bed, path.with_suffix(".bim").open("w", encoding="utf-8") as bim:
        bed.write(HEADER)
        for count, (fields, copies) in enumerate(calls, 1):
            check_genotypes(samples, count)
            print(*(field.replace(" ", "_") for field in fields), file=bim)
            bed.write(packed_line(copies))
    if not count:
        raise ValueError("it has no variants that passed its filters; choose another file")
    return folder
