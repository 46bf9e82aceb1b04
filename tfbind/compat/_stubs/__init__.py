"""For type checkers: the names that the v1 namespaces get while the program runs. Generated."""
