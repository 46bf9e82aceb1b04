"""TensorFlow's private modules, as far as hosted libraries take names from them.

By module: `name`, `name=place` or `*place`, where a place is a dotted name below `tfbind`. A name alone is
one of `_hosting.internals`, and `*place` gives all the names of a module. A place `!` is not hosted.
"""

MODULES = {
    "__internal__": """CompositeTensor=_values.nest.CompositeTensor EagerTensor=_values.tensor.EagerTensor
        FuncGraph SymbolicTensor=_graph.operation.SymbolicTensor""",
    "__internal__.nest": "*_values.nest_paths",
    "__internal__.distribute": "strategy_supports_no_merge_call",
    "__internal__.distribute.interim": "maybe_merge_call",
    "__internal__.eager_context": "eager_mode=init_scope",
    "__internal__.saved_model": """encode_structure=saved_model._structures.encode
        decode_proto=saved_model._structures.decode""",
    "__internal__.smart_cond": "*compat._static_branches",
    "__internal__.tf2": "enabled=_hosting.internals.is_version_2",
    "__internal__.tracking": """AutoTrackable no_automatic_dependency_tracking
        Trackable=_hosting.internals.AnyTrackable""",
    "__internal__.types": "Tensor=_values.operand.VariableWrapper",
    "compiler.tf2xla.python.xla": "*xla._ops",
    "core.util.event_pb2": "Event=compat.v1.Event",
    "python.data.experimental.ops.distribute": "compute_batch_size",
    "python.autograph.converters": "break_statements=! continue_statements=! return_statements=!",
    "python.autograph.core": "converter=! naming=!",
    "python.autograph.pyct": """anno=! compiler=! inspect_utils=! loader=! naming=! parser=! qual_names=!
        templates=! transformer=!""",
    "python.autograph.pyct.common_transformers": "anf=!",
    "python.autograph.pyct.static_analysis": "activity=!",
    "python.data.ops.iterator_ops": "OwnedIterator=data._iterator.Iterator",
    "python.eager.context": """async_wait context executing_eagerly=executing_eagerly eager_mode=init_scope
        graph_mode""",
    "python.framework.composite_tensor": "CompositeTensor=_values.nest.CompositeTensor",
    "python.framework.ops": """EagerTensor=_values.tensor.EagerTensor
        get_default_graph=compat.v1.get_default_graph""",
    "python.framework.tensor_shape": "*_values.shape",
    "python.framework.tensor_spec": "*_values.specs",
    "python.framework.test_util": "InstallStackTraceHandler=_hosting.internals.faulthandler.enable",
    "python.framework.type_spec": "*_values.specs",
    "python.framework.config": "*config._determinism",
    "python.framework.tensor_util": """is_tf_type=is_tensor constant_value=get_static_value
        try_evaluate_constant=get_static_value *_graph.folding""",
    "python.framework.type_spec_registry": """lookup=_hosting.internals.spec_class
        get_name=_hosting.internals.spec_name register=_values.specs.register
        _NAME_TO_TYPE_SPEC=_values.specs.REGISTERED _TYPE_SPEC_TO_NAME=_values.specs.NAMES""",
    "python.lib.io.tf_record": "tf_record_iterator=compat.v1.io.tf_record_iterator",
    "python.ops.array_ops": "prevent_gradient=_values.ops.PreventGradient",
    "python.ops.control_flow_case": "*compat._static_branches",
    "python.ops.control_flow_util": "GraphOrParentsInXlaContext ENABLE_CONTROL_FLOW_V2",
    "python.ops.linalg.linear_operator": """LinearOperator=linalg.LinearOperator
        make_composite_tensor=_operators.specs.make_composite_tensor""",
    "python.ops.linalg.linear_operator_addition": "*_operators.sums",
    "python.ops.linalg.sparse.sparse_csr_matrix_ops": """
        sparse_tensor_to_csr_sparse_matrix=_values.ops.SparseTensorToCSRSparseMatrix
        sparse_matrix_sparse_mat_mul csr_sparse_matrix_to_sparse_tensor""",
    "python.ops.math_ops": "*math",
    "python.ops.nn_ops": "Convolution=!",
    "python.ops.parallel_for.control_flow_ops": "pfor",
    "python.ops.random_ops": "",
    "python.ops.resource_variable_ops": "VariableSpec=_values.specs.VariableSpec",
    "python.trackable.data_structures": "ListWrapper _DictWrapper sticky_attribute_assignment",
    "python.util.deprecation": "*_hosting.deprecation",
    "python.util.nest": "*_values.nest_paths *_values.nest",
    "python.util.object_identity": "Reference=_values.operand.Reference",
    "python.util.tf_inspect": """getfullargspec _inspect=_hosting.internals.inspect
        *_hosting.internals.inspect""",
    "python.util.variable_utils": "*_values.composites",
}
