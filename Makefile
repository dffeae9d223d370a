PYTHON ?= python3
DATA ?= ../shared/data
BIN := .venv/bin
UV := PYTHON='$(PYTHON)' scripts/uv.sh
INSTALL := $(UV) pip install --quiet --python .venv --only-binary :all: --compile-bytecode
PINNED := --constraint constraints.txt

.PHONY: demo test soak setup stack bench upgrade

demo: .venv/.base stack
	@$(BIN)/postwarden demo

test: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	@scripts/install-test-programs.sh
	$(BIN)/pytest --numprocesses 2 --dist loadfile

soak: setup
	$(BIN)/python -m tests.soak.run

setup: .venv/.every-extra stack

bench: setup
	$(INSTALL) --editable '.[bench]' # Not pinned: the peer asks for its own scikit-learn.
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

upgrade: .venv/.python
	$(UV) pip compile pyproject.toml --extra dev --only-binary :all: --python-version "$$(cat .python-version)" \
		--no-annotate --custom-compile-command 'make upgrade' > .venv/pins
	grep -Ev '^(cuda-|nvidia-|triton=)' .venv/pins > constraints.txt # torch chooses its own CUDA libraries.

.venv/.python: .python-version
	@PYTHON='$(PYTHON)' scripts/create-venv.sh
	@touch $@

.venv/.base: .venv/.python pyproject.toml constraints.txt
	@echo "Installing postwarden into .venv" >&2
	@$(INSTALL) $(PINNED) --editable .
	@touch $@

.venv/.every-extra: .venv/.base
	@echo "Installing torch and the other extras into .venv" >&2
	@$(INSTALL) $(PINNED) --editable '.[dev]'
	@touch $@
