PYTHON ?= python3
DATA ?= ../shared/data
BIN := .venv/bin

.PHONY: demo test lint models bench evaluation

demo: .venv/installed
	$(BIN)/kgflow plan "get me a taxi to my next meeting"

test: lint
	$(BIN)/pytest

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Each model trains on one thread, so the two run side by side.
models: .venv/installed
	printf 'default\noffline\n' | xargs -P 2 -n 1 $(BIN)/python -m training $(DATA)/utterances

bench: .venv/installed
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[bench]'
	$(BIN)/python -m benchmarks.speed $(DATA)/utterances/test.jsonl
	$(BIN)/python -m benchmarks.kstar $(DATA)/wsc08 docs/kstar.png
	$(BIN)/python -m benchmarks.scale
	$(BIN)/python -m benchmarks.running
	$(BIN)/python -m benchmarks.serving $(DATA)/utterances/dev.jsonl
	$(BIN)/python -m benchmarks.growth
	$(BIN)/python -m benchmarks.openapi $(DATA)

evaluation: .venv/installed
	$(BIN)/python -m benchmarks.accuracy $(DATA)
	$(BIN)/python -m benchmarks.paper $(DATA)/utterances
	$(BIN)/python -m benchmarks.corrections $(DATA)

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
