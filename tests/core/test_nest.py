import collections
import dataclasses
import itertools
import types

import numpy as np
import pytest
import tensorflow
from tensorflow.python.util import nest as reference_internals

import tfbind
from tfbind._values import nest

Point = collections.namedtuple("Point", "y x")
Other = collections.namedtuple("Other", "y x")


class List(list):
    pass


class Tuple(tuple):
    pass


class Dict(dict):
    pass


@dataclasses.dataclass
class Attrs:
    __attrs_attrs__ = (types.SimpleNamespace(name="y"), types.SimpleNamespace(name="x"))
    y: object
    x: object


@dataclasses.dataclass
class Custom:
    label: str
    value: object

    def __tf_flatten__(self):
        return self.label, (self.value,)

    @classmethod
    def __tf_unflatten__(cls, label, components):
        return cls(label, *components)


@dataclasses.dataclass
class Pair(nest.CompositeTensor):
    left: object
    right: object

    @property
    def _type_spec(self):
        return PairSpec()


class PairSpec(tfbind.TypeSpec):
    value_type = Pair

    def _serialize(self):
        return ()

    def _to_components(self, value):
        return {"left": value.left, "right": [value.right]}

    def _from_components(self, components):
        return Pair(components["left"], *components["right"])


PLAIN = {"b": 1, "a": 2}
STRUCTURES = [
    None, 1, "ab", b"ab", {1}, np.zeros(2), [], (), {}, [1], [1, 2], (1, 2), [1, [2, ()]], [1, (2, [])],
    List([1, 2]), Tuple((1, 2)), Point(1, 2), Other(1, 2), collections.namedtuple("Point", "y x")(1, 2),
    PLAIN, Dict(PLAIN), {"a": 1, "c": 2}, {"b": [1, None], "a": Point(3, {"z": 4})},
    collections.OrderedDict(PLAIN), collections.defaultdict(list, PLAIN), collections.UserDict(PLAIN),
    collections.Counter(PLAIN), collections.deque([1, 2]), range(2), PLAIN.values(), PLAIN.items(),
    Attrs(1, 2), Attrs(1, [2]), Custom("m", [1, 2]),
]  # fmt: skip


def outcome(call, *args, **kwargs):
    try:
        result = call(*args, **kwargs)
    except (TypeError, ValueError) as error:
        return type(error)
    return type(result), repr(result)


def assert_matches(name, *args, reference=tensorflow.nest, **kwargs):
    expected = outcome(getattr(reference, name), *args, **kwargs)
    assert outcome(getattr(nest, name), *args, **kwargs) == expected, (name, args, kwargs)


@pytest.mark.parametrize("structure", STRUCTURES, ids=repr)
def test_one_structure_matches(structure):
    assert_matches("is_nested", structure)
    assert_matches("flatten", structure)
    assert_matches("map_structure", str, structure)
    for count in range(6):
        assert_matches("pack_sequence_as", structure, tuple(range(10, 10 + count)))


@pytest.mark.parametrize("check_types", [True, False])
def test_pairs_of_structures_match(check_types):
    for pair in itertools.product(STRUCTURES, repeat=2):
        assert_matches("assert_same_structure", *pair, check_types=check_types)
        assert_matches("map_structure", lambda *leaves: leaves, *pair, check_types=check_types)


def test_bad_arguments_match():
    assert_matches("flatten", {1: 1, "a": 2})
    assert_matches("map_structure", 1, [1])
    assert_matches("map_structure", str)
    assert_matches("map_structure", str, [1], other=True)
    for flat in (2, "a", np.zeros(1), iter([1])):
        assert_matches("pack_sequence_as", [1], flat)


@pytest.mark.parametrize("shallow", [0, [0, 0], [0, {"a": 0}], [0], (0, 0), [[0, [0]], 0], [0, {"b": 0}]])
def test_shallow_walks_match(shallow):
    deep = [[1, 2], {"a": (3, 4)}]
    assert_matches("flatten_up_to", shallow, deep, reference=reference_internals)
    assert_matches("map_structure_up_to", shallow, str, deep, reference=reference_internals)


def test_paths_match():
    structure = {"b": [1, Attrs(2, 3)], "a": Point(4, {"z": 5})}
    assert nest.flatten_with_paths(structure) == reference_internals.flatten_with_tuple_paths(structure)


def test_read_only_mapping_is_rebuilt():
    result = nest.map_structure(str, types.MappingProxyType(PLAIN))
    assert (type(result), dict(result)) == (types.MappingProxyType, {"b": "1", "a": "2"})


def test_composites_open_only_on_request():
    structure = [Pair(1, 2), 3]
    assert not nest.is_nested(structure[0])
    assert nest.flatten(structure) == structure
    assert nest.flatten(structure, expand_composites=True) == [1, 2, 3]
    assert nest.map_structure(str, structure, expand_composites=True) == [Pair("1", "2"), "3"]
    nest.assert_same_structure(structure, [0, 0])
    with pytest.raises(ValueError, match=r"at \[0\].*Pair.*int"):
        nest.assert_same_structure(structure, [0, 0], expand_composites=True)


@pytest.mark.parametrize(
    "call",
    [
        nest.flatten,
        nest.flatten_with_paths,
        lambda cycle: nest.map_structure(str, cycle),
        lambda cycle: nest.pack_sequence_as(cycle, [1]),
        lambda cycle: nest.assert_same_structure(cycle, cycle),
    ],
)
def test_cycle_is_an_error(call):
    cycle = []
    cycle.append({"again": cycle})
    with pytest.raises(ValueError, match="contains itself"):
        call(cycle)


def test_type_cache_is_bounded():
    nest.flatten([type("Leaf", (), {})() for _ in range(2 * nest._MAX_CACHED_TYPES)])
    assert len(nest._KINDS) <= nest._MAX_CACHED_TYPES
