PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
# Checks load the settings, which would otherwise create the real home.
SCRATCH := env -u DATABASE_URL TRADEMEMORY_HOME=.scratch/home

# Many tests start the program, which would compile itself each time.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-slow lint format constraints screenshot bench

run: $(VENV)/.run
	$(BIN)/tradememory serve --demo $(ARGS)

test: $(VENV)/.test
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile -m 'not slow' $(ARGS)

test-slow:
	$(MAKE) test ARGS="-m slow $(ARGS)"

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(SCRATCH) $(BIN)/mypy
	$(BIN)/lint-imports
	$(SCRATCH) $(BIN)/tradememory check --fail-level WARNING
	$(SCRATCH) $(BIN)/tradememory makemigrations --check --dry-run

format: $(VENV)/.lint
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

bench: $(VENV)/.run .scratch/peer .scratch/release
	$(BIN)/python -m benchmarks.speed --peer .scratch/peer --release .scratch/release $(ARGS)

# Release 0.1.0, with the versions that it pinned.
.scratch/release:
	$(PYTHON) -m venv $@
	mkdir $@/source && git archive 84cc1dd | tar -x -C $@/source
	cd $@/source && ../bin/python -m pip install --quiet --disable-pip-version-check -c constraints.txt ".[postgres]" || (rm -r "$(CURDIR)/$@"; false)

.scratch/peer:
	$(PYTHON) -m venv $@
	$@/bin/python -m pip install --quiet --disable-pip-version-check tradememory-protocol==0.5.6 || (rm -r $@; false)

screenshot: $(VENV)/.test
	$(BIN)/python -m docs.screenshot

# Pins the newest versions that the oldest supported Python can run, so use that one.
constraints:
	$(PYTHON) -m venv --clear .scratch/pins
	.scratch/pins/bin/python -m pip install --quiet ".[test,lint,postgres]"
	.scratch/pins/bin/python .ci/pin.py constraints.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.run: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable .
	@touch $@

$(VENV)/.test: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable ".[test,postgres]"
	@touch $@

$(VENV)/.lint: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable ".[lint,postgres]"
	@touch $@
