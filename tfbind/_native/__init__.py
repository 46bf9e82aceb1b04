"""The native library, its errors, its owned objects and its protos."""
