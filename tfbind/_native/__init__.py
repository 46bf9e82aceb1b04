"""Layer 1: the native library, its errors, its owned objects and its protos."""
