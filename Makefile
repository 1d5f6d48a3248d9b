PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready
STARTER := src/openrig/demo/starter

.PHONY: demo test lint format bench

$(READY): pyproject.toml constraints.txt
	@echo "Installing OpenRig into .venv" >&2
	@$(PYTHON) -m venv .venv
	@$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]" >&2
	@touch $@

demo: $(READY)
	@$(BIN)/openrig demo .

test: $(READY)
	$(BIN)/pytest --numprocesses 3 --dist worksteal

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	MYPYPATH=$(STARTER) $(BIN)/mypy --explicit-package-bases $(STARTER)/*.py
	$(BIN)/lint-imports

format: $(READY)
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

bench: $(READY)
	$(BIN)/python benchmarks/pipeline.py
