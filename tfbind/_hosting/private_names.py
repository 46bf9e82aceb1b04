"""TensorFlow's private modules, as far as hosted libraries take names from them.

By module: `name`, `name=place` or `*place`, where a place is a dotted name below `tfbind`. A name alone is
one of `_hosting.internals`, and `*place` gives all the names of a module.
"""

MODULES = {
    "__internal__": """CompositeTensor=_values.nest.CompositeTensor EagerTensor=_values.tensor.EagerTensor
        FuncGraph""",
    "__internal__.distribute": "strategy_supports_no_merge_call",
    "__internal__.distribute.interim": "maybe_merge_call",
    "__internal__.eager_context": "eager_mode=init_scope",
    "__internal__.smart_cond": "smart_cond",
    "__internal__.tf2": "enabled=_hosting.internals.is_version_2",
    "__internal__.tracking": """AutoTrackable no_automatic_dependency_tracking
        Trackable=_hosting.internals.AnyTrackable""",
    "__internal__.types": "Tensor=_values.operand.VariableWrapper",
    "compiler.tf2xla.python.xla": "dynamic_update_slice",
    "core.util.event_pb2": "Event=compat.v1.Event",
    "python.data.experimental.ops.distribute": "compute_batch_size",
    "python.eager.context": "async_wait context executing_eagerly=executing_eagerly",
    "python.framework.config": """is_op_determinism_enabled
        enable_op_determinism=config.experimental.enable_op_determinism
        disable_op_determinism=config._determinism.disable_op_determinism""",
    "python.framework.tensor_util": "is_tf_type=is_tensor constant_value=get_static_value",
    "python.framework.type_spec_registry": """lookup=_hosting.internals.spec_class
        get_name=_hosting.internals.spec_name register=_values.specs.register""",
    "python.lib.io.tf_record": "tf_record_iterator=compat.v1.io.tf_record_iterator",
    "python.ops.linalg.sparse.sparse_csr_matrix_ops": """
        sparse_tensor_to_csr_sparse_matrix=_values.ops.SparseTensorToCSRSparseMatrix
        sparse_matrix_sparse_mat_mul csr_sparse_matrix_to_sparse_tensor""",
    "python.ops.math_ops": "*math",
    "python.trackable.data_structures": "ListWrapper _DictWrapper",
}
