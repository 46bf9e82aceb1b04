"""One module per group of benchmarks, each with a `run()`."""
