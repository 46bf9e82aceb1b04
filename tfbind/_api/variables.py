"""Top-level names: variables."""

from tfbind._variables.creators import variable_creator_scope
from tfbind._variables.module import Module
from tfbind._variables.variable import Variable, VariableAggregation, VariableSynchronization

__all__ = ["Module", "Variable", "VariableAggregation", "VariableSynchronization", "variable_creator_scope"]
