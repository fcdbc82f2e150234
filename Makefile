# Each target sets up what it needs in $(VENV). For another interpreter: make run PYTHON=python3.13
VENV ?= .venv
CONSTRAINTS ?= constraints.txt
ifeq ($(OS),Windows_NT)
PYTHON ?= python
BIN := $(VENV)/Scripts
else
PYTHON ?= python3
BIN := $(VENV)/bin
endif
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c $(CONSTRAINTS)
# Many tests start the command, which is slow without its bytecode.
PYTEST := PYTHONDONTWRITEBYTECODE= OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest -q -n auto --maxprocesses 4 --dist loadgroup

.PHONY: run explore test test-slow test-oldest stress lint docs bench measure
.PRECIOUS: $(VENV)/installed-%

run: $(VENV)/installed
	@$(BIN)/versionspace compare --dimension 50 --trials 8 --plot compare.png

explore: $(VENV)/installed-explore
	@$(BIN)/versionspace explore

test: $(VENV)/installed-test
	$(PYTEST) -m "not slow"

test-slow: $(VENV)/installed-test
	$(PYTEST) -m slow

test-oldest:
	$(MAKE) test VENV=.venv-oldest CONSTRAINTS=constraints-oldest.txt

stress: $(VENV)/installed-test
	$(BIN)/python -m tests.stress

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/installed-dev
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env docs build/docs

bench:
	$(MAKE) measure VENV=.venv-bench

measure: $(VENV)/installed-bench
	$(BIN)/python -m benchmarks --page benchmarks/README.md

$(VENV)/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("versionspace needs Python 3.11 or later. Name one, as in: make run PYTHON=python3.12")'
	@echo Setting up $(VENV), once.
	@$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml $(CONSTRAINTS) | $(VENV)/pyvenv.cfg
	@$(INSTALL) -e .
	@touch $@

$(VENV)/installed-%: pyproject.toml $(CONSTRAINTS) | $(VENV)/pyvenv.cfg
	$(INSTALL) -e '.[$*]'
	@touch $@
