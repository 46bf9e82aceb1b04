"""What needs no second process: one replica, specs, and settings that are refused before a port opens."""

import errno
import inspect
import json
import socket

import pytest
import tensorflow

import tfbind
from tests.distribute.scenarios import listening
from tests.harness.compare import assert_matches
from tfbind.distribute import _tasks

TWO = {"worker": ["127.0.0.1:2000", "127.0.0.1:2001"]}
FIRST = {"type": "worker", "index": 0}


@pytest.mark.parametrize(
    "make",
    [
        lambda tf: tf.distribute.get_strategy(),
        lambda tf: tf.distribute.MirroredStrategy(["CPU:0"]),
        lambda tf: tf.distribute.OneDeviceStrategy("CPU:0"),
    ],
)
def test_one_replica_is_as_in_tensorflow(make):
    def program(tf):
        strategy, d = make(tf), tf.distribute

        def where():
            return [d.has_strategy(), d.in_cross_replica_context(), d.get_replica_context() is None]

        def step(x):
            with tf.GradientTape() as tape:
                loss = tf.nn.compute_average_loss(x * v)
            optimizer.apply_gradients([(tape.gradient(loss, v), v)])
            return d.get_replica_context().all_reduce("SUM", x * v)

        with strategy.scope():
            v, optimizer, scoped = tf.Variable(2.0), tf.compat.v1.train.GradientDescentOptimizer(0.5), where()
        batches = strategy.experimental_distribute_dataset(
            tf.data.Dataset.range(5, output_type=tf.float32).batch(2)
        )
        results = [strategy.run(step, (batch,)) for batch in batches]
        return (
            [where(), scoped, strategy.run(where), strategy.num_replicas_in_sync],
            [strategy.reduce("MEAN", result, axis=0) for result in results],
            strategy.gather(results[0], 0),
            strategy.experimental_local_results(results[1]),
        )

    assert_matches(program)


def test_without_tf_config_there_is_one_replica_and_no_port(monkeypatch):
    monkeypatch.delenv("TF_CONFIG", raising=False)
    before = listening()
    strategy = tfbind.distribute.MultiWorkerMirroredStrategy()
    assert strategy.num_replicas_in_sync == 1 and listening() == before
    assert strategy.cluster_resolver.task_type is None and not strategy.cluster_resolver.cluster_spec()
    with pytest.raises(RuntimeError, match="inside `run`"):
        strategy.run(lambda: strategy.reduce("SUM", 1.0, None))
    with strategy.scope(), pytest.raises(RuntimeError, match="scope of another"):
        tfbind.distribute.MirroredStrategy().run(int)
    assert not tfbind.distribute.has_strategy()


def test_specs_and_resolvers_are_as_in_tensorflow(monkeypatch):
    config = {"cluster": {"chief": ["127.0.0.1:1999"], **TWO}, "task": {"type": "worker", "index": 1}}
    monkeypatch.setenv("TF_CONFIG", json.dumps(config))

    def facts(tf):
        spec = tf.train.ClusterSpec({**TWO, "ps": {2: "127.0.0.1:3"}})
        resolver = tf.distribute.cluster_resolver.TFConfigClusterResolver()
        return [
            *(repr(spec), spec.as_dict(), spec.jobs, spec.job_tasks("ps"), spec.task_indices("worker")),
            *(spec.num_tasks("ps"), spec.task_address("worker", 1), str(spec.as_cluster_def())),
            tf.train.ClusterSpec(spec.as_cluster_def()) == tf.train.ClusterSpec(spec),
            *(resolver.task_type, resolver.task_id, resolver.cluster_spec().as_dict(), resolver.master()),
            resolver.master("chief", 0, "grpc"),
        ]

    assert facts(tfbind) == facts(tensorflow)


@pytest.mark.parametrize(
    "name", ["MultiWorkerMirroredStrategy", "MirroredStrategy", "ReplicaContext", "InputContext"]
)
def test_parameters_are_tensorflows(name):
    ours, theirs = (getattr(tf.distribute, name) for tf in (tfbind, tensorflow))
    for method in ["__init__", *(found for found in dir(ours) if found[0] != "_")]:
        if inspect.isfunction(getattr(ours, method)):
            names = [list(inspect.signature(getattr(cls, method)).parameters) for cls in (ours, theirs)]
            assert names[0] == names[1], method


@pytest.mark.parametrize(
    "config, words",
    [
        ("{'cluster': 1}", "not JSON"),
        ([], "not a JSON object"),
        ({"cluster": ["127.0.0.1:1"]}, '"cluster" is not an object'),
        ({"cluster": {"worker": "127.0.0.1:1"}, "task": FIRST}, "list of addresses"),
        ({"cluster": {"worker": [1, 2]}, "task": FIRST}, "text address"),
        ({"cluster": TWO}, "task type None"),
        ({"cluster": TWO, "task": {"type": "worker", "index": 2}}, "index 2, which is none of"),
        ({"cluster": TWO, "task": {"type": "worker", "index": -1}}, "whole number"),
        ({"task": {"type": "worker", "index": 1}}, "no cluster"),
        ({"cluster": {"worker": ["127.0.0.1", "127.0.0.1:1"]}, "task": FIRST}, "host:port"),
        ({"cluster": {"worker": ["127.0.0.1:70000", "127.0.0.1:1"]}, "task": FIRST}, "host:port"),
        ({"cluster": {"worker": ["127.0.0.1:1"] * 2}, "task": FIRST}, "same address"),
        ({"cluster": {"ps": ["127.0.0.1:1"], **TWO}, "task": FIRST}, "only chief, worker and evaluator"),
        ({"cluster": {"chief": TWO["worker"]}, "task": {"type": "chief", "index": 0}}, "several chiefs"),
        ({"cluster": TWO, "task": FIRST, "rpc_layer": "mpi"}, "only grpc"),
    ],
)
def test_a_malformed_tf_config_is_named(monkeypatch, config, words):
    monkeypatch.setattr("tfbind.distribute._strategies.join", None)  # this process must never join
    monkeypatch.setenv("TF_CONFIG", config if isinstance(config, str) else json.dumps(config))
    with pytest.raises(ValueError, match=f"TF_CONFIG.*{words}"):
        tfbind.distribute.MultiWorkerMirroredStrategy()


def test_the_chief_comes_first_and_an_evaluator_is_alone():
    spec = tfbind.train.ClusterSpec({**TWO, "chief": ["127.0.0.1:1"], "evaluator": ["127.0.0.1:2"]})

    def place(job, index):
        resolver = tfbind.distribute.cluster_resolver.SimpleClusterResolver(
            spec, task_type=job, task_id=index
        )
        tasks, rank = _tasks.tasks_of(resolver)
        return len(tasks), rank

    assert [place("chief", 0), place("worker", 1), place("evaluator", 0)] == [(3, 0), (3, 2), (0, 0)]


def test_bad_settings_are_named(monkeypatch):
    with pytest.raises(ValueError, match="timeout_seconds"):
        tfbind.distribute.experimental.CommunicationOptions(timeout_seconds=-1)
    with pytest.raises(ValueError, match="one device"):
        tfbind.distribute.MirroredStrategy(["CPU:0", "CPU:1"])
    monkeypatch.setenv("TFBIND_CLUSTER_TIMEOUT", "soon")
    with pytest.raises(ValueError, match="TFBIND_CLUSTER_TIMEOUT"):
        tfbind.distribute.MultiWorkerMirroredStrategy()


def test_an_address_that_would_not_work_is_refused(monkeypatch):
    """Names and sockets are mocks here: nothing is resolved or bound."""

    class Socket(socket.socket):
        failure = None

        def bind(self, place):
            if self.failure:
                raise OSError(self.failure, "mock")

    def resolve(host, port, type):
        return [(socket.AF_INET, type, 0, "", (host if host[0].isdigit() else "127.0.0.1", port))]

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    monkeypatch.setattr(socket, "socket", Socket)
    tasks = [_tasks.Task("worker", at, host, 2000) for at, host in enumerate(["here", "there"])]
    with pytest.raises(ValueError, match="other machines cannot reach.*TFBIND_LISTEN_ADDRESS"):
        _tasks.listening_address(tasks[0], tasks)
    monkeypatch.setenv("TFBIND_LISTEN_ADDRESS", "0.0.0.0")
    assert _tasks.listening_address(tasks[0], tasks) is None
    Socket.failure = errno.EADDRNOTAVAIL
    with pytest.raises(ValueError, match="not this machine"):
        _tasks.listening_address(tasks[0], tasks)
