PYTHON ?= python3
BIN := .venv/bin
DENO := DENO_NO_UPDATE_CHECK=1 $(BIN)/deno
DATA ?= ../shared/data

.PHONY: demo test bench

demo: .venv/installed
	$(BIN)/whenabouts demo

test: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy
	$(DENO) fmt --check
	$(DENO) lint
	$(DENO) check src/whenabouts/web/static/main.js
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

bench: .venv/installed
	$(BIN)/python -m benchmarks $(DATA)

# PyTorch goes first, at the version that the project is tested with.
.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet torch==2.13.0
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
