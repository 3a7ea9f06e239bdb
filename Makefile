# Every target does its own set-up. PYTHON names the interpreter for a new .venv; ARGS go to the target's program.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo lint quick test integrations bench faults fuzz schemas test-programs

demo: .venv/.installed
	$(BIN)/scorestream demo $(ARGS)

lint: .venv/.installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports --no-logo
	$(BIN)/python .ci/sql_owners.py
	$(BIN)/mypy

# The tests that need no server and install nothing.
quick: .venv/.installed-dev
	$(BIN)/python -m compileall -q streams client
	$(BIN)/pytest -n 2 -m "not server and not installs" $(ARGS)

# The tests start hundreds of processes. Where PYTHONDONTWRITEBYTECODE is set, each would compile the source again.
# Most of them wait for a server more than they compute, so two cores carry four at once.
test:
	@$(MAKE) --no-print-directory -j 2 lint test-programs
	$(BIN)/python -m compileall -q streams client
	$(BIN)/pytest -n 4 --dist loadfile --no-loadscope-reorder $(ARGS)

# The tests against large third-party programs, each of which is installed on its first run.
integrations: .venv/.installed-dev test-programs
	$(BIN)/pytest tests/integrations --timeout 1800 $(ARGS)

bench: .venv/.installed-dev
	$(BIN)/python -m benchmarks $(ARGS)

faults: .venv/.installed-dev
	$(BIN)/python -m tests.faults $(ARGS)

fuzz: .venv/.installed-fuzz
	$(BIN)/python -m tests.fuzz $(ARGS)

schemas: .venv/.installed
	$(BIN)/python -m scorestream_schemas.export schemas/json
	$(BIN)/python -m scorestream.outcomes.store.views

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "scorestream needs Python 3.11 or later. Name one: make PYTHON=python3.12 $(MAKECMDGOALS)" >&2; exit 1; }
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/pip
	@echo "Installing scorestream into .venv..." >&2
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/pip
	@echo "Installing scorestream and its development tools into .venv..." >&2
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch .venv/.installed $@

.venv/.installed-fuzz: .venv/.installed-dev
	@echo "Installing atheris into .venv..." >&2
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[fuzz]'
	@touch $@

test-programs:
	@.ci/test-programs
