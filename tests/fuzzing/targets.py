"""What is fuzzed: public functions from their records, and raw ops from their definitions."""

import contextlib
import copy
import pickle
import re
import tempfile

import numpy as np

import tfbind as tf
from tests.fuzzing.mutations import Handle, mutated, mutated_together, ordinary
from tests.fuzzing.runner import in_child
from tests.fuzzing.unwritten import abort_if_unwritten
from tests.harness.record import Lib, Record, all_records
from tfbind._dispatch import attrs, opdef
from tfbind._native.handles import buffer_bytes, call, own
from tfbind._native.library import lib
from tfbind._runtime.state import recording_to
from tfbind._values import dtypes, ops

# Never given made-up arguments: what reaches files, other machines or logs, and what waits by design.
_LEFT_OUT = re.compile(
    "^_|File|Save|Restore|Checkpoint|Reader|Load|Record|Dataset|Iterator|Summary|Vocab|ImmutableConst|Skipgram"
    "|Rpc|Remote|Send|Recv|Collective|Nccl|TPU|Tpu|Xla|XLA|feed|Debug|Print|Proto|Abort|Mesh|DTensor|Layout"
    "|Queue|Barrier|[sS]tage|MapPeek|Mutex|Unbatch|^Batch$|TakeGradient|Session|KeyValue|SparseCore|Minibatch"
)
_RECORDS_LEFT_OUT = re.compile(r"file|\bprint|proto|record", re.IGNORECASE)
_SCALARS = (
    "^(min|max|num|lr|l1|l2|beta|eps|rho|axis|alg|alpha$|momentum|global_step|logbase|sign_)|_(min|max|dim)$"
)
_PREFERRED = [dtypes.float32, dtypes.int64, dtypes.int32, dtypes.float64, dtypes.string, dtypes.complex64]

MODES = {
    "eager": "run op by op",
    "gradient": "run, and differentiated",
    "graph": "built and not run",
    "function": "traced with constant inputs, and run",
    "passed": "traced with inputs as arguments, whose values are not known then, and run with its gradient",
    "unsized": "as passed, and the sizes of the inputs are not known either",
    "unwritten": "as gradient, and it aborts if a result depends on what new memory held",
}


def _scope(mode):
    return tf.Graph().as_default() if mode == "graph" else contextlib.nullcontext()


def _records():
    found = all_records()
    return {
        key: record for key, record in found.items() if not _RECORDS_LEFT_OUT.search(" ".join(record.names))
    }


class Function:
    """A record, in one of the `MODES`."""

    def __init__(self, name, record, mode):
        self.name, self.record, self.mode = name, record, mode

    def seeds(self, rng):
        given = {**dict(enumerate(self.record.args)), **self.record.kwargs}
        case = {key: value for key, value in given.items() if _is_data(value)}
        return [case] if case else []

    def mutate(self, rng, case):
        return (mutated_together if rng.random() < 0.2 else mutated)(rng, case)

    def run(self, case):
        args = [case.get(at, value) for at, value in enumerate(self.record.args)]
        kwargs = {key: case.get(key, value) for key, value in self.record.kwargs.items()}
        record = Record("", *args, fn=self.record.fn, kwargs=kwargs)

        def once():
            return record.call(tf, [tf.constant(array) for array in record.inputs])

        if self.mode == "gradient":
            return _differentiate(record)
        if self.mode == "unwritten":
            abort_if_unwritten(once)
            return abort_if_unwritten(lambda: _differentiate(record))
        if self.mode in ("passed", "unsized"):
            inputs = [tf.constant(array) for array in record.inputs]
            specs = [
                tf.TensorSpec([None] * x.ndim if self.mode == "unsized" else x.shape, x.dtype) for x in inputs
            ]
            for work in (record.call, lambda _, given: _differentiate(record, given)):
                tf.function(lambda *given, work=work: work(tf, given), specs, autograph=False)(*inputs)
            return None
        with _scope(self.mode):
            return tf.function(once, autograph=False)() if self.mode == "function" else once()


def _is_data(value):
    if type(value) in (list, tuple, dict):
        return all(map(_is_data, value.values() if type(value) is dict else value))
    return not (callable(value) or isinstance(value, Lib))


def _differentiate(record, inputs=None):
    inputs = inputs or [tf.constant(array) for array in record.inputs]
    sources = [x for x in inputs if x.dtype.is_floating or x.dtype.is_complex]
    with tf.GradientTape() as tape:
        tape.watch(sources)
        results = tf.nest.flatten(record.call(tf, inputs), expand_composites=True)
    return tape.gradient([y for y in results if isinstance(y, tf.Tensor) and y.dtype.is_floating], sources)


def functions(mode):
    return [Function(name, record, mode) for name, record in _records().items()]


def objects(mode):
    from tests.fuzzing.objects import records

    return [Function(name, record, mode) for name, record in records().items()]


def _made(value):
    if type(value) is list:
        return [_made(item) for item in value]
    if not isinstance(value, Handle):
        return tf.constant(value)
    tensor = tf.constant(value.array)
    if value.kind == "variable":
        return tf.Variable(tensor).handle
    if value.kind == "table":
        return ops.AnonymousMutableHashTable(key_dtype=tf.int64, value_dtype=tf.float32)
    if value.kind == "matrix":
        return ops.DenseToCSRSparseMatrix(tensor, ops.Where(tensor))
    return ops.TensorListFromTensor(tensor, -1)


class RawOp:
    """An op. A case maps the names of its inputs and attrs to values. `known` are cases that work."""

    def __init__(self, op, known, mode):
        self.name, self.op, self.known, self.mode = op.name, op, known, mode

    def seeds(self, rng):
        return self.known + [
            self._guess(rng, rank) for rank in ([1] if self.known else [0, 1, 1, 2, 2, 3, 4, 4, 5])
        ]

    def _guess(self, rng, rank):
        case = {name: self._attr(rng, attr) for name, attr in self.op.attrs.items()}
        size = rng.choice([1, 2])
        for arg in self.op.inputs:
            dtype = arg.dtype or case[arg.type_attr or arg.type_list_attr]
            dtype = dtype[0] if type(dtype) is list else dtype
            scalar = re.search(_SCALARS, arg.name)
            vector = re.search("shape|sizes|splits|seed|values", arg.name)
            vector = vector or (arg.name == "indices" and "SparseApply" in self.name)
            shape = (size,) * (0 if scalar else 1 if vector else rank)
            if dtype._numpy is None:
                kind = "table" if "Table" in self.name else "variable" if dtype is tf.resource else "list"
                value = Handle(
                    "matrix" if "SparseMatrix" in self.name else kind, ordinary(rng, shape, np.float32)
                )
            else:
                value = (
                    ordinary(rng, shape, np.int8).astype(dtype._numpy)
                    if dtype.is_quantized
                    else ordinary(rng, shape, dtype._numpy)
                )
            case[arg.name + "="] = [value] * size if arg.is_list else value
        return {name: value for name, value in case.items() if name not in self.op.inferred_attrs}

    def _attr(self, rng, attr):
        if attr.type in ("type", "list(type)"):
            allowed = [dtypes.BY_ENUM[enum] for enum in attr.allowed_values.list.type] or _PREFERRED
            usual = [dtype for dtype in _PREFERRED if dtype in allowed] or allowed
            dtype = usual[0] if rng.random() < 0.7 else rng.choice(usual)
            return dtype if attr.type == "type" else [dtype]
        if attr.allowed_values.list.s:
            return rng.choice(attr.allowed_values.list.s)
        if attr.HasField("default_value"):
            value = attrs.decode(attr.default_value)
            return value._dims if isinstance(value, tf.TensorShape) else value
        ones = [1] * max(attr.minimum, 5 if "3D" in self.name else 4)
        plain = {"int": max(attr.minimum, 1), "float": 1.0, "bool": False, "string": "a", "shape": [2]}
        return (
            ones
            if attr.type == "list(int)"
            else plain.get(attr.type)
            if attr.type in plain
            else [plain.get(attr.type[5:-1])]
        )

    def mutate(self, rng, case):
        if case and rng.random() < 0.15:
            return mutated_together(rng, case)
        inputs = [name for name in case if name.endswith("=")]
        name = rng.choice(inputs if inputs and rng.random() < 0.6 else list(case) or [None])
        attr = self.op.attrs.get(name)
        if attr and (attr.type == "type" or attr.allowed_values.list.s):
            return {**case, name: self._attr(rng, attr)}
        return {**case, name: mutated(rng, case[name])} if name else case

    def run(self, case):
        given = {name: value for name, value in case.items() if not name.endswith("=")}
        if any(arg.is_ref for arg in self.op.inputs):
            return self._run_on_references(case, given)

        def once():
            return getattr(ops, self.name)(*[_made(case[arg.name + "="]) for arg in self.op.inputs], **given)

        with _scope(self.mode):
            return abort_if_unwritten(once) if self.mode == "unwritten" else once()

    def _run_on_references(self, case, given):
        v1 = tf.compat.v1
        with tf.Graph().as_default(), v1.Session() as session:
            inputs = [
                v1.Variable(value, use_resource=False) if arg.is_ref else _made(value)
                for arg in self.op.inputs
                for value in [case[arg.name + "="]]
            ]
            result = getattr(ops, self.name)(*inputs, **given)
            if self.mode != "graph":
                session.run(v1.global_variables_initializer())
                session.run(result)


class _Spy:
    """A recorder that keeps a few calls of each op."""

    def __init__(self):
        self.calls = {}

    def _record(self, plan, inputs, outputs, rule=None):
        if rule or any(x.dtype._numpy is None or np.prod(x._dims) > 2000 for x in inputs):
            return
        case = {
            name: attrs.decode(attr.default_value)
            for name, attr in plan.op.attrs.items()
            if attr.HasField("default_value")
        }
        case = {
            name: value._dims if isinstance(value, tf.TensorShape) else copy.copy(value)
            for name, value in (case | plan.attrs).items()
            if name not in plan.op.inferred_attrs
        }
        arrays = iter([np.array(x) for x in inputs])
        for arg, length in zip(plan.op.inputs, plan.lengths):
            case[arg.name + "="] = next(arrays) if length < 0 else [next(arrays) for _ in range(length)]
        calls = self.calls.setdefault(plan.type, {})
        if len(calls) < 5:
            calls.setdefault(tuple(x.ndim for x in inputs), case)

    def _variable_read(self, variable):
        pass

    def _watches(self, tensor):
        return False


def working_calls():
    """By op, calls that the records and their gradients make."""

    def collect():
        spy = _Spy()
        for record in _records().values():
            if not record.raises:
                with contextlib.suppress(Exception), recording_to((spy,)):
                    _differentiate(record)
        pickle.dump({name: list(calls.values()) for name, calls in spy.calls.items()}, result)
        result.flush()

    with tempfile.TemporaryFile() as result, tempfile.TemporaryFile() as log:
        assert in_child(collect, log) == 0
        result.seek(0)
        return pickle.load(result)


def _is_fuzzed(proto):
    if _LEFT_OUT.search(proto.name):
        return False
    references = [arg for arg in (*proto.input_arg, *proto.output_arg) if arg.is_ref]
    if references and not re.search("Apply|^Scatter|Assign|CountUpTo", proto.name):
        return False
    if any(re.search("func|tensor", attr.type) for attr in proto.attr):
        return False
    if any(
        re.search("file|path|url|address|director|prefix", part.name)
        for part in (*proto.attr, *proto.input_arg)
    ):
        return False
    kernels = own(call(lib.TF_GetRegisteredKernelsForOp, proto.name.encode()), lib.TF_DeleteBuffer)
    return re.search(b"CPU|DEFAULT", buffer_bytes(kernels)) is not None


def raw_ops(mode, known):
    names = sorted(proto.name for proto in opdef.all_definitions() if _is_fuzzed(proto))
    return [RawOp(opdef.get(name), known.get(name, []), mode) for name in names]
