PYTHON ?= python3
BIN := .venv/bin
DENO := DENO_NO_UPDATE_CHECK=1 $(BIN)/deno
# One thread each is quicker than sharing threads. The job worker is nice, and must not starve.
PYTEST := OMP_NUM_THREADS=1 nice $(BIN)/pytest
DEVICE ?= cuda
SCALE ?= 1
GPU_PYTHON ?= $(firstword $(wildcard $(BIN)/python) $(PYTHON))
GPU_PYTHON_VERSION ?= 3.12
GPU_WHEELS := msgspec natsort platformdirs sentencex fair-esm conllu biopython xopen isal zlib-ng \
	backports.zstd icu4py stop-words scikit-network

.PHONY: run setup test lint wheel-check pin-check reproduce bench gpu-check gpu-wheels gallery animation

run: setup
	$(BIN)/layerscope demo

setup: .venv/installed

.venv/installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.txt
	touch $@

# On two cores, a third process fills the waits of the others.
test: lint
	$(PYTEST) -n 3 --dist worksteal

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(DENO) lint pages engine
	$(DENO) fmt --check pages engine
	$(DENO) check --quiet engine/layerscope/canvas

wheel-check: setup
	$(PYTEST) -m packaging

# After a change of requirements.txt. It downloads every wheel for three systems.
pin-check: setup
	$(PYTEST) -m pins tests/test_requirements.py

reproduce: setup
	$(BIN)/pytest -m "reproduce or not packaging" tests/reproduction tests/geometry

bench: setup .venv-dadapy
	DADAPY_PYTHON=.venv-dadapy/bin/python $(BIN)/python -m benchmarks.geometry
	$(BIN)/python -m benchmarks.extraction
	$(BIN)/python -m benchmarks.training
	$(BIN)/python -m benchmarks.scale
	$(BIN)/python -m benchmarks.dashboard
	$(BIN)/python -m benchmarks.home
	$(BIN)/python -m benchmarks.report
	$(BIN)/python -m benchmarks.demo

# It takes the machine's own torch and fetches nothing. SKIP=faiss leaves a stage out.
gpu-check:
	for wheel in $(wildcard .gpu/*.whl); do $(GPU_PYTHON) -m zipfile -e $$wheel .gpu/site; done
	HF_HUB_OFFLINE=1 PYTHONPATH=engine:.gpu/site $(GPU_PYTHON) -m benchmarks.gpu.check \
		--device $(DEVICE) --scale $(SCALE) --skip $(SKIP)

# What the check needs beyond a usual image of torch and transformers, to be carried there.
gpu-wheels:
	grep == requirements.txt | $(PYTHON) -m pip download --quiet -c /dev/stdin -d .gpu \
		--no-deps --only-binary=:all: --python-version $(GPU_PYTHON_VERSION) \
		--platform manylinux_2_28_x86_64 --platform manylinux2014_x86_64 $(GPU_WHEELS)

gallery: setup
	$(BIN)/python -m benchmarks.gallery $(ENTRIES)

animation: setup
	$(BIN)/python -m benchmarks.animation

# DADApy needs an older NumPy than layerscope does.
.venv-dadapy:
	$(PYTHON) -m venv $@
	$@/bin/pip install --quiet dadapy==0.3.4
