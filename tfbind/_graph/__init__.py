"""Layer 3: graphs, their operations and scopes, sessions, and the subgraphs of functions."""
