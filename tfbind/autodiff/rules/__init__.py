"""The gradient rules, one module per family of ops. Every module here is loaded with the first tape."""
