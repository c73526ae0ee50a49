PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
# PyTorch's CUDA libraries would overwrite JAX's, so it gets an environment of its own.
TORCH_VENV ?= .venv-torch
PEER_VENV ?= .venv-peers
ROWS ?= alexnet
ARGS ?= model=alexnet

BIN := $(VENV)/bin
INSTALL := -m pip install --quiet --constraint constraints.txt
PYTEST := -m pytest -n 2 --dist worksteal --durations 10
# Tests mostly compile, which takes half as long without LLVM's optimiser.
UNOPTIMISED := XLA_FLAGS=--xla_backend_optimization_level=0
CUDA := $(shell nvidia-smi -L 2>/dev/null | grep -q '^GPU' && echo '[cuda]')

.PHONY: train test test-slow test-long lint benchmark

train: $(VENV)/.installed
	$(BIN)/python -m src.train $(ARGS)

test: $(VENV)/.extra-test
	$(UNOPTIMISED) $(BIN)/python $(PYTEST) -m 'not slow'

test-slow: $(TORCH_VENV)/.ready
	$(UNOPTIMISED) $(TORCH_VENV)/bin/python $(PYTEST) -m 'slow and not long' --ignore tests/models
	$(TORCH_VENV)/bin/python $(PYTEST) -m 'slow and not long' tests/models

test-long: $(TORCH_VENV)/.ready
	$(TORCH_VENV)/bin/python -m pytest -n 2 -m long

lint: $(VENV)/.extra-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The peers are the newest releases, which constraints.txt does not pin.
benchmark: $(VENV)/.extra-onnx
	$(PYTHON) -m venv $(PEER_VENV)
	$(PEER_VENV)/bin/python -m pip install --quiet onnxruntime pillow psutil safetensors torchvision
	$(PEER_VENV)/bin/python -m benchmarks $(ROWS) --python $(BIN)/python

$(VENV)/.installed: pyproject.toml constraints.txt
	@command -v $(PYTHON) >/dev/null || { echo 'There is no $(PYTHON). Install it, or name it: make PYTHON=PATH'; exit 1; }
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python $(INSTALL) --editable '.$(CUDA)'
	@touch $@

$(VENV)/.extra-%: $(VENV)/.installed
	$(BIN)/python $(INSTALL) --editable '.[$*]'
	@touch $@

$(TORCH_VENV)/.ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(TORCH_VENV)
	$(TORCH_VENV)/bin/python $(INSTALL) --editable '.[test,torch,tensorflow,onnx,optuna,parallel,slurm]'
	@touch $@
