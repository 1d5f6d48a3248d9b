PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready
STARTER := src/openrig/demo/starter

.PHONY: demo test lint format bench drill hosts

$(READY): pyproject.toml constraints.txt
	@echo "Installing OpenRig into .venv" >&2
	@$(PYTHON) -m venv .venv
	@$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]" >&2
	@touch $@

demo: $(READY)
	@$(BIN)/openrig demo .

# The tests start hundreds of processes, and with PYTHONDONTWRITEBYTECODE each would compile the source anew.
test: $(READY)
	@$(BIN)/python -m compileall -q -x demo/starter src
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
	$(BIN)/python benchmarks/compare.py

drill: $(READY)
	for seed in 1 2 3; do $(BIN)/openrig drill --runs 10000 --faults 100 --seed $$seed || exit; done

# Needs root and iproute2. The servers are installed first, while there is a network.
hosts: $(READY)
	$(BIN)/python -c "from openrig.stack.embedded import install; install()"
	OPENRIG_TEST_HOSTS=1 unshare --net sh -c "ip link set lo up && $(BIN)/pytest tests/deploy/test_hosts.py"
