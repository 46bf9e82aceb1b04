"""Layer 4: variables, their scopes, and Module."""
