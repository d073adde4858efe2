PYTHON ?= python3
BIN := .venv/bin

# The test processes share the cores, so an idle thread must not spin on one.
test test-all: export OMP_WAIT_POLICY = passive
test test-all: export OPENBLAS_NUM_THREADS = 1

.PHONY: install demo test test-all lint

install: .venv/installed

.venv/installed: setup.cfg
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev,ray,text]"
	touch $@

demo: install
	$(BIN)/kgzoo fit rrea-semi --recipe fast --out runs/demo --overwrite

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

test: lint
	$(BIN)/pytest --numprocesses 2 --dist loadfile -m "not slow"

test-all: lint
	$(BIN)/pytest --numprocesses 2 --dist loadfile
