PYTHON ?= python3
BIN := .venv/bin
NATIVE := build_ffi.py $(wildcard cdefs/*.h csrc/*)

# Packages are compiled as they are imported, which is quicker than compiling all of them at install.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint peers bench soak sanitize versions arm docs clean

demo: .venv/installed-examples
	$(BIN)/python examples/digits.py

test: lint .venv/installed-gpflow
	$(BIN)/pytest -q -n 2 --dist loadgroup

lint: .venv/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check -q .
	$(BIN)/mypy
	$(BIN)/lint-imports

# PyTorch and JAX. Tests and benchmarks use them where they are installed.
peers: .venv/installed-peers

bench: .venv/installed-examples .venv/installed-gpflow
	$(BIN)/python -m benchmarks $(ONLY)

soak: .venv/installed-test
	$(BIN)/python tools/soak.py

# A copy of the package, with our C under AddressSanitizer and UBSan. Python and TensorFlow keep memory
# until exit by design, so leaks are left to `soak`.
SANITIZED = PYTHONPATH=$(CURDIR)/build/sanitize PYTHONMALLOC=malloc ASAN_OPTIONS=detect_leaks=0 \
	LD_PRELOAD="$(shell $(CC) -print-file-name=libasan.so) $(shell $(CC) -print-file-name=libstdc++.so)"
sanitize: .venv/installed-test
	rm -rf build/sanitize && mkdir -p build/sanitize && cp -r tfbind build/sanitize
	CFLAGS="-g -fsanitize=address,undefined -fno-sanitize-recover=all" $(BIN)/python build_ffi.py build/sanitize
	$(SANITIZED) $(BIN)/python tools/smoke.py
	$(SANITIZED) $(BIN)/python tools/soak.py --ops 5000 --limit inf

OLDEST_PYTHON ?= python3.10
NEWEST_PYTHON ?= python3.14
ENVIRONMENTS ?= .venv-versions
versions: .venv/installed-test
	$(BIN)/python tools/versions.py $(OLDEST_PYTHON) $(NEWEST_PYTHON) $(ENVIRONMENTS)

arm: $(BIN)/python
	tools/arm.sh $(BIN)/python $(ENVIRONMENTS)/aarch64

docs: .venv/installed-docs
	$(BIN)/python tools/build_reference.py build/reference

$(BIN)/python:
	$(PYTHON) -m venv .venv

# An editable install, which also compiles the extension in place.
.venv/installed-%: pyproject.toml $(NATIVE) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --no-compile --editable ".[$*]"
	@touch $@

# Without its requirements, which hold NumPy back.
.venv/installed-gpflow: .venv/installed-libraries
	$(BIN)/python -m pip install --quiet --no-compile --no-deps gpflow==2.11.2
	@touch $@

clean:
	rm -rf .venv .venv-versions build dist tfbind.egg-info tfbind/_native/*.so
