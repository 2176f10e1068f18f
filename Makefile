PYTHON ?= $(shell python3.11 -V >/dev/null 2>&1 && echo python3.11 || echo python3)
BIN := .venv/bin

.PHONY: install run test test-postgres lint bench messages screenshots

install: .venv/installed

.venv/installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --requirement requirements.txt
	$(BIN)/python -m pip install --quiet --no-deps --editable .
	touch $@

run: install
	$(BIN)/python manage.py serve --demo

test: install
	$(BIN)/python -m tests.browser.chromium
	$(BIN)/python -m pytest --numprocesses auto --dist loadfile

# Needs PostgreSQL and Redis installed, and starts one of each for the run.
test-postgres: install
	$(BIN)/python -m tests.services --numprocesses auto --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python manage.py makemigrations --check --dry-run --settings tests.settings

# With PEERS=1, it also installs and measures Potato and Label Studio.
bench: install
	$(BIN)/python -m benchmarks.comparison $(if $(PEERS),--peers)
	$(BIN)/python -m benchmarks.scaling
	$(BIN)/python -m benchmarks.labeling
	$(BIN)/python -m benchmarks.large_study
	$(BIN)/python -m benchmarks.llm_run
	$(BIN)/python -m benchmarks.analysis

screenshots: install
	$(BIN)/python -m benchmarks.screenshots

# For contributors only, and the one target that needs GNU gettext: the compiled catalogues are committed.
MESSAGES := --locale de --no-location --no-obsolete --no-wrap --ignore .venv --ignore tests
messages: install
	$(BIN)/python manage.py makemessages $(MESSAGES)
	$(BIN)/python manage.py makemessages $(MESSAGES) --domain djangojs
	$(BIN)/python manage.py compilemessages --ignore .venv
