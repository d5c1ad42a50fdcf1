import json
import subprocess
import sys

import joblib
import pytest

from orangecontrib.kiedra import Kiedra
from orangecontrib.kiedra.data.reading import read_table
from orangecontrib.kiedra.data.roles import split_roles
from orangecontrib.kiedra.data.simulation import Effect, simulate
from tests.genomes import common_snp, genome, outcome, write_genome

distributed = pytest.importorskip("distributed")


@pytest.fixture
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        distributed.LocalCluster(n_workers=2, **options) as cluster,
        cluster.get_client() as client,
    ):
        yield client


@pytest.fixture(scope="module")
def frame():
    return simulate([Effect(3), Effect(1, 0.5)], 1500, 60).frame


@pytest.fixture(scope="module")
def local(frame):
    return Kiedra().fit(frame.drop(columns="class"), frame["class"]).findings_


@pytest.fixture
def on_disk(tmp_path):
    X = genome(600, family=5)[0]
    path = write_genome(tmp_path / "a.bed", X)
    y = outcome("classes", X[common_snp(X, 30)].to_numpy())
    return split_roles(read_table(path, snp_columns=0))[0], y


def fit_with_a_kill(client, stage, study, *data):
    victims, reports = [next(iter(client.cluster.workers.values()))], []

    def watch(progress):
        if progress.stage.startswith(stage):
            reports.append(progress)
            if len(reports) == 3:
                victims.pop().process.process._process.kill()

    with joblib.parallel_config(backend="dask"):
        study.fit(*data, watch=watch)
    assert not victims
    return study


@pytest.mark.parametrize("stage", ["Scanning", "Searching"])
def test_a_worker_killed_in_mid_study_changes_nothing(client, frame, local, stage):
    study = fit_with_a_kill(client, stage, Kiedra(), frame.drop(columns="class"), frame["class"])
    assert study.findings_ == local


@pytest.mark.parametrize("stage", ["Estimating the kinship", "Estimating each SNP"])
def test_a_cluster_takes_a_genome_and_survives_a_kill(client, on_disk, stage):
    local = Kiedra(runs=2, max_order=2).fit(*on_disk)
    study = fit_with_a_kill(client, stage, Kiedra(runs=2, max_order=2), *on_disk)
    assert study.findings_ == local.findings_
    assert study.associations_.equals(local.associations_)


def test_workers_that_cannot_reach_the_genotypes_say_so(client, on_disk, tmp_path):
    def watch(progress):
        if progress.stage == "Estimating the kinship":
            (tmp_path / "a.bed").unlink(missing_ok=True)

    with joblib.parallel_config(backend="dask"), pytest.raises(ValueError, match="every worker"):
        Kiedra().fit(*on_disk, watch=watch)


def test_a_cluster_that_is_down_to_one_worker_changes_nothing(client, frame, local):
    client.cluster.scale(1)
    client.cluster.sync(client.cluster._correct_state)
    assert len(client.nthreads()) == 1
    with joblib.parallel_config(backend="dask"):
        assert Kiedra().fit(frame.drop(columns="class"), frame["class"]).findings_ == local


def test_the_command_line_uses_the_cluster(client, frame, local, tmp_path):
    frame.to_csv(tmp_path / "study.csv", index=False)
    command = [sys.executable, "-m", "orangecontrib.kiedra.cli", "run", tmp_path / "study.csv"]
    options = ["--target", "class", "--json", "--scheduler", client.scheduler.address]
    with distributed.get_task_stream(client) as stream:
        printed = subprocess.check_output([*command, *options], timeout=300)
    assert json.loads(printed) == local.to_dict()
    assert len(stream.data) > 10
