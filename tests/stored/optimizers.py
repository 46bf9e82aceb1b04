"""Optimizers with a step behind them. As a script, it pickles them to the path that it is given."""

import pickle
import sys
from pathlib import Path

import tfbind as tf


def adamw(weights):
    optimizer = tf.optimizers.AdamW(
        0.1, weight_decay=0.5, l2_decay=0.1, use_ema=True, ema_overwrite_frequency=2
    )
    optimizer.exclude_from_weight_decay(weights[:1])
    optimizer.set_decay_multipliers(weights[1], l2=30.0)
    return optimizer


OPTIMIZERS = {
    "sgd": lambda _: tf.optimizers.SGD(0.1, momentum=0.9),
    "adamw": adamw,
    "v1": lambda _: tf.compat.v1.train.AdamOptimizer(0.1),
}


def step(weights, optimizer):
    optimizer.apply_gradients([(weight * weight - 2.0, weight) for weight in weights])
    return [float(weight) for weight in weights]


def trained(kind):
    weights = [tf.Variable(value) for value in (3.0, -1.0, 0.5)][
        ::-1
    ]  # alike in name, and listed out of order
    optimizer = OPTIMIZERS[kind](weights)
    step(weights, optimizer)
    return weights, optimizer


if __name__ == "__main__":
    Path(sys.argv[1]).write_bytes(pickle.dumps({kind: trained(kind) for kind in OPTIMIZERS}))
