"""Dropout with other sources of randomness."""

from tfbind._core.namespaces import lazy_attributes
from tfbind.nn._dropout import general_dropout, stateless_dropout

__all__ = ["general_dropout", "stateless_dropout"]

__getattr__ = lazy_attributes(__name__)
