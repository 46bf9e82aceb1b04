"""Top-level names: variables."""

from tfbind._variables.variable import Variable, VariableAggregation, VariableSynchronization

__all__ = ["Variable", "VariableAggregation", "VariableSynchronization"]
