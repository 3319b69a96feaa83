PYTHON ?= python3
RUN := .venv/bin/python -m

.PHONY: build dev neural test test-neural test-fairseq test-containers test-pretrained lint format

build:
	@$(PYTHON) -IS tools/environment.py

dev:
	@$(PYTHON) -IS tools/environment.py dev

neural:
	@$(PYTHON) -IS tools/environment.py dev neural

test: dev
	$(RUN) pytest -m "not (containers or pretrained or neural or fairseq)"

test-neural: neural
	$(RUN) pytest -m neural

# These need fairseq's commands on PATH.
test-fairseq: neural
	$(RUN) pytest -m fairseq

# These need an engine, named by DOCKER_HOST.
test-containers: dev
	$(RUN) pytest -m "containers and not pretrained"

# These download weights.
test-pretrained: dev
	$(RUN) pytest -m pretrained

# mypy reads torch's types.
lint: neural
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy

format: dev
	$(RUN) ruff check --fix-only .
	$(RUN) ruff format .
