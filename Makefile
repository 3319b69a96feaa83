PYTHON ?= python3
RUN := .venv/bin/python -m

.PHONY: build dev test lint format

build:
	@$(PYTHON) -IS tools/environment.py

dev:
	@$(PYTHON) -IS tools/environment.py dev

test: dev
	$(RUN) pytest

lint: dev
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy

format: dev
	$(RUN) ruff check --fix-only .
	$(RUN) ruff format .
