PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin
UV := .tools/bin/uv
SYNC := $(UV) sync --quiet --frozen --inexact --compile-bytecode --python $(PYTHON)
PYTEST := $(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadgroup --no-loadscope-reorder

.PHONY: install run test test-all lint bench validation faults load wheel packaging stored-portal

$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/python -m pip install --quiet uv

install: $(UV)
	$(SYNC)

run: install
	$(BIN)/metrics-portal serve --demo --port $(PORT)

test: $(UV)
	$(SYNC) --group test
	$(PYTEST)

test-all: $(UV)
	$(SYNC) --group test
	$(BIN)/python -m tests.servers $(PYTEST) -m "$(ONLY)"

lint: $(UV)
	$(SYNC) --group test --group lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python manage.py makemigrations --check --dry-run --settings tests.settings

bench: $(UV)
	$(SYNC) --group bench
	$(BIN)/python -m bench $(ONLY)

validation: $(UV)
	$(SYNC) --group test
	$(BIN)/python -m tests.validation

faults load: install
	$(BIN)/python -m tests.stress.$@ $(OPTIONS)

stored-portal: install
	$(BIN)/python -m tests.operations.stored_portal

packaging: install
	$(BIN)/python -m tests.installs $(UV)

wheel: $(UV)
	$(UV) build --quiet --wheel
