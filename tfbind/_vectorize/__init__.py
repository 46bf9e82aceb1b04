"""Running code that is written for one row on all rows at once.

A value that differs between rows is *stacked*: its tensor has one more axis in front, or, for a tensor list,
each element has. Any other is *shared*. An op with a stacked input is replaced by its rule from `rules/`.
"""
