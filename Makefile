PYTHON ?= python3
RUN := .venv/bin/python -m

.PHONY: build dev test test-containers test-pretrained lint format

build:
	@$(PYTHON) -IS tools/environment.py

dev:
	@$(PYTHON) -IS tools/environment.py dev

test: dev
	$(RUN) pytest -m "not containers and not pretrained"

# These need an engine, named by DOCKER_HOST.
test-containers: dev
	$(RUN) pytest -m "containers and not pretrained"

# These download weights.
test-pretrained: dev
	$(RUN) pytest -m pretrained

lint: dev
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy

format: dev
	$(RUN) ruff check --fix-only .
	$(RUN) ruff format .
