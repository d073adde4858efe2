PYTHON ?= python3
BIN := .venv/bin

# Or each command would compile TensorFlow's source anew.
unexport PYTHONDONTWRITEBYTECODE

# The test processes share the cores, so an idle thread must not spin on one.
quick test test-all: export OMP_WAIT_POLICY = passive
quick test test-all: export OPENBLAS_NUM_THREADS = 1

# The order of the files is that of tests/conftest.py.
PYTEST := $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

.PHONY: install encoder demo docs lint quick test test-all lowest

install: .venv/installed

.venv/installed: EXTRAS = [analysis,databases,dev,ray,text]

# pip would compile every file on one core. Python compiles only what is imported.
.venv/installed .venv/installed-plain: setup.cfg
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --editable ".$(EXTRAS)"
	touch .venv/installed-plain $@

# The tests download nothing. This fetches the model that the sentence encoder's test needs.
encoder: install
	$(BIN)/python -c "from kgzoo.text import encoder_folder, sentences; encoder_folder.locate(sentences.DEFAULT_MODEL)"

demo: .venv/installed-plain
	$(BIN)/kgzoo fit rrea-semi --recipe fast --out runs/demo --overwrite

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

docs: install
	$(BIN)/mkdocs build --strict

quick: install
	$(PYTEST) -m quick

# With SHARE=TEXT, it adds the share of the slow tests that this text chooses.
test: lint docs
	$(PYTEST) -m "not slow or share" --share "$(SHARE)"

# The README's examples, with every dependency at the lowest version that setup.cfg allows.
lowest: build/lowest/installed
	build/lowest/bin/python tests/lowest.py

build/lowest/installed: setup.cfg
	$(PYTHON) -m venv build/lowest
	sed -n '/^install_requires/,/^$$/s/>=/==/p' setup.cfg > build/lowest/constraints.txt
	build/lowest/bin/pip install --quiet --no-compile --constraint build/lowest/constraints.txt --editable .
	touch $@

test-all: lint docs
	$(PYTEST)
