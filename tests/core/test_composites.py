"""Users' own composites: by TensorFlow's protocol, and as extension types."""

import pickle
import typing

import pytest
import tensorflow

import tfbind as tf
from tests.harness.compare import assert_matches
from tfbind._values import specs
from tfbind._values.nest import CompositeTensor


class Affine(CompositeTensor):
    """Like a distribution: its parameters may be tensors, variables and other composites."""

    _components = "a name that libraries use for their own purposes"

    def __init__(self, **parameters):
        self.parameters = parameters

    def __call__(self, x):
        return self.parameters.get("inner", tf.identity)(x) * self.parameters["scale"]

    @property
    def _type_spec(self):
        def spec(x):
            return (
                specs.VariableSpec.from_value(x) if isinstance(x, tf.Variable) else tf.type_spec_from_value(x)
            )

        return AffineSpec(tf.nest.map_structure(spec, self.parameters))


@specs.register("tests.AffineSpec")
class AffineSpec(tf.TypeSpec):
    value_type = Affine

    def __init__(self, parameters):
        self.parameters = parameters

    def _serialize(self):
        return (self.parameters,)

    @property
    def _component_specs(self):
        return self.parameters

    def _to_components(self, value):
        return value.parameters

    def _from_components(self, components):
        return Affine(**components)


def affine(inner, outer=3.0):
    return Affine(scale=tf.constant(outer), inner=Affine(scale=inner))


def test_a_function_captures_the_variables_of_a_composite():
    @tf.function
    def step(layer):
        variable = layer.parameters["inner"].parameters["scale"]
        with tf.GradientTape() as tape:
            y = layer(1.0)
        variable.assign_sub(tape.gradient(y, variable))
        return layer

    first, second = tf.Variable(10.0), tf.Variable(20.0)
    assert step(affine(first))(1.0) == 21
    step(affine(first, 1.0)), step(affine(second))
    assert (first, second) == (6, 17) and step.experimental_get_tracing_count() == 2
    with pytest.raises(TypeError, match="other variables"):
        step.get_concrete_function(affine(first))(affine(second))


def test_nested_components_pass_through_control_flow_and_datasets():
    variable = tf.Variable(2.0)

    @tf.function
    def run(flag):
        layer = tf.cond(flag, lambda: affine(variable), lambda: affine(variable, 5.0))
        body = lambda i, layer: (i + 1, affine(layer(1.0)))
        return tf.while_loop(lambda i, _: i < 2, body, (0, layer))[1](1.0)

    with tf.GradientTape() as tape:
        y = run(tf.constant(False))
    assert y == 90 and tape.gradient(y, variable) == 45
    dataset = tf.data.Dataset.from_tensors(affine(tf.constant(2.0))).map(lambda layer: (layer, layer(1.0)))
    assert [(layer(2.0), y) for layer, y in dataset] == [(12, 6)]


def test_specs_open_into_specs_and_compare_by_their_parts():
    narrow, wide = (AffineSpec({"scale": tf.TensorSpec([size])}) for size in (2, None))
    assert narrow.is_subtype_of(wide) and not wide.is_subtype_of(narrow) and wide.is_compatible_with(narrow)
    assert narrow.most_specific_common_supertype([AffineSpec({"scale": tf.TensorSpec([3])})]) == wide
    assert narrow.most_specific_common_supertype([AffineSpec({"other": tf.TensorSpec([2])})]) is None
    assert tf.nest.flatten([narrow], expand_composites=True) == [tf.TensorSpec([2])]
    assert tf.nest.pack_sequence_as(wide, [tf.ones(1)], expand_composites=True)(2.0) == 2


def masked_type(tf, name):
    class Masked(tf.experimental.BatchableExtensionType):
        __name__ = name
        values: tf.Tensor
        mask: tf.Tensor
        extra: typing.Optional[tf.RaggedTensor] = None  # noqa: UP045
        tags: typing.Tuple[str, ...] = ()  # noqa: UP006

        def __validate__(self):
            self.values.shape.assert_is_compatible_with(self.mask.shape)

        class Spec:
            shape = property(lambda self: self.values.shape)

    return Masked


TYPES = {library: masked_type(library, "tests.Masked") for library in (tf, tensorflow)}


def fields(tf, x):
    return [x.values, x.mask, x.extra if x.extra is None else repr(x.extra.to_list()), x.tags]


def sample(tf):
    return TYPES[tf]([[1.0], [2.0]], [[True], [False]], tf.ragged.constant([[[1], []], [[2, 3]]]), ["a"])


def doubled(tf, x):
    return TYPES[tf](x.values * 2, x.mask, x.extra, x.tags)


def differentiated(tf, x):
    with tf.GradientTape() as tape:
        tape.watch(x)
    return tape.gradient(x.values, x)


USES = {
    "fields": lambda tf, x: fields(tf, x),
    "equality": lambda tf, x: [x == x, x != doubled(tf, x), x == 1, x == TYPES[tf](x.values, x.mask)],
    "spec": lambda tf, x: [repr(x._type_spec), x._type_spec.shape, x._type_spec == sample(tf)._type_spec],
    "function": lambda tf, x: fields(tf, tf.function(lambda x: doubled(tf, x), autograph=False)(x)),
    "map_fn": lambda tf, x: fields(tf, tf.map_fn(lambda row: doubled(tf, row), x)),
    "dataset": lambda tf, x: [
        fields(tf, y) for y in tf.data.Dataset.from_tensor_slices(x).repeat(2).batch(3)
    ],
    "assignment": lambda tf, x: setattr(x, "values", x.values),
    "validation": lambda tf, x: TYPES[tf](x.values, [True]),
    "a wrong field": lambda tf, x: TYPES[tf](x.values, x.mask, tags=[1]),
    "a missing field": lambda tf, x: TYPES[tf](x.values),
    "as a source": differentiated,
}


@pytest.mark.parametrize("name", USES)
def test_extension_types(name):
    assert_matches(lambda tf: USES[name](tf, sample(tf)))


class Tree(tf.experimental.ExtensionType):
    size: tf.Tensor
    branches: typing.Mapping[str, "Tree"]

    def __init__(self, **branches):
        self.size, self.branches = 1 + sum(x.size for x in branches.values()), branches


def test_a_constructor_of_its_own_and_a_recursive_field():
    tree = pickle.loads(pickle.dumps(Tree(a=Tree(), b=Tree(c=Tree()))))
    assert tf.function(lambda x: x.branches["b"])(tree).size == 2 and tree.size == 4
    assert pickle.loads(pickle.dumps(tree._type_spec)) == tree._type_spec


@pytest.mark.parametrize("writer, reader", [(tf, tensorflow), (tensorflow, tf)], ids=["out", "in"])
def test_extension_types_are_saved(writer, reader, tmp_path):
    model, private = writer.Module(), masked_type(writer, f"{writer.__name__}_only.Masked")
    model.f = writer.function(lambda x: (doubled(writer, x), private(x.values, x.mask)), autograph=False)
    model.f(sample(writer))
    writer.saved_model.save(model, str(tmp_path))
    known, anonymous = reader.saved_model.load(str(tmp_path)).f(sample(reader))
    assert known == doubled(reader, sample(reader))
    assert type(anonymous).__name__ == "AnonymousExtensionType" and anonymous.values[1, 0] == 2


def test_functions_learn_an_extension_type():
    masked, code = masked_type(tf, "tests.Dispatched"), tf.transpose.__code__

    @tf.experimental.dispatch_for_api(tf.transpose)
    def transpose(a: masked, perm=None, conjugate=False):
        return masked(tf.transpose(a.values, perm), tf.transpose(a.mask, perm))

    @tf.experimental.dispatch_for_api(tf.concat, {"values": list[masked]})
    def concat(values, axis):
        return masked(tf.concat([x.values for x in values], axis), tf.concat([x.mask for x in values], axis))

    @tf.experimental.dispatch_for_unary_elementwise_apis(masked)
    def unary(api, x):
        return masked(api(x.values), x.mask)

    @tf.experimental.dispatch_for_binary_elementwise_apis(masked, masked)
    def binary(api, x, y):
        return masked(api(x.values, y.values), x.mask & y.mask)

    x = masked([[-1, 2]], [[True, False]])
    result = tf.transpose(tf.concat([tf.abs(x), tf.add(x, x)], 0))
    assert result.values.numpy().tolist() == [[1, -2], [2, 4]]
    assert tf.abs(tf.ragged.constant([[-1]])).to_list() == [[1]]
    for target in (transpose, concat, unary, binary):
        tf.experimental.unregister_dispatch_for(target)
    assert tf.transpose.__code__ is code
    with pytest.raises(ValueError):
        tf.abs(x)
