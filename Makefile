PYTHON ?= python3
BIN := .venv/bin

.PHONY: run setup test lint wheel-check reproduce bench gpu-check gallery

run: setup
	$(BIN)/layerscope demo

setup: .venv/installed

.venv/installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.txt
	touch $@

# Two processes of one thread each are quicker here than one of two.
test: lint
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist worksteal

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

wheel-check: setup
	$(BIN)/pytest -m packaging

reproduce: setup
	$(BIN)/pytest -m "reproduce or not (gpu or packaging)" tests/reproduction tests/geometry

bench: setup .venv-dadapy
	DADAPY_PYTHON=.venv-dadapy/bin/python $(BIN)/python -m benchmarks.speed
	$(BIN)/python -m benchmarks.scale
	$(BIN)/python -m benchmarks.dashboard
	$(BIN)/python -m benchmarks.demo

gpu-check: setup
	$(BIN)/pytest -m gpu
	$(BIN)/python -m benchmarks.speed gpu

gallery: setup
	$(BIN)/python -m benchmarks.gallery

# DADApy needs an older NumPy than layerscope does.
.venv-dadapy:
	$(PYTHON) -m venv $@
	$@/bin/pip install --quiet dadapy==0.3.4
