PYTHON ?= python3
BIN := .venv/bin
NATIVE := build_ffi.py $(wildcard cdefs/*.h csrc/*)

.PHONY: demo test lint peers bench clean

demo: .venv/installed-examples
	$(BIN)/python examples/digits.py

test: lint
	$(BIN)/pytest -q -n 2 --dist worksteal

lint: .venv/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check -q .
	$(BIN)/mypy
	$(BIN)/lint-imports

# PyTorch and JAX. Tests and benchmarks use them where they are installed.
peers: .venv/installed-peers

bench: .venv/installed-examples
	$(BIN)/python -m benchmarks $(ONLY)

$(BIN)/python:
	$(PYTHON) -m venv .venv

# An editable install, which also compiles the extension in place.
.venv/installed-%: pyproject.toml $(NATIVE) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	@touch $@

clean:
	rm -rf .venv build dist tfbind.egg-info tfbind/_native/*.so
