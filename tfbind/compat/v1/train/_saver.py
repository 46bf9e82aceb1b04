"""Saver: checkpoints in which each variable goes by its name."""

from __future__ import annotations

import math
import os
import time
from collections.abc import Mapping, Sequence
from typing import Any

from tfbind._graph.collections import GraphKeys
from tfbind._graph.native_function import steps_to
from tfbind._native import errors, protos
from tfbind._runtime.state import local
from tfbind._values import dtypes, ops
from tfbind._values.operand import unwrapped
from tfbind._values.static import static_value
from tfbind._values.tensor import Tensor
from tfbind._variables.variable import Variable
from tfbind.compat.v1.train._meta_graphs import export_meta_graph
from tfbind.io._paths import local_path
from tfbind.train import _checkpoint_files
from tfbind.train._checkpoint_files import CheckpointReader
from tfbind.train._checkpoint_formats import tables as checkpoint_tables
from tfbind.train._checkpoint_restore import check_fit, saved_nodes
from tfbind.train._checkpoint_state import write_state
from tfbind.train._options import refuse
from tfbind.train._trackable import GRAPH_KEY, states_of

_ENDS = ("-keys", "-values")  # of the names under which a table is saved


def _by_name(var_list: Any) -> tuple[dict[str, Variable], dict[str, Any]]:
    """The variables, and the states of the mutable tables."""
    pairs = var_list.items() if isinstance(var_list, Mapping) else ((None, item) for item in var_list)
    named: dict[str, Variable] = {}
    tables: dict[str, Any] = {}
    for name, item in pairs:
        if state := states_of(item).get("table"):
            if tables.setdefault(name := name or item.name, state) is not state:
                raise ValueError(f"Two tables are named {name!r}. Give each a `name` of its own.")
            continue
        variable = getattr(item.op, "_variable", None) if hasattr(item, "consumers") else unwrapped(item)
        if not isinstance(variable, Variable):
            raise TypeError(f"`var_list` must hold variables, but has {item!r}.")
        name = name or variable._name.removesuffix(":0")
        if named.setdefault(name, variable) is not variable:
            raise ValueError(
                f"Two variables are named {name!r}. Give `var_list` as a dict of distinct names."
            )
    return dict(sorted(named.items())), tables


def _assigned(restore: Any) -> list[tuple[str, Any, Any, Any]]:
    """For each value that a restore op assigns: its name, its tensor, and its variable's node and shape."""
    found = []
    for step in steps_to([restore], ()):
        if step.op.type in ("Assign", "AssignVariableOp"):
            target, value = step.inputs
            while value.op.type == "Identity":
                value = value.op.inputs[0]
            if value.op.type == "RestoreV2" and target.op.type in ("VariableV2", "VarHandleOp"):
                names, slices = map(static_value, value.op.inputs[1:])
                if names is not None and slices is not None and not slices[value.value_index]:
                    found.append(
                        (names[value.value_index].decode(), value, target.op, target.op.get_attr("shape"))
                    )
    return found


class Saver:
    """Saves and restores variables, by default all global ones. Eagerly, the session is None.

    Args:
        var_list: A list of variables, or a dict of them by the names to store.
        reshape: Whether a stored value may have another shape with as many elements.
        max_to_keep: How many of the latest checkpoints stay.
        keep_checkpoint_every_n_hours: How often an older one stays too.
        name: The name scope of its ops.
        saver_def: A `SaverDef` that names ops which are in the graph already.
        builder: Must be None.
        defer_build: Whether its ops wait for a call of `build`.
        allow_empty: Whether there may be no variables.
        write_version: Must be 2.
        pad_step_number: Whether the step in a name has eight digits.
        save_relative_paths: Whether the `checkpoint` file has paths relative to its folder.
        filename: The default of the tensor that holds the path.
        sharded, restore_sequentially: Ignored hints.

    Example:
        >>> v = tf.Variable(7)
        >>> saver = tf.compat.v1.train.Saver({"v": v})
        >>> path = saver.save(None, "./model")
        >>> _ = v.assign(0)
        >>> saver.restore(None, path)
        >>> int(v)
        7
    """

    def __init__(
        self,
        var_list: Any = None,
        reshape: bool = False,
        sharded: bool = False,  # noqa: ARG002  (there is one host, so one shard)
        max_to_keep: int | None = 5,
        keep_checkpoint_every_n_hours: float = 10000.0,
        name: str | None = None,
        restore_sequentially: bool = False,  # noqa: ARG002  (all is read before anything is assigned)
        saver_def: Any = None,
        builder: Any = None,
        defer_build: bool = False,
        allow_empty: bool = False,
        write_version: int = 2,
        pad_step_number: bool = False,
        save_relative_paths: bool = False,
        filename: str | None = None,
    ) -> None:
        refuse(builder=builder, write_version=write_version != 2)
        if defer_build and var_list:
            raise ValueError("`defer_build` takes the variables that exist later, so give no `var_list`.")
        if local.graph is None and var_list is None:
            raise RuntimeError("While executing eagerly there are no global variables, so give a `var_list`.")
        self.saver_def = saver_def
        self._var_list, self._reshape, self._allow_empty = var_list, reshape, allow_empty
        self._max_to_keep = saver_def.max_to_keep if saver_def else max_to_keep or 0
        self._hours = saver_def.keep_checkpoint_every_n_hours if saver_def else keep_checkpoint_every_n_hours
        self._name, self._filename = name or "save", filename or "model"
        self._pad, self._relative = pad_step_number, save_relative_paths
        self._graph = local.graph
        self._variables: dict[str, Variable] | None = {} if saver_def else None
        self._tables: dict[str, Any] = {}
        self._times: dict[str, float] = {}  # of the checkpoints that may be deleted, oldest first
        self._preserve_after = time.time() + self._hours * 3600
        if not defer_build:
            self.build()

    def build(self) -> None:
        """Add the ops that save and restore, unless they are there."""
        if self._variables is not None:
            return
        graph, listed = self._graph, self._var_list
        if listed is None:
            listed = sum(
                map(graph.get_collection, (GraphKeys.GLOBAL_VARIABLES, GraphKeys.SAVEABLE_OBJECTS)), []
            )
        variables, self._tables = _by_name(listed)
        if not variables and not self._tables and not self._allow_empty:
            raise ValueError("There are no variables to save.")
        self._variables = variables
        if graph is None or not (variables or self._tables):
            return
        with graph.as_default(), graph.name_scope(self._name), graph.control_dependencies(None):
            contents = self._contents()
            names, whole = list(contents), [""] * len(contents)
            prefix = ops.PlaceholderWithDefault(self._filename, shape=(), name="Const")
            with graph.control_dependencies([ops.SaveV2(prefix, names, whole, list(contents.values()))]):
                saved = ops.Identity(prefix, name="control_dependency")
            values = ops.RestoreV2(
                prefix, names, whole, dtypes=[x.dtype.base_dtype for x in contents.values()]
            )
            filled = self._fill_tables(dict(zip(names, values)))
            with graph.control_dependencies([*map(self._assign, variables.values(), values), *filled]):
                restore = ops.NoOp(name="restore_all")
        self.saver_def = protos.SaverDef(
            filename_tensor_name=prefix.name,
            save_tensor_name=saved.name,
            restore_op_name=restore.name,
            max_to_keep=self._max_to_keep,
            keep_checkpoint_every_n_hours=self._hours,
            version=protos.SaverDef.V2,
        )

    def _contents(self) -> dict[str, Any]:
        tables = {name + end: x for name, state in self._tables.items() for end, x in state.read().items()}
        return {**(self._variables or {}), **tables}

    def _fill_tables(self, values: Mapping[str, Tensor]) -> list[Any]:
        return [x.write({end: values[name + end] for end in _ENDS}) for name, x in self._tables.items()]

    def _assign(self, variable: Variable, value: Tensor) -> Any:
        if self._reshape and variable.shape.is_fully_defined():
            value = ops.Reshape(value, variable.shape._dims)
        if variable._is_resource:
            return ops.AssignVariableOp(variable.handle, value)
        return ops.Assign(variable.handle, value, validate_shape=variable.shape.is_fully_defined())

    def _ready(self, sess: Any) -> bool:
        """Whether there is anything to save."""
        if self._variables is None:
            raise RuntimeError("This saver was made with `defer_build`, so call its `build` first.")
        if self._graph is not None and not hasattr(sess, "run"):
            raise TypeError(f"`sess` must be a Session, but got {sess!r}.")
        return bool(self._variables or self._tables or self.saver_def)

    def save(
        self,
        sess: Any,
        save_path: Any,
        global_step: Any = None,
        latest_filename: str | None = None,
        meta_graph_suffix: str = "meta",
        write_meta_graph: bool = True,
        write_state: bool = True,
        strip_default_attrs: bool = False,
        save_debug_info: bool = False,
    ) -> str | None:
        """Write a checkpoint, with `global_step` after its name, and return its prefix."""
        refuse(save_debug_info=save_debug_info)
        if not self._ready(sess):
            return None
        prefix, latest_filename = local_path(save_path), latest_filename or "checkpoint"
        if os.path.dirname(latest_filename):
            raise ValueError(
                f"`latest_filename` must be a name without a folder, but is {latest_filename!r}."
            )
        if global_step is not None:
            in_graph = self._graph is not None and isinstance(global_step, (Tensor, Variable))
            prefix += f"-{int(sess.run(global_step) if in_graph else global_step):0{8 if self._pad else 1}}"
        if os.path.basename(prefix) == latest_filename:
            raise ValueError(
                f"{prefix} is the file that lists the checkpoints, so choose another `save_path`."
            )
        with _checkpoint_files.replacing(prefix) as staged:
            if self._graph is None:
                _checkpoint_files.write_tensors(staged, self._contents())
            else:
                sess.run(self.saver_def.save_tensor_name, {self.saver_def.filename_tensor_name: staged})
            if self._graph is not None and write_meta_graph:
                with open(f"{staged}.{meta_graph_suffix}", "wb") as stream:
                    stream.write(
                        self.export_meta_graph(strip_default_attrs=strip_default_attrs).SerializeToString()
                    )
        if write_state:
            self._record(prefix, latest_filename, meta_graph_suffix)
        return prefix

    def _record(self, prefix: str, latest_filename: str, meta_suffix: str) -> None:
        times = {old: at for old, at in self._times.items() if old != prefix} | {prefix: time.time()}
        expired = {old: times.pop(old) for old in list(times)[: -self._max_to_keep]}
        write_state(os.path.dirname(prefix), list(times), latest_filename, self._relative)
        self._times = times
        for old, at in expired.items():
            if self._hours and at > self._preserve_after:
                self._preserve_after += self._hours * 3600
            else:
                _checkpoint_files.remove(old, meta_suffix)

    def _check(self, reader: CheckpointReader, key: str, name: str, dtype: dtypes.DType, shape: Any) -> None:
        if self._reshape and shape.num_elements() == math.prod(reader._shape(key)):
            shape = type(shape)(None)
        try:
            check_fit(reader, key, name, dtype, shape)
        except ValueError as error:
            raise errors.InvalidArgumentError(None, None, str(error)) from None

    def restore(self, sess: Any, save_path: Any) -> None:
        """Give the variables their saved values. They need not have been initialized."""
        if not self._ready(sess):
            return
        if save_path is None:
            raise ValueError("`save_path` is None, so there is nothing to restore.")
        try:
            reader = CheckpointReader(save_path)
        except errors.NotFoundError as error:
            raise ValueError(error.message) from None
        variables = self._variables or {}
        keys = {name: name for name in variables}
        if variables and reader.has_tensor(GRAPH_KEY):  # a Checkpoint wrote it, and noted the names
            noted = {x.full_name: x.checkpoint_key for node in saved_nodes(reader) for x in node.attributes}
            keys = {name: name if reader.has_tensor(name) else noted.get(name, name) for name in variables}
        for name, variable in variables.items():
            self._check(reader, keys[name], name, variable.dtype, variable.shape)
        if self._graph is None or any(name != key for name, key in keys.items()):
            values = reader._read([*keys.values(), *(name + end for name in self._tables for end in _ENDS)])
            self._fill_tables(values)
            for name, variable in variables.items():
                value = values[keys[name]].numpy()
                reshaped = self._reshape and variable.shape.is_fully_defined() and variable.shape != ()
                variable.load(value.reshape(variable.shape) if reshaped else value, sess)
            return
        restore = sess.graph.as_graph_element(self.saver_def.restore_op_name)
        assigned = [] if variables else _assigned(getattr(restore, "op", restore))
        is_piecemeal = len({value.op for _, value, _, _ in assigned}) > 1
        for key, value, node, shape in assigned:
            self._check(reader, key, node.name, value.dtype, shape)
            if is_piecemeal:  # damage would be met after other variables have changed
                reader._read([key])
        with reader._for_ops() as prefix:
            sess.run(restore, {self.saver_def.filename_tensor_name: prefix})

    @property
    def last_checkpoints(self) -> list[str]:
        """The prefixes of the checkpoints that are kept, oldest first."""
        return list(self._times)

    def set_last_checkpoints_with_time(self, last_checkpoints_with_time: Sequence[tuple[str, float]]) -> None:
        """Take over these checkpoints, each with the time at which it was written."""
        self._times = dict(last_checkpoints_with_time)

    def recover_last_checkpoints(self, checkpoint_paths: Sequence[str]) -> None:
        """Take over those of these checkpoints that exist."""
        found = {path: checkpoint_tables(path) for path in map(local_path, checkpoint_paths)}
        self._times = {path: os.path.getmtime(files[0]) for path, files in found.items() if files}

    def as_saver_def(self) -> Any:
        """The SaverDef proto, which names the ops."""
        return self.saver_def

    @staticmethod
    def from_proto(saver_def: Any, import_scope: str | None = None) -> Saver:
        """The saver for ops that the default graph has already, under `import_scope`."""
        scoped = protos.SaverDef.FromString(saver_def.SerializeToString())
        for field in ("filename_tensor_name", "save_tensor_name", "restore_op_name") if import_scope else ():
            setattr(scoped, field, f"{import_scope}/{getattr(scoped, field)}")
        return Saver(saver_def=scoped)

    def export_meta_graph(
        self,
        filename: Any = None,
        collection_list: Sequence[str] | None = None,
        as_text: bool = False,
        export_scope: str | None = None,
        clear_devices: bool = False,
        clear_extraneous_savers: bool = False,
        strip_default_attrs: bool = False,
        save_debug_info: bool = False,
    ) -> Any:
        """The MetaGraphDef of this saver's graph, which is also written to `filename` if that is given."""
        options = (export_scope, clear_devices, clear_extraneous_savers, strip_default_attrs, save_debug_info)
        return export_meta_graph(
            filename, None, None, self.saver_def, collection_list, as_text, self._graph, *options
        )
