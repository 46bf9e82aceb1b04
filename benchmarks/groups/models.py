"""Eager training steps of small models of other kinds."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks.reference import adam, tf_step, torch_step
from benchmarks.turns import Work, both, report, report_mean


def _arrays(*shapes: tuple[int, ...]) -> list[np.ndarray]:
    rng = np.random.default_rng(0)
    return [rng.normal(0, 0.1, shape).astype(np.float32) for shape in shapes]


def _ints(high: int, *shape: int) -> np.ndarray:
    return np.random.default_rng(1).integers(0, high, shape)


def _tf_training(tf: Any, shapes: Any, loss_of: Callable[..., Any], optimizer: Any = None) -> Work:
    weights, optimizer = [tf.Variable(start) for start in _arrays(*shapes)], optimizer or adam(tf)

    def step() -> None:
        with tf.GradientTape() as tape:
            loss = loss_of(*weights)
        optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights))

    return step


def _torch_training(torch: Any, shapes: Any, loss_of: Callable[..., Any], optimizer_of: Any = None) -> Work:
    weights = [torch.tensor(start, requires_grad=True) for start in _arrays(*shapes)]
    optimizer = optimizer_of(weights) if optimizer_of else torch.optim.Adam(weights, fused=True)

    def step() -> None:
        optimizer.zero_grad()
        loss_of(*weights).backward()
        optimizer.step()

    return step


def _cross_entropy(tf: Any, logits: Any, labels: Any) -> Any:
    return tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=logits))


def tf_cnn(tf: Any) -> Work:
    images, labels = tf.constant(_arrays((16, 16, 16, 3))[0]), tf.constant(_ints(10, 16))

    def loss_of(k1: Any, b1: Any, k2: Any, b2: Any, w: Any, b: Any) -> Any:
        x = images
        for kernel, bias in ((k1, b1), (k2, b2)):
            x = tf.nn.max_pool2d(tf.nn.relu(tf.nn.conv2d(x, kernel, 1, "SAME") + bias), 2, 2, "VALID")
        return _cross_entropy(tf, tf.matmul(tf.reshape(x, [16, -1]), w) + b, labels)

    return _tf_training(tf, [(3, 3, 3, 8), (8,), (3, 3, 8, 16), (16,), (256, 10), (10,)], loss_of)


def torch_cnn(torch: Any) -> Work:
    nn = torch.nn.functional
    images, labels = torch.tensor(_arrays((16, 3, 16, 16))[0]), torch.tensor(_ints(10, 16))

    def loss_of(k1: Any, b1: Any, k2: Any, b2: Any, w: Any, b: Any) -> Any:
        x = images
        for kernel, bias in ((k1, b1), (k2, b2)):
            x = nn.max_pool2d(nn.relu(nn.conv2d(x, kernel, bias, padding=1)), 2)
        return nn.cross_entropy(x.reshape(16, -1) @ w + b, labels)

    return _torch_training(torch, [(8, 3, 3, 3), (8,), (16, 8, 3, 3), (16,), (256, 10), (10,)], loss_of)


_BLOCK = [(64, 64)] * 4 + [(64, 128), (128,), (128, 64), (64,)] + [(64,)] * 4


def _block(x: Any, weights: Any, norm: Any, heads: Any, merge: Any, attend: Any, relu: Any) -> Any:
    """A pre-norm transformer block on [8, 16, 64] with four heads, in the ops that both libraries have."""
    wq, wk, wv, wo, w1, b1, w2, b2, gain1, shift1, gain2, shift2 = weights
    y = norm(x) * gain1 + shift1
    x = x + merge(attend(heads(y @ wq), heads(y @ wk)) @ heads(y @ wv)) @ wo
    x = x + relu((norm(x) * gain2 + shift2) @ w1 + b1) @ w2 + b2
    return x * x


def tf_transformer(tf: Any) -> Work:
    def norm(x: Any) -> Any:
        centered = x - tf.reduce_mean(x, -1, keepdims=True)
        return centered * tf.math.rsqrt(tf.reduce_mean(centered * centered, -1, keepdims=True) + 1e-5)

    parts = (
        norm,
        lambda x: tf.transpose(tf.reshape(x, [8, 16, 4, 16]), [0, 2, 1, 3]),
        lambda x: tf.reshape(tf.transpose(x, [0, 2, 1, 3]), [8, 16, 64]),
        lambda q, k: tf.nn.softmax(tf.matmul(q, k, transpose_b=True) * 0.25),
        tf.nn.relu,
    )
    x = tf.constant(_arrays((8, 16, 64))[0])
    return _tf_training(tf, _BLOCK, lambda *weights: tf.reduce_mean(_block(x, weights, *parts)))


def torch_transformer(torch: Any) -> Work:
    def norm(x: Any) -> Any:
        centered = x - x.mean(-1, keepdim=True)
        return centered * torch.rsqrt((centered * centered).mean(-1, keepdim=True) + 1e-5)

    parts = (
        norm,
        lambda x: x.reshape(8, 16, 4, 16).transpose(1, 2),
        lambda x: x.transpose(1, 2).reshape(8, 16, 64),
        lambda q, k: torch.softmax(q @ k.transpose(2, 3) * 0.25, -1),
        torch.relu,
    )
    x = torch.tensor(_arrays((8, 16, 64))[0])
    return _torch_training(torch, _BLOCK, lambda *weights: _block(x, weights, *parts).mean())


_EMBEDDING = [(20_000, 32), (32, 10), (10,)]


def tf_embedding(tf: Any) -> Work:
    words, labels = tf.constant(_ints(20_000, 32, 12)), tf.constant(_ints(10, 32))

    def loss_of(table: Any, w: Any, b: Any) -> Any:
        return _cross_entropy(tf, tf.reduce_mean(tf.gather(table, words), 1) @ w + b, labels)

    sgd = tf.optimizers.SGD if tf.__name__ == "tfbind" else tf.compat.v1.train.GradientDescentOptimizer
    return _tf_training(tf, _EMBEDDING, loss_of, sgd(0.1))


def torch_embedding(torch: Any) -> Work:
    nn = torch.nn.functional
    words, labels = torch.tensor(_ints(20_000, 32, 12)), torch.tensor(_ints(10, 32))

    def loss_of(table: Any, w: Any, b: Any) -> Any:
        return nn.cross_entropy(nn.embedding(words, table, sparse=True).mean(1) @ w + b, labels)

    return _torch_training(torch, _EMBEDDING, loss_of, functools.partial(torch.optim.SGD, lr=0.1))


def _tiny_ops(x: Any, tanh: Any, a: Any, b: Any) -> Any:
    for _ in range(75):
        x = tanh(x * a + b) - x
    return x * x


def tf_tiny_ops(tf: Any) -> Work:
    x = tf.ones([8])
    return _tf_training(tf, [(8,), (8,)], lambda a, b: tf.reduce_sum(_tiny_ops(x, tf.tanh, a, b)))


def torch_tiny_ops(torch: Any) -> Work:
    x = torch.ones(8)
    return _torch_training(torch, [(8,), (8,)], lambda a, b: _tiny_ops(x, torch.tanh, a, b).sum())


MODELS = {
    "reference MLP": (functools.partial(tf_step, "eager"), torch_step),
    "small CNN": (tf_cnn, torch_cnn),
    "transformer block": (tf_transformer, torch_transformer),
    "embedding with sparse updates": (tf_embedding, torch_embedding),
    "300 tiny ops": (tf_tiny_ops, torch_tiny_ops),
}


def run() -> None:
    rows = [report(name, both(ours, torch=theirs)) for name, (ours, theirs) in MODELS.items()]
    report_mean("geometric mean", rows)
