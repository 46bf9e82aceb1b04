"""Each library's layers, as its users write them, and its step. PyTorch gets its fused functions."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks.real.models import MODELS
from benchmarks.reference import adam, jax_adam
from benchmarks.turns import Work


class _Library:
    """A run of a model asks for its weights in order. The first run makes them."""

    def __init__(self, module: Any, name: str, training: bool) -> None:
        self.module, self.model, self.training = module, MODELS[name], training
        self.weights: list[Any] = []
        self.statistics: list[Any] = []  # of the batch norms, which are not trained
        self._rng = rng = np.random.default_rng(0)
        shape, words = self.model.inputs, self.model.words
        self.inputs = rng.integers(words, size=shape) if words else rng.normal(size=shape).astype("f")
        self.labels = rng.integers(10, size=self.model.labels)

    def new(self, value: np.ndarray, trainable: bool) -> Any:
        raise NotImplementedError

    def weight(self, *shape: int, fill: float | None = None, trainable: bool = True) -> Any:
        kept, at = (self.weights, self._used[0]) if trainable else (self.statistics, self._used[1])
        self._used[not trainable] += 1
        if at == len(kept):
            value = self._rng.normal(0, 0.05, shape) if fill is None else np.full(shape, fill)
            kept.append(self.new(value.astype("f"), trainable))
        return kept[at]

    def gain_and_shift(self, size: int, trainable: bool = True) -> tuple[Any, Any]:
        return self.weight(size, fill=1, trainable=trainable), self.weight(size, fill=0, trainable=trainable)

    def logits(self, x: Any) -> Any:
        self._used = [0, 0]
        return self.model.logits(self, x)

    def dense(self, x: Any, units: int) -> Any:
        return x @ self.weight(x.shape[-1], units) + self.weight(units, fill=0)


class TensorFlow(_Library):
    """tfbind too."""

    def new(self, value: np.ndarray, trainable: bool) -> Any:
        return self.module.Variable(value, trainable)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.module.nn, name)  # relu, relu6 and gelu

    def conv(self, x: Any, channels: int, size: int = 3, stride: int = 1, bias: bool = False) -> Any:
        y = self.conv2d(x, self.weight(size, size, x.shape[-1], channels), stride, "SAME")
        return y + self.weight(channels, fill=0) if bias else y

    def depthwise(self, x: Any, stride: int) -> Any:
        return self.depthwise_conv2d(x, self.weight(3, 3, x.shape[-1], 1), [1, stride, stride, 1], "SAME")

    def batch_norm(self, x: Any) -> Any:
        gain, shift = self.gain_and_shift(x.shape[-1])
        variance, mean = kept_variance, kept_mean = self.gain_and_shift(x.shape[-1], False)
        if self.training:
            mean, variance = self.moments(x, [0, 1, 2])
            kept_mean.assign(0.9 * kept_mean + 0.1 * mean)
            kept_variance.assign(0.9 * kept_variance + 0.1 * variance)
        return self.batch_normalization(x, mean, variance, shift, gain, 1e-5)

    def layer_norm(self, x: Any) -> Any:
        (gain, shift), (mean, variance) = (
            self.gain_and_shift(x.shape[-1]),
            self.moments(x, [-1], keepdims=True),
        )
        return (x - mean) * self.module.math.rsqrt(variance + 1e-5) * gain + shift

    def max_pool(self, x: Any) -> Any:
        return self.max_pool2d(x, 2, 2, "VALID")

    def dropout(self, x: Any, rate: float) -> Any:
        return self.module.nn.dropout(x, rate) if self.training else x

    def spatial_mean(self, x: Any) -> Any:
        return self.module.reduce_mean(x, [1, 2])

    def flat(self, x: Any) -> Any:
        return self.module.reshape(x, [x.shape[0], -1])

    def embedding(self, words: Any, count: int, size: int) -> Any:
        return self.module.gather(self.weight(count, size), words)

    def causal_attention(self, x: Any, heads: int) -> Any:
        tf, (batch, length, _) = self.module, x.shape
        q, k, v = (
            tf.transpose(tf.reshape(y, [batch, length, heads, -1]), [0, 2, 1, 3]) for y in tf.split(x, 3, -1)
        )
        mask = (1 - tf.linalg.band_part(tf.ones([length, length]), -1, 0)) * -1e9
        weights = self.softmax(tf.matmul(q, k, transpose_b=True) / math.sqrt(q.shape[-1]) + mask)
        return tf.reshape(tf.transpose(weights @ v, [0, 2, 1, 3]), [batch, length, -1])

    def lstm(self, x: Any, units: int) -> Any:
        tf = self.module
        w, u, b = self.weight(x.shape[-1], 4 * units), self.weight(units, 4 * units), self.weight(4 * units)
        h = c = tf.zeros([x.shape[0], units])
        for item in tf.unstack(x, axis=1):
            i, f, g, o = tf.split(item @ w + h @ u + b, 4, 1)
            c = tf.sigmoid(f) * c + tf.sigmoid(i) * tf.tanh(g)
            h = tf.sigmoid(o) * tf.tanh(c)
        return h

    def step(self, mode: str, optimizer: Any = None) -> Work:
        tf = self.module
        x, labels, optimizer = tf.constant(self.inputs), tf.constant(self.labels), optimizer or adam(tf)
        self.logits(x)

        def train(x: Any) -> Any:
            with tf.GradientTape() as tape:
                loss = tf.reduce_mean(self.sparse_softmax_cross_entropy_with_logits(labels, self.logits(x)))
            optimizer.apply_gradients(zip(tape.gradient(loss, self.weights), self.weights))
            return loss

        step: Callable[..., Any] = train if self.training else self.logits
        if mode != "eager":
            step = tf.function(step, autograph=False, jit_compile=mode == "XLA")
        return lambda: step(x)


class PyTorch(_Library):
    def new(self, value: np.ndarray, trainable: bool) -> Any:
        return self.module.tensor(value, requires_grad=trainable)

    @property
    def f(self) -> Any:
        return self.module.nn.functional

    def __getattr__(self, name: str) -> Any:
        return getattr(self.f, name)  # relu, relu6 and gelu

    def dense(self, x: Any, units: int) -> Any:
        return self.f.linear(x, self.weight(units, x.shape[-1]), self.weight(units, fill=0))

    def conv(self, x: Any, channels: int, size: int = 3, stride: int = 1, bias: bool = False) -> Any:
        kernel = self.weight(channels, x.shape[1], size, size)
        return self.f.conv2d(x, kernel, self.weight(channels, fill=0) if bias else None, stride, size // 2)

    def depthwise(self, x: Any, stride: int) -> Any:
        return self.f.conv2d(x, self.weight(x.shape[1], 1, 3, 3), None, stride, 1, groups=x.shape[1])

    def batch_norm(self, x: Any) -> Any:
        learned, kept = self.gain_and_shift(x.shape[1]), self.gain_and_shift(x.shape[1], False)
        return self.f.batch_norm(x, *kept[::-1], *learned, self.training)

    def layer_norm(self, x: Any) -> Any:
        return self.f.layer_norm(x, x.shape[-1:], *self.gain_and_shift(x.shape[-1]))

    def max_pool(self, x: Any) -> Any:
        return self.f.max_pool2d(x, 2)

    def dropout(self, x: Any, rate: float) -> Any:
        return self.f.dropout(x, rate, self.training)

    def spatial_mean(self, x: Any) -> Any:
        return x.mean((2, 3))

    def flat(self, x: Any) -> Any:
        return x.flatten(1)

    def embedding(self, words: Any, count: int, size: int) -> Any:
        return self.f.embedding(words, self.weight(count, size))

    def causal_attention(self, x: Any, heads: int) -> Any:
        q, k, v = (y.unflatten(-1, (heads, -1)).transpose(1, 2) for y in x.chunk(3, -1))
        return self.f.scaled_dot_product_attention(q, k, v, is_causal=True).transpose(1, 2).flatten(2)

    def lstm(self, x: Any, units: int) -> Any:
        shapes = (4 * units, x.shape[-1]), (4 * units, units), (4 * units,), (4 * units,)
        start, weights = self.module.zeros(1, len(x), units), [self.weight(*shape) for shape in shapes]
        return self.module.lstm(x, (start, start), weights, True, 1, 0.0, self.training, False, True)[1][0]

    def step(self, mode: str) -> Work:  # noqa: ARG002
        torch = self.module
        x, labels = torch.tensor(self.inputs), torch.tensor(self.labels).flatten()
        x = x.permute(0, 3, 1, 2).contiguous() if x.ndim == 4 else x
        self.logits(x)
        optimizer = torch.optim.Adam(self.weights, fused=True)

        def train() -> None:
            optimizer.zero_grad()
            self.f.cross_entropy(self.logits(x).flatten(0, -2), labels).backward()
            optimizer.step()

        return train if self.training else torch.inference_mode()(lambda: self.logits(x))


class Jax(_Library):
    """Its batch norm keeps no moving statistics."""

    def new(self, value: np.ndarray, trainable: bool) -> Any:  # noqa: ARG002
        return self.module.numpy.asarray(value)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.module.nn, name)  # relu, relu6 and sigmoid

    def gelu(self, x: Any) -> Any:
        return self.module.nn.gelu(x, approximate=False)

    def _convolved(self, x: Any, kernel: Any, stride: int, groups: int) -> Any:
        layouts = "NHWC", "HWIO", "NHWC"
        return self.module.lax.conv_general_dilated(
            x, kernel, (stride, stride), "SAME", None, None, layouts, groups
        )

    def conv(self, x: Any, channels: int, size: int = 3, stride: int = 1, bias: bool = False) -> Any:
        y = self._convolved(x, self.weight(size, size, x.shape[-1], channels), stride, 1)
        return y + self.weight(channels, fill=0) if bias else y

    def depthwise(self, x: Any, stride: int) -> Any:
        return self._convolved(x, self.weight(3, 3, 1, x.shape[-1]), stride, x.shape[-1])

    def batch_norm(self, x: Any) -> Any:
        (gain, shift), (variance, mean) = (self.gain_and_shift(x.shape[-1], kind) for kind in (True, False))
        if self.training:
            mean, variance = x.mean((0, 1, 2)), x.var((0, 1, 2))
        return (x - mean) * (self.module.lax.rsqrt(variance + 1e-5) * gain) + shift

    def layer_norm(self, x: Any) -> Any:
        gain, shift = self.gain_and_shift(x.shape[-1])
        return self.module.nn.standardize(x) * gain + shift

    def max_pool(self, x: Any) -> Any:
        lax = self.module.lax
        return lax.reduce_window(x, -np.inf, lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "VALID")

    def dropout(self, x: Any, rate: float) -> Any:
        random = self.module.random
        return x * random.bernoulli(self._key, 1 - rate, x.shape) / (1 - rate) if self.training else x

    def spatial_mean(self, x: Any) -> Any:
        return x.mean((1, 2))

    def flat(self, x: Any) -> Any:
        return x.reshape(len(x), -1)

    def embedding(self, words: Any, count: int, size: int) -> Any:
        return self.weight(count, size)[words]

    def causal_attention(self, x: Any, heads: int) -> Any:
        parts = (y.reshape(*x.shape[:2], heads, -1) for y in self.module.numpy.split(x, 3, -1))
        return self.dot_product_attention(*parts, is_causal=True).reshape(*x.shape[:2], -1)

    def lstm(self, x: Any, units: int) -> Any:
        jnp = self.module.numpy
        w, u, b = self.weight(x.shape[-1], 4 * units), self.weight(units, 4 * units), self.weight(4 * units)

        def cell(state: Any, item: Any) -> Any:
            i, f, g, o = jnp.split(item @ w + state[0] @ u + b, 4, 1)
            c = self.sigmoid(f) * state[1] + self.sigmoid(i) * jnp.tanh(g)
            return (self.sigmoid(o) * jnp.tanh(c), c), None

        return self.module.lax.scan(cell, (jnp.zeros((len(x), units)),) * 2, x.swapaxes(0, 1))[0][0]

    def step(self, mode: str) -> Work:  # noqa: ARG002
        jax = self.module
        x, labels, self._key = (
            jax.numpy.asarray(self.inputs),
            jax.numpy.asarray(self.labels),
            jax.random.key(0),
        )
        self.logits(x)
        start = self.weights

        def logits(weights: Any, x: Any) -> Any:
            self.weights = weights
            return self.logits(x)

        def loss(weights: Any, count: Any, x: Any, labels: Any) -> Any:
            self._key = jax.random.key(count.astype(int))
            return -jax.numpy.take_along_axis(
                self.log_softmax(logits(weights, x)), labels[..., None], -1
            ).mean()

        compiled = jax.jit(logits)
        return (
            jax_adam(jax, loss, start, x, labels)
            if self.training
            else lambda: compiled(start, x).block_until_ready()
        )


def work(name: str, training: bool, mode: str, module: Any) -> Work:
    """One step of a model: "eager", "traced" or "XLA"."""
    library = {"torch": PyTorch, "jax": Jax}.get(module.__name__, TensorFlow)
    return library(module, name, training).step(mode)
