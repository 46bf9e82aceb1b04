"""A script in the style of TensorFlow 2: records, a pipeline, a traced step, summaries and checkpoints."""

import os
import sys

import numpy as np
import tensorflow as tf
from tensorflow.keras.layers import Dense

tf.get_logger().setLevel("ERROR")
tf.autograph.set_verbosity(0)
for gpu in tf.config.list_physical_devices("GPU"):
    tf.config.experimental.set_memory_growth(gpu, True)
out = sys.argv[1]
tf.io.gfile.makedirs(out)
records = os.path.join(out, "points.tfrecord")
with tf.io.TFRecordWriter(records) as writer:
    for point in np.random.RandomState(0).randn(96, 4):
        feature = {
            "x": tf.train.Feature(float_list=tf.train.FloatList(value=point)),
            "y": tf.train.Feature(int64_list=tf.train.Int64List(value=[point[:3].argmax()])),
        }
        writer.write(tf.train.Example(features=tf.train.Features(feature=feature)).SerializeToString())


def parse(record):
    described = {"x": tf.io.FixedLenFeature([4], tf.float32), "y": tf.io.FixedLenFeature([], tf.int64)}
    example = tf.io.parse_single_example(record, described)
    return example["x"], example["y"]


class Net(tf.keras.Model):
    def __init__(self):
        super().__init__()
        self.hidden = Dense(8, activation="relu", kernel_initializer=tf.keras.initializers.HeNormal(seed=1))
        self.logits = Dense(3, kernel_initializer=tf.keras.initializers.GlorotUniform(seed=2))

    def call(self, x):
        return self.logits(self.hidden(x))


dataset = tf.data.TFRecordDataset(records).map(parse).batch(16).prefetch(tf.data.AUTOTUNE)
model, optimizer = Net(), tf.keras.optimizers.Adam(0.05)
loss_of = tf.keras.losses.SparseCategoricalCrossentropy(from_logits=True)
mean_loss, accuracy = tf.keras.metrics.Mean("loss"), tf.keras.metrics.SparseCategoricalAccuracy("accuracy")
checkpoint = tf.train.Checkpoint(model=model, optimizer=optimizer)
manager = tf.train.CheckpointManager(checkpoint, os.path.join(out, "checkpoints"), max_to_keep=2)
logs = tf.summary.create_file_writer(os.path.join(out, "logs"))


@tf.function
def train_step(x, y):
    with tf.GradientTape() as tape:
        logits = model(x, training=True)
        loss = loss_of(y, logits)
    optimizer.apply_gradients(zip(tape.gradient(loss, model.trainable_variables), model.trainable_variables))
    mean_loss(loss)
    accuracy(y, logits)
    with logs.as_default():
        tf.summary.scalar("batch loss", loss, step=optimizer.iterations)


for epoch in range(3):
    mean_loss.reset_state()
    accuracy.reset_state()
    for x, y in dataset:
        train_step(x, y)
    with logs.as_default():
        for weight in model.weights:
            tf.summary.histogram(weight.name, weight, step=epoch)
    print(f"epoch {epoch}: loss {mean_loss.result():.5f}, accuracy {accuracy.result():.3f}")
    print("saved", os.path.basename(manager.save()))
restored = Net()
restored(tf.eye(4))
tf.train.Checkpoint(model=restored).restore(manager.latest_checkpoint).expect_partial()
print(tf.nn.softmax(restored(tf.eye(4))))
