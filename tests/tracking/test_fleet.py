import os
import signal
import threading
import time

import numpy as np
import polars as pl
import pytest
from distributed import LocalCluster
from support import drawn_shapes as drawn

import scfgc


@pytest.fixture(scope="module")
def cluster():
    settings = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "worker_dashboard_address": "127.0.0.1:0",
    }
    with LocalCluster(n_workers=2, threads_per_worker=1, silence_logs=60, **settings) as local:
        yield local


@pytest.fixture
def fleet(tmp_path):
    """Tracks partitioned by time, so that every one spans all the files."""
    random = np.random.default_rng(0)
    tracks = [drawn.observe(drawn.outline(drawn.SHAPES[k % 7], random), random) for k in range(28)]
    tracks[3][50, 0] += 1e9
    table = drawn.as_frame(tracks).with_columns(part=pl.col("time").cast(int) // 25)
    table.sample(fraction=1, shuffle=True, seed=0).write_parquet(
        tmp_path / "fleet", partition_by="part"
    )
    return tmp_path / "fleet"


def rounded(records):
    return [
        {k: pytest.approx(v) if k in ("posterior", "score") else v for k, v in each.items()}
        for each in records
    ]


@pytest.mark.parametrize("command", ["classify", "spot"])
def test_a_cluster_answers_as_one_machine_does(run, cluster, fleet, command):
    alone = run(command, "shapes", fleet, "--json")
    shared = run(command, "shapes", fleet, "--json", "--scheduler", cluster.scheduler_address)
    assert len(alone.records) >= 28
    assert shared.records == rounded(alone.records)
    assert "1 outlier" in shared.err


def test_ids_are_text_on_a_cluster_however_they_are_composed(cluster, tmp_path):
    for number, id in enumerate(["4e1234", "4e5678", "caf\u00e9", "cafe\u0301"]):
        (folder := tmp_path / f"day={number}" / f"icao24={id}").mkdir(parents=True)
        along = np.arange(20.0) + 20 * number
        pl.DataFrame({"time": along, "x": along, "y": along}).write_parquet(folder / "0.parquet")
    found = scfgc.classify_tracks("shapes", tmp_path, scheduler=cluster.scheduler_address)
    assert list(found) == ["4e1234", "4e5678", "caf\u00e9"]


def test_a_cluster_from_python(cluster, fleet):
    with pytest.warns(scfgc.InputWarning, match="1 outlier"):
        shared = scfgc.classify_tracks("shapes", fleet, scheduler=cluster.scheduler_address)
    assert [shared[str(k)].best for k in range(7)] == list(drawn.SHAPES)


def test_a_worker_killed_midway_loses_nothing(run, cluster, fleet):
    killed = []

    def kill_a_busy_worker():
        deadline = time.monotonic() + 60
        while not killed and time.monotonic() < deadline:
            for worker in list(cluster.scheduler.workers.values()):
                if not killed and any("_work" in str(task.key) for task in list(worker.processing)):
                    [nanny] = (
                        each
                        for each in cluster.workers.values()
                        if each.worker_address == worker.address
                    )
                    os.kill(nanny.pid, signal.SIGKILL)
                    killed.append(worker.address)
            time.sleep(0.002)

    killer = threading.Thread(target=kill_a_busy_worker)
    killer.start()
    shared = run("spot", "shapes", fleet, "--json", "--scheduler", cluster.scheduler_address)
    killer.join()
    assert killed
    assert shared.records == rounded(run("spot", "shapes", fleet, "--json").records)


def test_other_files_are_refused(run, write):
    outcome = run(
        "classify", "shapes", write("in.csv", "x,y\n1,2"), "--scheduler", "tcp://127.0.0.1:1"
    )
    assert (outcome.status, "reads Parquet" in outcome.err) == (2, True)
