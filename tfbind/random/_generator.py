"""Generators: streams of random numbers whose state is a variable."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from tfbind._runtime import switches
from tfbind._runtime.state import local
from tfbind._values import dtypes, literals, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.dtypes import as_dtype
from tfbind._values.operand import Operand
from tfbind._values.static import static_value
from tfbind._values.tensor import Tensor
from tfbind._variables.variable import Variable
from tfbind.random._arguments import shape_input
from tfbind.random._stateless import algorithm_id, check_bounds, normal_from, uniform_from

_STATE_SIZES = {1: 3, 2: 2, 3: 3}  # per algorithm, in 64-bit words: the counter, and then one of key


def _state_size(alg: Any) -> int:
    size = _STATE_SIZES.get(int(alg))
    if size is None:
        raise ValueError(f"`alg` must be 1, 2 or 3, but is {alg}.")
    return size


def _signed(value: Any) -> Any:
    """Words, which may be written as unsigned, as int64."""
    if isinstance(value, (list, tuple)):
        return [_signed(item) for item in value]
    if isinstance(value, int):
        return value - 2**64 if value >= 2**63 else value
    return (
        ops.Cast(value, DstT=dtypes.int64)
        if isinstance(value, Operand)
        else literals.as_array(value).astype(np.int64)
    )


def _words(seed: Any, size: int) -> Tensor:
    """An integer cut into `size` words, lowest first; or a vector cut, or led by zeros, to that size."""
    if isinstance(seed, int):
        seed = [(seed >> 64 * at) % 2**64 for at in range(size)]
    words = ops.Reshape(convert_to_tensor(_signed(seed), dtypes.int64), (-1,))[:size]
    missing = size - (ops.Size(words) if words._dims[0] is None else words._dims[0])
    words = ops.Pad(words, [[missing, 0]])
    words.set_shape([size])
    return words


def create_rng_state(seed: Any, alg: Any) -> Tensor:
    """The state in which a generator starts, for an integer or a vector of them."""
    return _words(seed, _state_size(algorithm_id(alg)))


def _state_from(key: Any, counter: Any, alg: Any) -> Tensor:
    key = convert_to_tensor(_signed(key), dtypes.int64)
    if key._dims:
        raise ValueError(f"`key` must be a scalar, but has shape {key.shape}.")
    return ops.ConcatV2([_words(counter, _state_size(alg) - 1), ops.Reshape(key, (1,))], 0)


class Generator:
    """A stream of random numbers. Make one with `from_seed`, `from_state` or the like.

    One that is made in a strategy's scope gives each replica a stream of its own.
    """

    _is_distributed = False

    def __init__(self, copy_from: Generator | None = None, state: Any = None, alg: Any = None) -> None:
        if copy_from is not None:
            if state is not None or alg is not None:
                raise AssertionError("A copy takes no `state` and no `alg`.")
            state, alg = convert_to_tensor(copy_from.state), copy_from.algorithm
        elif state is None or alg is None:
            raise AssertionError("A generator needs either `copy_from`, or both `state` and `alg`.")
        self._alg, self._is_distributed = algorithm_id(alg), local.distribution is not None
        self._state_var = (
            state
            if isinstance(state, Variable)
            else Variable(self._checked(state), trainable=False, name="StateVar")
        )
        self._state_var.shape.assert_is_compatible_with([_state_size(self._alg)])

    def _checked(self, state: Any) -> Tensor:
        state, size = convert_to_tensor(_signed(state), dtypes.int64), _state_size(self._alg)
        if not state.shape.is_compatible_with([size]):
            raise ValueError(f"`state` must have shape [{size}], but has {state.shape}.")
        return state

    @classmethod
    def from_state(cls, state: Any, alg: Any) -> Generator:
        """A generator in this state."""
        return cls(state=state, alg=alg)

    @classmethod
    def from_seed(cls, seed: Any, alg: Any = None) -> Generator:
        """A generator for an integer or a vector of them. The default algorithm is Philox."""
        alg = 1 if alg is None else alg
        return cls(state=create_rng_state(seed, alg), alg=alg)

    @classmethod
    def from_non_deterministic_state(cls, alg: Any = None) -> Generator:
        """A generator whose state comes from the operating system."""
        remedy = "Use `Generator.from_seed`, and give the default one to `set_global_generator`."
        switches.refuse_if_deterministic("a generator without a seed", remedy)
        alg = 1 if alg is None else algorithm_id(alg)
        return cls(state=ops.NonDeterministicInts((_state_size(alg),), dtype=dtypes.int64), alg=alg)

    @classmethod
    def from_key_counter(cls, key: Any, counter: Any, alg: Any) -> Generator:
        """A generator for a scalar key and a counter."""
        return cls(state=_state_from(key, counter, algorithm_id(alg)), alg=alg)

    @property
    def state(self) -> Variable:
        """The variable that holds the counter and the key."""
        return self._state_var

    @property
    def algorithm(self) -> Any:
        """The number of the algorithm."""
        return self._alg

    @property
    def key(self) -> Tensor:
        """The part of the state that drawing does not change."""
        return self._state_var[-1]

    def reset(self, state: Any) -> None:
        """Go to this state."""
        self._state_var.assign(self._checked(state))

    def reset_from_seed(self, seed: Any) -> None:
        """Start again, as `from_seed` would."""
        self._state_var.assign(create_rng_state(seed, self._alg))

    def reset_from_key_counter(self, key: Any, counter: Any) -> None:
        """Start again, as `from_key_counter` would."""
        self._state_var.assign(_state_from(key, counter, self._alg))

    def skip(self, delta: Any) -> Tensor:
        """Advance as if `delta` numbers had been drawn, and return the state before that."""
        if type(delta) is not int or delta < 0:
            delta = ops.Cast(delta, DstT=dtypes.uint64)
        return ops.RngReadAndSkip(self._state_var.handle, self._alg, delta)

    def _reserve(self, shape: Any) -> tuple[Tensor, tuple[Tensor, Tensor, Any]]:
        """The shape as an input, and the key, counter and algorithm for that many samples."""
        shape = shape_input(shape)
        known = static_value(shape)
        count = ops.Prod(shape, 0) if known is None else math.prod(known.ravel().tolist())
        words, end = ops.Bitcast(self.skip(count), type=dtypes.uint64), _state_size(self._alg) - 1
        key = words[end : end + 1]
        if (replica := self._replica()) is not None:
            counter = convert_to_tensor([replica, 0], dtypes.uint64)
            key = ops.StatelessRandomUniformFullIntV2((1,), key, counter, self._alg, dtype=dtypes.uint64)
        return shape, (key, words[:end], self._alg)

    def _replica(self) -> int | None:
        place = local.distribution
        return place.replica if self._is_distributed and place is not None and place.in_replica else None

    def normal(
        self,
        shape: Any,
        mean: Any = 0.0,
        stddev: Any = 1.0,
        dtype: Any = dtypes.float32,
        name: str | None = None,
    ) -> Tensor:
        """Samples of a normal distribution."""
        return normal_from(ops.StatelessRandomNormalV2, *self._reserve(shape), mean, stddev, dtype, name)

    def truncated_normal(
        self,
        shape: Any,
        mean: Any = 0.0,
        stddev: Any = 1.0,
        dtype: Any = dtypes.float32,
        name: str | None = None,
    ) -> Tensor:
        """Normal samples within two standard deviations of the mean."""
        return normal_from(ops.StatelessTruncatedNormalV2, *self._reserve(shape), mean, stddev, dtype, name)

    def uniform(
        self,
        shape: Any,
        minval: Any = 0,
        maxval: Any = None,
        dtype: Any = dtypes.float32,
        name: str | None = None,
    ) -> Tensor:
        """Uniform samples of [minval, maxval). Integers with None for both bounds cover their whole range."""
        dtype = as_dtype(dtype)
        check_bounds(dtype, minval, maxval)
        return uniform_from(*self._reserve(shape), minval, maxval, dtype, name)

    def uniform_full_int(self, shape: Any, dtype: Any = dtypes.uint64, name: str | None = None) -> Tensor:
        """Uniform samples of the whole range of an integer dtype."""
        shape, state = self._reserve(shape)
        return ops.StatelessRandomUniformFullIntV2(shape, *state, dtype=dtype, name=name)

    def binomial(
        self, shape: Any, counts: Any, probs: Any, dtype: Any = dtypes.int32, name: str | None = None
    ) -> Tensor:
        """The successes in `counts` trials. The parameters broadcast to the last axes of `shape`."""
        counts, probs = convert_to_tensor(counts), convert_to_tensor(probs)
        if self._replica() is not None:  # the stateful kernel takes its key straight from the variable
            seed = self.uniform_full_int([2], dtypes.int64)
            return ops.StatelessRandomBinomial(
                shape_input(shape), seed, counts, probs, dtype=dtype, name=name
            )
        return ops.StatefulRandomBinomial(
            self._state_var.handle, self._alg, shape_input(shape), counts, probs, dtype=dtype, name=name
        )

    def make_seeds(self, count: Any = 1) -> Tensor:
        """Seeds for stateless ops, as the columns of a [2, count] matrix."""
        keys = self.uniform_full_int([count], dtypes.int64)
        return ops.Pack([keys, ops.ZerosLike(keys)])

    def split(self, count: int = 1) -> list[Generator]:
        """`count` new generators, independent of this one and of each other."""
        keys = self.uniform_full_int([count], dtypes.int64)
        return [Generator.from_key_counter(keys[at], 0, self._alg) for at in range(count)]


_global_generator: Generator | None = None


def get_global_generator() -> Generator:
    """The generator that is shared by default. It starts in a state of its own, whatever `set_seed` says."""
    global _global_generator
    if _global_generator is None:
        from tfbind._graph.scopes import init_scope

        with init_scope():
            _global_generator = Generator.from_non_deterministic_state()
    return _global_generator


def set_global_generator(generator: Generator) -> None:
    """Replace the global generator. Functions that are already traced keep the old one."""
    global _global_generator
    _global_generator = generator
