"""Work on the leaves of nested lists, tuples, mappings, named tuples and attrs objects."""

from tfbind._values.nest import assert_same_structure, flatten, is_nested, map_structure, pack_sequence_as

__all__ = ["assert_same_structure", "flatten", "is_nested", "map_structure", "pack_sequence_as"]
