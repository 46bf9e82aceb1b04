"""Train one classifier in several processes, and go on from the last checkpoint after a failure.

    tfbind run --workers 2 examples/multi_worker.py [FOLDER]

On several machines, set TF_CONFIG on each and run it with `python`. Without TF_CONFIG it trains alone, to the
same weights.
"""

import sys
import tempfile

import numpy as np

import tfbind as tf

EPOCHS, BATCH = 8, 64


def spirals(count: int) -> tuple[np.ndarray, np.ndarray]:
    """Points on three arms, and the arm of each. Every worker makes the same ones."""
    rng = np.random.default_rng(0)
    arms, radius = rng.integers(0, 3, count), rng.uniform(0.2, 2, count)
    angle = 2 * np.pi * arms / 3 + 1.5 * radius + rng.normal(0, 0.15, count)
    return (radius * [np.cos(angle), np.sin(angle)]).T.astype(np.float32), arms


def main(folder: str) -> None:
    strategy = tf.distribute.MultiWorkerMirroredStrategy()  # before any variable
    is_chief = not strategy.cluster_resolver.task_id
    tf.keras.utils.set_random_seed(0)
    with strategy.scope():
        layers = tf.keras.layers
        model = tf.keras.Sequential([tf.keras.Input((2,)), layers.Dense(64, "relu"), layers.Dense(3)])
        optimizer, epoch = tf.optimizers.Adam(0.03), tf.Variable(0)
        optimizer.build(model.trainable_variables)
        accuracy = tf.keras.metrics.SparseCategoricalAccuracy()

    checkpoint = tf.train.Checkpoint(model=model, optimizer=optimizer, epoch=epoch)
    manager = tf.train.CheckpointManager(checkpoint, folder, max_to_keep=2)
    checkpoint.restore(manager.latest_checkpoint)

    def replica_step(points: tf.Tensor, arms: tf.Tensor) -> tf.Tensor:
        with tf.GradientTape() as tape:
            logits = model(points, training=True)
            losses = tf.nn.sparse_softmax_cross_entropy_with_logits(arms, logits)
            loss = tf.nn.compute_average_loss(losses, global_batch_size=BATCH)
        weights = model.trainable_variables
        optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights))  # summed over the workers
        accuracy.update_state(arms, logits)
        return loss

    step = tf.function(lambda batch: strategy.run(replica_step, batch))
    data = tf.data.Dataset.from_tensor_slices(spirals(1000)).batch(BATCH)
    while int(epoch) < EPOCHS:
        accuracy.reset_state()
        for batch in strategy.experimental_distribute_dataset(data):
            step(batch)
        epoch.assign_add(1)
        overall = float(accuracy.result())  # every worker must ask, since they add up their counts
        if is_chief:
            manager.save()
            print(f"epoch {int(epoch)} on {strategy.num_replicas_in_sync} worker(s): accuracy {overall:.1%}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1] if sys.argv[1:] else scratch)
