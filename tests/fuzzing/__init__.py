"""Seeded fuzzing of tfbind, for tests/robustness and tools/fuzz.py."""
