"""Running or building one op: its definition, its plan, its guards, and the gate."""
