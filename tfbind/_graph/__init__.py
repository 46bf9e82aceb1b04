"""Graphs, their operations and scopes, sessions, and the subgraphs of functions."""
