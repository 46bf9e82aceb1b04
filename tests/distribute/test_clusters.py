"""Two and three workers against one. Each cluster runs once, and does all of scenarios.py."""

import json
from pathlib import Path

import numpy as np
import pytest

import tfbind as tf
from tests.distribute.clusters import isolated, run_workers

SCRIPT = Path(__file__).with_name("scenarios.py")
LOOPBACK = ["0100007F", "0000000000000000FFFF00000100007F"]  # as the kernel's tables write it


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("alone")
    done = isolated(SCRIPT, folder)
    assert done.returncode == 0, done.stderr
    return json.loads((folder / "0.json").read_text())


class Cluster:
    def __init__(self, size, folder):
        self.size, self.folder, self.done = size, folder, run_workers(size, SCRIPT, folder)
        self.workers = [json.loads((folder / f"{rank}.json").read_text()) for rank in range(size)]
        self.triangle = size * (size + 1) // 2  # the sum of rank + 1

    def part(self, name):
        return enumerate(worker[name] for worker in self.workers)


@pytest.fixture(scope="module", params=[2, 3])
def cluster(request, tmp_path_factory):
    return Cluster(request.param, tmp_path_factory.mktemp("cluster"))


def test_workers_end_with_the_weights_and_logs_of_one_process(cluster, alone):
    expected = flat(alone["same"])
    assert len(expected) > 400
    for _, same in cluster.part("same"):
        assert same == cluster.workers[0]["same"]  # to the last bit
        assert flat(same) == pytest.approx(expected, rel=1e-3, abs=2e-5)


def flat(value, path=""):
    if not isinstance(value, (dict, list)):
        return {path: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {name: leaf for key, item in items for name, leaf in flat(item, f"{path}/{key}").items()}


def test_only_the_configured_address_is_open_and_only_in_a_cluster(cluster, alone):
    assert alone["listening"] == []
    for rank, addresses in cluster.part("listening"):
        assert len(addresses) == 1 and addresses[0] in LOOPBACK
        assert cluster.workers[rank]["device"] == f"/job:worker/replica:0/task:{rank}/device:CPU:0"
    assert cluster.done.stdout == cluster.done.stderr == ""


def test_only_the_chief_writes(cluster):
    written = [
        sorted(path.name for path in (cluster.folder / f"files{at}").iterdir()) for at in range(cluster.size)
    ]
    assert written == [["board", "log.csv", "model.keras"]] + [[]] * (cluster.size - 1)
    saved = tf.keras.models.load_model(cluster.folder / "files0" / "model.keras")
    assert [weight.tolist() for weight in saved.get_weights()] == cluster.workers[0]["same"]["fit"][0]


def test_reductions_and_gathers(cluster):
    size, middle = cluster.size, (cluster.size - 1) / 2
    rows = np.repeat(np.arange(size), np.arange(size))[:, None] * [1.0, 1.0]
    for rank, found in cluster.part("collectives"):
        assert found.pop("row mean") == pytest.approx(rows.mean(0))
        assert found == {
            "new threads": False,
            "any length": [0, 2 * size, 4 * size, 0],
            "nest": {"a": middle, "b": [middle, 2]},
            "dtypes": [[name, size] for name in ("bfloat16", "float16", "uint8", "int64", "complex64")],
            "complex": middle * size,
            "rows": rows.tolist(),
            "columns": rows.T.tolist(),
            "flags": [at == 1 for at in range(size)],
            "gradients": [6 * cluster.triangle, cluster.triangle],
            "large": size,
        }, rank


def test_synchronization_and_aggregation(cluster):
    total, mean = cluster.triangle, cluster.triangle / cluster.size
    for rank, found in cluster.part("variables"):
        own, refusal = found.pop("NONE")
        assert own == [11 + rank, 1 + rank] and "needs an `aggregation`" in refusal
        assert flat(found) == pytest.approx(
            flat(
                {
                    "SUM": [[10 + total, total], total],
                    "MEAN": [[10 + mean, mean], mean],
                    "ONLY_FIRST_REPLICA": [[11, 1], 1],
                    "assigned": 100,
                    "restored": total,
                }
            )
        )


def test_datasets_keep_step(cluster):
    size = cluster.size
    for rank, found in cluster.part("datasets"):
        assert found == {
            "own": [[at] if at <= rank else [] for at in range(size)],
            "traced": sum((at + 1) * (size - at) for at in range(size)),
            "taken": ["no error"] * size + ["OutOfRangeError"],
            "shuffled": list(range(40)),
            "unsharded": sorted(value for at in range(size) for value in range(at + 2)),
            "sparse": [np.eye(size)[rank : rank + 1].tolist()],
        }


def test_mistakes_are_named_and_leave_the_cluster_usable(cluster):
    expected = {
        "outside": "ValueError: outside:0 was made outside `strategy.scope()`",
        "shapes": "another dtype or shape on another worker",
        "integer mean": "cannot be MEAN",
        "strings": "TypeError: Only numbers and booleans",
        "scalar": "has no axis 0",
        "unbatched": "Call `batch` first",
        "xla": "jit_compile",
        "second cluster": "already joined another cluster",
    }
    for _, found in cluster.part("mistakes"):
        assert found["again"] == cluster.size and found["thread"] is False
        for name, words in expected.items():
            assert words in found[name]


def test_each_replica_draws_its_own_numbers_from_one_state(cluster):
    parts = zip(*(map(tuple, streams) for _, streams in cluster.part("streams")))
    assert [len(set(part)) for part in parts] == [cluster.size, cluster.size, 1]
