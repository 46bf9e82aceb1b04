"""Work whose results must not depend on the number of workers. Run as a script, it saves them as JSON."""

import json
import os
import sys
import threading
from pathlib import Path

import numpy as np

import tfbind as tf

RNG = np.random.default_rng(0)
X, Y = RNG.normal(size=(17, 4)).astype("f"), RNG.normal(size=(17, 2)).astype("f")  # batches of 8, 8 and 1
TOKENS = RNG.integers(1, 6, (17, 3)) * (RNG.random((17, 3)) < 0.7)
WEIGHTS = RNG.random(17).astype("f")


def rank_of(strategy):
    return strategy.experimental_distribute_values_from_function(lambda at: at.replica_id_in_sync_group)


def plain(value):
    return tf.nest.map_structure(lambda leaf: np.asarray(leaf).tolist(), value)


def listening():
    """The addresses that this process listens on, from the kernel's tables."""
    own = {os.path.realpath(entry).rpartition("/")[2] for entry in Path("/proc/self/fd").iterdir()}
    tables = filter(Path.exists, (Path("/proc/net/tcp"), Path("/proc/net/tcp6")))
    rows = [line.split() for table in tables for line in table.read_text().splitlines()[1:]]
    return [row[1].partition(":")[0] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in own]


def error_of(action):
    try:
        action()
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    return "no error"


def custom_loop(strategy, make_optimizer, mode):
    rng = np.random.default_rng(rank_of(strategy))  # only the chief's values count
    with strategy.scope():
        kernel = tf.Variable(rng.normal(size=(4, 2)).astype("f"), aggregation=tf.VariableAggregation.SUM)
        table, bias = tf.Variable(rng.normal(size=(6, 2)).astype("f")), tf.Variable(rng.normal(size=2))
        optimizer, seen = make_optimizer(), tf.keras.metrics.Sum()

    def step(x, tokens, y):
        with tf.GradientTape() as tape:
            output = x @ kernel + tf.reduce_sum(tf.gather(table, tokens), 1) + tf.cast(bias, tf.float32)
            losses = tf.reduce_sum((output - y) ** 2, 1)
            loss = tf.nn.compute_average_loss(losses, global_batch_size=8)
        optimizer.apply_gradients(zip(tape.gradient(loss, [kernel, table, bias]), [kernel, table, bias]))
        seen.update_state(tf.ones_like(losses))
        return losses

    def shared_step(batch):
        return strategy.reduce("MEAN", strategy.run(step, batch), 0)

    def epoch(batches):
        total = 0.0
        for batch in batches:
            total += shared_step(batch)
        return total

    data = strategy.experimental_distribute_dataset(
        tf.data.Dataset.from_tensor_slices((X, TOKENS, Y)).batch(8)
    )
    if mode == "step":
        shared_step = tf.function(shared_step)
    run = tf.function(epoch) if mode == "epoch" else epoch
    return [run(data) for _ in range(7 if mode == "eager" else 2)], kernel, table, bias, seen.result()


class Custom(tf.keras.Sequential):
    def train_step(self, data):
        return {**super().train_step(data), "mean_input": tf.reduce_mean(data[0])}


def fit(strategy, layers, data, kind=tf.keras.Sequential, loss="mse", eager=False, optimizer=None, **options):
    tf.keras.utils.set_random_seed(rank_of(strategy))
    with strategy.scope():
        model = kind(layers())
    model.compile(optimizer or tf.optimizers.SGD(0.05, 0.5), loss, metrics=["mae"], run_eagerly=eager)
    history = model.fit(*data, epochs=2, verbose=0, **options).history
    return model.get_weights(), history, model.evaluate(*data, verbose=0), model.predict(data[0], verbose=0)


def dense():
    return [tf.keras.layers.Dense(3, "tanh", kernel_regularizer="l2"), tf.keras.layers.Dense(2)]


def clipping():
    return tf.keras.optimizers.Adam(0.05, global_clipnorm=0.1, l2_decay=0.1)


def masked():
    return [tf.keras.layers.Embedding(6, 3, mask_zero=True), tf.keras.layers.Dense(1)]


def normalized():
    layers = tf.keras.layers
    return [tf.keras.Input((4,)), layers.Dense(2), layers.BatchNormalization(synchronized=True)]


def same_everywhere(strategy, folder):
    dataset = tf.data.Dataset.from_tensor_slices((X, Y)).batch(8)
    weighted = tf.keras.losses.MeanSquaredError("mean_with_sample_weight")
    files = folder / f"files{rank_of(strategy)}"
    files.mkdir()
    writers = [
        tf.keras.callbacks.ModelCheckpoint(files / "model.keras"),
        tf.keras.callbacks.CSVLogger(files / "log.csv"),
        tf.keras.callbacks.TensorBoard(files / "board"),
    ]

    def own_rows(context):
        count, at = context.num_input_pipelines, context.input_pipeline_id
        return dataset.map(lambda x, y: (x[at::count], y[at::count])).filter(lambda x, y: tf.size(x) > 0)

    def fit_own_rows():
        tf.keras.utils.set_random_seed(0)
        with strategy.scope():
            model = tf.keras.Sequential(dense())
            model.compile("sgd", "mse")
        data = strategy.distribute_datasets_from_function(own_rows)
        history = model.fit(data, epochs=2, shuffle=False, verbose=0).history
        return model.get_weights(), history

    return {
        "eager": custom_loop(strategy, lambda: tf.optimizers.Adam(0.05), "eager"),
        "step": custom_loop(strategy, lambda: tf.optimizers.SGD(0.05, global_clipnorm=1.0), "step"),
        "epoch": custom_loop(strategy, lambda: tf.optimizers.SGD(0.05, 0.9), "epoch"),
        "v1": custom_loop(strategy, lambda: tf.compat.v1.train.AdamOptimizer(0.05), "step"),
        "fit": fit(strategy, dense, (X, Y), batch_size=8, validation_data=(X[:7], Y[:7]), callbacks=writers),
        "fit dataset": fit(
            strategy, dense, [strategy.experimental_distribute_dataset(dataset)], shuffle=False
        )[:3],
        "fit own rows": fit_own_rows(),
        "fit one row": fit(strategy, dense, (X[:1], Y[:1]), loss=tf.keras.losses.MeanSquaredError("sum")),
        "fit weighted": fit(strategy, dense, (X, Y), loss=weighted, batch_size=5, sample_weight=WEIGHTS),
        "fit custom": fit(
            strategy, dense, (X, Y), Custom, lambda y, p: tf.reduce_mean(abs(y - p)), True, batch_size=7
        ),
        "fit clipped": fit(strategy, dense, (X, Y), optimizer=clipping(), batch_size=7),
        "fit scaled": fit(
            strategy, dense, (X, Y), optimizer=tf.optimizers.LossScaleOptimizer(clipping()), batch_size=7
        ),
        "fit masked": fit(strategy, masked, (TOKENS, X[:, :3, None]), batch_size=8)[0],
        "fit normalized": fit(strategy, normalized, (X[:16], Y[:16]), batch_size=7)[0],
    }


def collectives(strategy):
    rank, context = rank_of(strategy), tf.distribute.get_replica_context
    rows = tf.fill([rank, 2], float(rank))  # the chief has none
    kinds = [tf.bfloat16, tf.float16, tf.uint8, tf.int64, tf.complex64]

    def gradients(x):
        with tf.GradientTape(persistent=True) as tape:
            tape.watch(x)
            summed = context().all_reduce("SUM", x * x) * (rank + 1)
            joined = context().all_gather(x[None], 0) * (rank + 1)
        return tape.gradient(summed, x), tape.gradient(joined, x)

    any_length = tf.function(lambda x: strategy.reduce("SUM", x, None), input_signature=[tf.TensorSpec(None)])
    sums = [strategy.reduce("SUM", tf.ones([], kind), None) for kind in kinds]
    threads = len(os.listdir("/proc/self/task"))
    lengths = [tf.reduce_sum(any_length(tf.ones([at % 3, 2]))) for at in range(60)]
    return {
        "new threads": len(os.listdir("/proc/self/task")) - threads > 40,
        "any length": lengths[:4],
        "nest": strategy.reduce(
            tf.distribute.ReduceOp.MEAN, {"a": float(rank), "b": tf.constant([rank, 2.0])}, None
        ),
        "dtypes": [(x.dtype.name, abs(x.numpy().astype(complex))) for x in sums],
        "complex": tf.math.imag(strategy.reduce("SUM", tf.constant(1j * rank), None)),
        "rows": strategy.gather(rows, 0),
        "columns": tf.function(lambda x: strategy.gather(x, 1))(tf.transpose(rows)),
        "flags": strategy.gather(tf.constant([rank == 1]), 0),
        "row mean": strategy.reduce("MEAN", rows, 0),
        "gradients": strategy.run(gradients, [tf.constant(3.0)]),
        "large": tf.reduce_mean(strategy.reduce("SUM", tf.ones([300_000]), None)),
    }


def variables(strategy, folder):
    rank, how, found = rank_of(strategy), tf.VariableAggregation, {}
    for aggregation in how:
        with strategy.scope():
            mirrored = tf.Variable([rank * 1.0, 0.0], aggregation=aggregation)
            on_read = tf.Variable(
                0.0, synchronization=tf.VariableSynchronization.ON_READ, aggregation=aggregation
            )
        add = tf.function(lambda v, x: v.assign_add(x))
        add(mirrored, tf.constant([10.0, 0.0]))  # this trace must not serve inside `run`
        strategy.run(add, [mirrored, tf.constant([rank + 1.0, 0.0])])
        strategy.run(mirrored.scatter_add, [tf.IndexedSlices(tf.constant([rank + 1.0]), tf.constant([1]))])
        strategy.run(on_read.assign_add, [rank + 1.0])
        found[aggregation.name] = [
            mirrored,
            error_of(on_read.numpy) if aggregation is how.NONE else on_read.numpy(),
        ]
        if aggregation is how.SUM:
            path = tf.train.Checkpoint(total=on_read).write(folder / f"total{rank}")
            on_read.assign(100.0)
            found["assigned"] = on_read.numpy()
            tf.train.Checkpoint(total=on_read).read(path)
            found["restored"] = on_read.numpy()
    with strategy.scope():
        if not rank:
            tf.train.Checkpoint(kept=mirrored).save(folder / "by_the_chief_alone")
    return found


def datasets(strategy):
    rank, Dataset = rank_of(strategy), tf.data.Dataset
    own = strategy.distribute_datasets_from_function(
        lambda at: Dataset.range(at.input_pipeline_id + 1).batch(1)
    )
    options = tf.data.Options()
    options.experimental_distribute.auto_shard_policy = tf.data.experimental.AutoShardPolicy.OFF

    @tf.function
    def total(batches):
        count = tf.constant(0, tf.int64)
        for batch in batches:
            count += strategy.reduce("SUM", batch + 1, 0)
        return count

    def gathered(dataset):
        return [strategy.gather(batch, 0) for batch in strategy.experimental_distribute_dataset(dataset)]

    iterator, take = iter(own), tf.function(lambda iterator: next(iterator))
    tf.random.set_seed(None)
    return {
        "own": list(own),
        "traced": total(own),
        "taken": [
            error_of(lambda: take(iterator)).split(":")[0] for _ in range(strategy.num_replicas_in_sync + 1)
        ],
        "shuffled": tf.sort(tf.concat(gathered(Dataset.range(40).shuffle(40).batch(7)), 0)),
        "unsharded": tf.sort(tf.concat(gathered(Dataset.range(rank + 2).batch(2).with_options(options)), 0)),
        "sparse": [
            tf.sparse.to_dense(batch["a"])
            for batch in strategy.experimental_distribute_dataset(
                Dataset.from_tensors({"a": tf.sparse.eye(strategy.num_replicas_in_sync)})
            )
        ],
    }


def mistakes(strategy):
    outside = tf.Variable(1.0, name="outside")

    def in_scope(value, **options):
        with strategy.scope():
            return tf.Variable(value, **options)

    def in_thread():
        found = []
        with strategy.scope():
            thread = threading.Thread(target=lambda: found.append(tf.distribute.has_strategy()))
            thread.start()
            thread.join()
        return found[0]

    elsewhere = tf.distribute.cluster_resolver.SimpleClusterResolver(
        tf.train.ClusterSpec({"worker": ["127.0.0.1:1", "127.0.0.1:2"]}), task_type="worker", task_id=0
    )
    actions = {
        "outside": lambda: strategy.run(lambda: tf.optimizers.SGD().apply_gradients([(1.0, outside)])),
        "shapes": lambda: in_scope(tf.zeros([rank_of(strategy) + 1]), name="uneven"),
        "integer mean": lambda: strategy.run(
            in_scope(1, aggregation=tf.VariableAggregation.MEAN).assign, [2]
        ),
        "strings": lambda: strategy.gather(tf.constant(["a"]), 0),
        "scalar": lambda: strategy.gather(1.0, 0),
        "unbatched": lambda: strategy.experimental_distribute_dataset(tf.data.Dataset.range(3)),
        "xla": tf.function(lambda: strategy.reduce("SUM", 1.0, None), jit_compile=True),
        "second cluster": lambda: tf.distribute.MultiWorkerMirroredStrategy(elsewhere),
    }
    again = tf.distribute.MultiWorkerMirroredStrategy().reduce("SUM", 1, None)
    return {name: error_of(action) for name, action in actions.items()} | {
        "again": again,
        "thread": in_thread(),
    }


def streams(strategy):
    with strategy.scope():
        generator = tf.random.Generator.from_seed(1)
    drawn = strategy.run(lambda: [generator.normal([2]), generator.binomial([4], 1e6, 0.5)])
    return [*drawn, generator.state.numpy()]


def main(folder):
    tf.get_logger().addFilter(
        lambda record: "retracing" not in record.msg
    )  # the scenarios retrace on purpose
    before = tf.constant([1.0]) + 1  # its kept op is for a device that is about to be replaced
    options = tf.distribute.experimental.CommunicationOptions(bytes_per_pack=40, timeout_seconds=60)
    strategy = tf.distribute.MultiWorkerMirroredStrategy(communication_options=options)
    found = {
        "listening": listening(),
        "device": (before + 1).device,
        "same": same_everywhere(strategy, folder),
    }
    if strategy.num_replicas_in_sync > 1:
        found.update(collectives=collectives(strategy), variables=variables(strategy, folder))
        found.update(datasets=datasets(strategy), streams=streams(strategy), mistakes=mistakes(strategy))
    (folder / f"{rank_of(strategy)}.json").write_text(json.dumps(plain(found)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
