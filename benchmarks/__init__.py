"""Speed beside peers, in turns within one run: `python -m benchmarks [GROUP ...]`."""
