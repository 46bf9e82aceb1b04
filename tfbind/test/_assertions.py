"""The assertions of `TestCase` about arrays, and about whatever evaluates to arrays."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from absl.testing import absltest

from tfbind._graph.session import Session, get_default_session
from tfbind._runtime.state import local
from tfbind._values import dtypes, nest
from tfbind._values.convert import convert_to_tensor, is_tensor
from tfbind._values.indexed_slices import IndexedSlices, IndexedSlicesValue
from tfbind._values.sparse_tensor import SparseTensor, SparseTensorValue

_SHOWN = 10


def _is_ragged(value: Any) -> bool:
    return hasattr(value, "nested_row_splits")


def _keyed(value: Any) -> Any:
    """A named tuple or a dataclass as a dict, and anything else as it is."""
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return value._asdict() if hasattr(value, "_asdict") else value


def _widened(array: np.ndarray) -> np.ndarray:
    """NumPy's comparisons do not know bfloat16 and the smaller floats."""
    return array.astype(np.float32) if "float" in array.dtype.name and array.dtype.itemsize < 4 else array


class ArrayAssertions(absltest.TestCase):
    """Each argument may be a tensor, a variable, an array or a list."""

    def _eval_tensor(self, tensor: Any) -> Any:
        if tensor is None or isinstance(tensor, (np.ndarray, np.generic)):
            return tensor
        if isinstance(tensor, SparseTensor):
            return SparseTensorValue(*self._eval_helper([tensor.indices, tensor.values, tensor.dense_shape]))
        if isinstance(tensor, IndexedSlices):
            return IndexedSlicesValue(*self._eval_helper([tensor.values, tensor.indices, tensor.dense_shape]))
        if _is_ragged(tensor):
            from tfbind.compat import v1

            parts = self._eval_helper([tensor.values, tensor.row_splits])
            return v1.ragged.RaggedTensorValue(*parts)  # type: ignore[attr-defined]
        if hasattr(tensor, "numpy"):
            return tensor.numpy()
        if callable(tensor):
            return self._eval_helper(tensor())
        if is_tensor(tensor) and not hasattr(tensor, "_type_spec"):
            return convert_to_tensor(tensor).numpy()
        if (parts := nest.flatten(tensor, expand_composites=True)) and parts[0] is not tensor:
            return nest.pack_sequence_as(tensor, self._eval_helper(parts), expand_composites=True)
        raise ValueError(f"A {type(tensor).__name__} cannot be evaluated.")

    def _eval_helper(self, tensors: Any) -> Any:
        return nest.map_structure(self._eval_tensor, tensors)

    def _session_to_evaluate(self) -> Any:
        raise NotImplementedError

    def evaluate(self, tensors: Any) -> Any:
        """The values of a nest of tensors. In a graph, the default session gives them, or the test's."""
        if local.graph is None:
            return self._eval_helper(tensors)
        session: Session = get_default_session() or self._session_to_evaluate()
        leaves = nest.flatten(tensors)
        found = session.run({at: leaf for at, leaf in enumerate(leaves) if leaf is not None})
        return nest.pack_sequence_as(tensors, [*map(found.get, range(len(leaves)))])

    def evaluate_if_both_tensors(self, a: Any, b: Any) -> Any:
        """The values of two tensors from one run, which matters if they are random. Others stay."""
        return self.evaluate((a, b)) if local.graph is not None and is_tensor(a) and is_tensor(b) else (a, b)

    def _GetNdArray(self, a: Any) -> np.ndarray:
        if is_tensor(a):
            a = a.numpy() if hasattr(a, "numpy") and local.graph is None else self._value(a)
        try:
            return np.asarray(a)
        except ValueError:  # its rows differ in length
            return np.array(a, object)

    def _value(self, tensor: Any) -> Any:
        return tensor.numpy() if type(tensor).__name__ == "EagerTensor" else self.evaluate(tensor)

    def _format_subscripts(
        self, subscripts: Any, value: Any, limit: int = _SHOWN, indent: int = 2
    ) -> list[str]:
        places = np.transpose(subscripts) if np.ndim(value) else [()]
        lines = [f"{[*map(int, at)]} : {np.asarray(value)[tuple(at)]}" for at in places[:limit]]
        return [" " * indent + line for line in lines + ["..."] * (len(places) > limit)]

    def _require(self, good: Any, claim: str, *arrays: np.ndarray, msg: Any = None) -> None:
        """Fail unless all is good, and show the first elements of each array where it is not."""
        if not np.all(good):
            bad = np.nonzero(np.atleast_1d(~np.asarray(good)))
            shown = ["\n".join(self._format_subscripts(bad, array)) for array in arrays]
            count = f"{len(bad[0])} of {np.size(good)} elements are not {claim}:\n"
            raise self.failureException(self._formatMessage(msg, count + "\nagainst\n".join(shown)))

    def _compare(self, a: Any, b: Any, agree: Callable[..., Any], claim: str, msg: Any) -> None:
        a, b = self.evaluate_if_both_tensors(a, b)
        if _is_ragged(a) or _is_ragged(b):
            return self._compare_ragged(a, b, agree, claim, msg)
        a, b = _widened(self._GetNdArray(a)), _widened(self._GetNdArray(b))
        self.assertEqual(a.shape, b.shape, self._formatMessage(msg, "Shape mismatch"))
        self._require(agree(a, b), claim, a, b, msg=msg)

    def _compare_ragged(self, a: Any, b: Any, agree: Callable[..., Any], claim: str, msg: Any) -> None:
        values = [self._value(x) if is_tensor(x) and local.graph is not None else x for x in (a, b)]
        rows = [x.to_list() if _is_ragged(x) else self._GetNdArray(x).tolist() for x in values]
        layouts = [nest.map_structure(lambda _: 0, x) for x in rows]
        self.assertEqual(
            layouts[0], layouts[1], self._formatMessage(msg, f"The rows differ in length: {rows}")
        )
        if hasattr(a, "ragged_rank") and hasattr(b, "ragged_rank"):
            self.assertEqual(a.ragged_rank, b.ragged_rank, self._formatMessage(msg, "Ragged rank mismatch"))
        self._compare(nest.flatten(rows[0]), nest.flatten(rows[1]), agree, claim, msg)

    def assertAllEqual(self, a: Any, b: Any, msg: Any = None) -> None:
        """The shapes and all elements are equal. NaN equals NaN, and text its UTF-8 bytes."""

        def agree(a: np.ndarray, b: np.ndarray) -> Any:
            if a.dtype.kind in "OSU" or b.dtype.kind in "OSU":
                as_bytes = np.frompyfunc(lambda x: x.encode() if isinstance(x, str) else x, 1, 1)
                a, b = (np.asarray(as_bytes(x.astype(object)), object) for x in (a, b))
            return (a == b) | ((a != a) & (b != b))

        self._compare(a, b, agree, "equal", msg)

    def assertAllClose(self, a: Any, b: Any, rtol: Any = 1e-6, atol: Any = 1e-6, msg: Any = None) -> None:
        """The nesting and shapes are equal, and `abs(a - b) <= atol + rtol * abs(b)`. NaN equals NaN."""
        self._assertAllCloseRecursive(a, b, rtol, atol, msg=msg)

    def _assertAllCloseRecursive(
        self, a: Any, b: Any, rtol: Any = 1e-6, atol: Any = 1e-6, path: Any = None, msg: Any = None
    ) -> None:
        a, b, path = _keyed(a), _keyed(b), path or []
        where = self._formatMessage(msg, "at " + "".join(f"[{key!r}]" for key in path)) if path else msg
        if isinstance(a, Mapping) != isinstance(b, Mapping):
            raise ValueError(self._formatMessage(where, "Only one of the two is a dict"))
        if isinstance(a, Mapping):
            self.assertCountEqual(a, b, where)
            keys: Any = list(a)
        elif (
            isinstance(a, (list, tuple))
            and not _is_ragged(b)
            and not (self._is_array(a) and self._is_array(b))
        ):
            if len(a) != len(b):
                raise ValueError(self._formatMessage(where, f"The lengths are {len(a)} and {len(b)}"))
            keys = range(len(a))
        else:
            return self._assertArrayLikeAllClose(a, b, rtol, atol, where)
        for key in keys:
            self._assertAllCloseRecursive(a[key], b[key], rtol, atol, [*path, key], msg)

    def _is_array(self, value: Any) -> bool:
        try:
            return is_tensor(value) or np.asarray(value).dtype != object
        except (ValueError, TypeError, NotImplementedError):
            return False

    def _assertArrayLikeAllClose(
        self, a: Any, b: Any, rtol: Any = 1e-6, atol: Any = 1e-6, msg: Any = None
    ) -> None:
        def agree(a: np.ndarray, b: np.ndarray) -> Any:
            return np.isclose(a, b, rtol, atol, equal_nan=True)

        self._compare(a, b, agree, f"close, with rtol={rtol} and atol={atol}", msg)

    def assertAllCloseAccordingToType(
        self,
        a: Any,
        b: Any,
        rtol: float = 1e-6,
        atol: float = 1e-6,
        float_rtol: float = 1e-6,
        float_atol: float = 1e-6,
        half_rtol: float = 1e-3,
        half_atol: float = 1e-3,
        bfloat16_rtol: float = 1e-2,
        bfloat16_atol: float = 1e-2,
        msg: Any = None,
    ) -> None:
        """`assertAllClose`, with the widest of the tolerances for the two dtypes."""
        a, b = map(self._GetNdArray, self.evaluate_if_both_tensors(a, b))
        wider = dict.fromkeys(("float32", "complex64"), (float_rtol, float_atol))
        wider |= {"float16": (half_rtol, half_atol), "bfloat16": (bfloat16_rtol, bfloat16_atol)}
        rtols, atols = zip((rtol, atol), *(wider.get(x.dtype.name, (rtol, atol)) for x in (a, b)))
        self.assertAllClose(a, b, max(rtols), max(atols), msg)

    def assertNotAllClose(self, a: Any, b: Any, rtol: Any = 1e-6, atol: Any = 1e-6, msg: Any = None) -> None:
        """`assertAllClose` fails."""
        with self.assertRaises(AssertionError, msg=self._formatMessage(msg, "All elements are close")):
            self.assertAllClose(a, b, rtol=rtol, atol=atol)

    def assertNotAllEqual(self, a: Any, b: Any, msg: Any = None) -> None:
        """`assertAllEqual` fails."""
        with self.assertRaises(AssertionError, msg=self._formatMessage(msg, "All elements are equal")):
            self.assertAllEqual(a, b)

    def _bounded(self, a: Any, bound: Any, holds: Callable[..., Any], claim: str) -> None:
        a, bound = map(self._GetNdArray, self.evaluate_if_both_tensors(a, bound))
        good = holds(a, bound)
        self._require(good, f"{claim} {bound}", np.broadcast_to(a, np.shape(good)))

    def assertAllGreater(self, a: Any, comparison_target: Any) -> None:
        """Each element is greater than the target."""
        self._bounded(a, comparison_target, np.greater, "greater than")

    def assertAllGreaterEqual(self, a: Any, comparison_target: Any) -> None:
        """Each element is at least the target."""
        self._bounded(a, comparison_target, np.greater_equal, "at least")

    def assertAllLess(self, a: Any, comparison_target: Any) -> None:
        """Each element is less than the target."""
        self._bounded(a, comparison_target, np.less, "less than")

    def assertAllLessEqual(self, a: Any, comparison_target: Any) -> None:
        """Each element is at most the target."""
        self._bounded(a, comparison_target, np.less_equal, "at most")

    def assertAllInRange(
        self,
        target: Any,
        lower_bound: Any,
        upper_bound: Any,
        open_lower_bound: bool = False,
        open_upper_bound: bool = False,
    ) -> None:
        """Each element is a real number between the bounds."""
        target = _widened(self._GetNdArray(target))
        self.assertIn(target.dtype.kind, "iuf", f"The values are not real numbers, but {target.dtype}")
        above = target > lower_bound if open_lower_bound else target >= lower_bound
        below = target < upper_bound if open_upper_bound else target <= upper_bound
        interval = f"{'[('[open_lower_bound]}{lower_bound}, {upper_bound}{'])'[open_upper_bound]}"
        self._require(above & below, f"in the range {interval}", target)

    def assertAllInSet(self, target: Any, expected_set: Any) -> None:
        """Each element is one of these."""
        target = self._GetNdArray(target)
        self._require(np.isin(target, list(expected_set)), f"in {expected_set}", target)

    def assertNear(self, f1: Any, f2: Any, err: Any, msg: Any = None) -> None:
        """Two numbers differ by at most `err`."""
        self.assertTrue(f1 == f2 or abs(f1 - f2) <= err, self._formatMessage(msg, f"{f1} != {f2} +/- {err}"))

    def assertArrayNear(self, farray1: Any, farray2: Any, err: Any, msg: Any = None) -> None:
        """`assertNear` for each pair of two sequences of one length."""
        self.assertEqual(len(farray1), len(farray2), msg)
        for first, second in zip(farray1, farray2):
            self.assertNear(float(first), float(second), err, msg)

    def assertNDArrayNear(self, ndarray1: Any, ndarray2: Any, err: Any, msg: Any = None) -> None:
        """The Euclidean distance of two arrays is less than `err`."""
        self.assertLess(np.linalg.norm(np.subtract(ndarray1, ndarray2)), err, msg)

    def assertDTypeEqual(self, target: Any, expected_dtype: Any) -> None:
        """The value has this dtype."""
        expected = (
            expected_dtype.as_numpy_dtype if isinstance(expected_dtype, dtypes.DType) else expected_dtype
        )
        self.assertEqual(self._GetNdArray(target).dtype, np.dtype(expected))

    def assertShapeEqual(self, input_a: Any, input_b: Any, msg: Any = None) -> None:
        """Two arrays or tensors have one static shape."""
        for value in (input_a, input_b):
            if not (isinstance(value, (np.ndarray, np.generic)) or is_tensor(value)):
                raise TypeError(f"An array or a tensor is needed, but got a {type(value).__name__}.")
        self.assertEqual(list(input_a.shape), list(input_b.shape), msg)

    def assertDictEqual(self, a: Any, b: Any, msg: Any = None, mapping_type: Any = None) -> None:  # noqa: ARG002
        """Two dicts have equal keys and values, which may be arrays or dicts."""
        self.assertCountEqual(a, b, msg)
        for key, value in a.items():
            where = self._formatMessage(msg, f"at the key {key!r}")
            if isinstance(value, Mapping) and isinstance(b[key], Mapping):
                self.assertDictEqual(value, b[key], where)
            elif any(is_tensor(x) or isinstance(x, np.ndarray) for x in nest.flatten([value, b[key]])):
                self.assertAllEqual(value, b[key], where)
            else:
                self.assertEqual(value, b[key], where)
