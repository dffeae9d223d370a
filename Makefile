PYTHON ?= python3
DATA ?= ../shared/data
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable

.PHONY: demo test soak setup stack bench

demo: .venv/.base stack
	@$(BIN)/postwarden demo

test: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	@scripts/install-test-programs.sh
	$(BIN)/pytest

soak: setup
	$(BIN)/python -m tests.soak.run

setup: .venv/.every-extra stack

bench: setup
	$(INSTALL) '.[bench]'
	$(BIN)/python -m benchmarks.peers --data $(DATA)
	$(BIN)/python -m benchmarks.speed --data $(DATA)
	$(BIN)/python -m benchmarks.interfaces --data $(DATA)
	$(BIN)/python -m benchmarks.latency --data $(DATA)
	$(BIN)/python -m benchmarks.serve --data $(DATA)
	$(BIN)/python -m benchmarks.verdicts --data $(DATA)
	$(BIN)/python -m benchmarks.adapt --data $(DATA)
	$(BIN)/python -m benchmarks.spans --data $(DATA)
	$(BIN)/python -m benchmarks.hashtag_quality --data $(DATA)
	$(BIN)/python -m benchmarks.learner_load --data $(DATA)
	$(BIN)/python -m benchmarks.scale --data $(DATA)

stack: .venv/.base
	@scripts/install-programs.sh
	@$(BIN)/postwarden stack --fetch-only

.venv/.base: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "postwarden needs Python 3.11 or later: run make PYTHON=python3.11")'
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || { echo "Python's venv is missing: run sudo apt-get install python3-venv" >&2; exit 1; }
	$(PYTHON) -m venv .venv
	$(INSTALL) .
	@touch $@

.venv/.every-extra: .venv/.base
	$(INSTALL) '.[gpu,train,dev]'
	@touch $@
