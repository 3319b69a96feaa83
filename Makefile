PYTHON ?= python3
RUN := .venv/bin/python -m
UNMARKED := "not (conformance or containers or apptainer or pretrained or metrics or neural or gpu or fairseq)"
REPORT_TESTS := $(addprefix tests/harness/,report leaderboard html analysis gate compare importing)
SCALE_TESTS := tests/harness/runner/scale tests/harness/runner/test_failures.py
UPKEEP_TESTS := tests/harness/upkeep tests/harness/model_export tests/systems/test_export.py
RERUN_TESTS := tests/harness/runner/reruns tests/harness/results/format_1
# These variables can force a slower BLAS kernel. A peer would inherit them, and our systems would not.
MEASURE = env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(RUN) benchmarks \
  $(if $(DATA),--data "$(DATA)") $(if $(PEERS),--peers "$(PEERS)") \
  $(if $(WORK),--work "$(WORK)") $(if $(JOBS),--jobs $(JOBS)) $(ONLY)

.PHONY: build dev neural test test-neural test-gpu test-fairseq test-reports test-reruns test-upkeep test-scale test-containers test-apptainer test-pretrained test-metrics test-sanitized test-lowest lint format measurements list-measurements

build:
	@$(PYTHON) -IS tools/environment.py

dev:
	@$(PYTHON) -IS tools/environment.py dev

neural:
	@$(PYTHON) -IS tools/environment.py dev neural huggingface

test: dev
	$(RUN) pytest --numprocesses auto --maxprocesses 4 --dist worksteal \
	  -m $(UNMARKED) $(addprefix --ignore=,$(REPORT_TESTS) $(SCALE_TESTS) $(RERUN_TESTS) $(UPKEEP_TESTS))

test-neural: neural
	$(RUN) pytest -m neural

# These need an NVIDIA GPU, and a build of torch for it.
test-gpu: neural
	BENCH_TEST_NO_SKIP=1 $(RUN) pytest -m gpu

# These need fairseq's commands on PATH.
test-fairseq: neural
	$(RUN) pytest -m fairseq

# The report, comparisons, imports, the leaderboard, the gate and sweeps. A few of these need Chromium with its driver, or LaTeX.
test-reports: dev
	$(RUN) pytest $(REPORT_TESTS)

# When a job runs again, and what earlier releases stored.
test-reruns: dev
	$(RUN) pytest $(RERUN_TESTS)

# Looking after a results folder, and exporting models.
test-upkeep: dev
	$(RUN) pytest -m $(UNMARKED) $(UPKEEP_TESTS)

# The tiers medium and paper in miniature, crashes, and Slurm. The last need a cluster, named by BENCH_TEST_SLURM.
test-scale: dev
	$(RUN) pytest -m $(UNMARKED) $(SCALE_TESTS)

# These need an engine, named by DOCKER_HOST.
test-containers: dev
	$(RUN) pytest -m "(containers or conformance) and not (apptainer or pretrained)"

# These need that engine too, and apptainer on PATH. One needs a cluster, named by BENCH_TEST_SLURM.
test-apptainer: dev
	$(RUN) pytest -m apptainer tests/harness/runtimes tests/harness/runner/scale

# These download weights.
test-pretrained: neural
	$(RUN) pytest -m pretrained

# These install the environment of the bundled metrics, and download a small model.
test-metrics: dev
	$(RUN) pytest -m metrics

# The toolkit under AddressSanitizer and UBSan.
test-sanitized: dev
	tools/sanitized address

# Every dependency at its lower bound, in an environment of its own. It needs Python 3.11.
test-lowest:
	$(PYTHON) -IS tools/lowest.py
	$(MAKE) --keep-going --assume-old=dev --assume-old=neural RUN="build/lowest/bin/python -m" \
	  test test-reports test-reruns test-upkeep test-scale test-neural

# Measures whatever has its data and peers, and writes the tables into the docs. See docs/measurements.md.
measurements: build
	$(MEASURE)

list-measurements: build
	@$(MEASURE) --list

# mypy reads torch's types.
lint: neural
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	.venv/bin/lint-imports --no-cache --no-logo
	$(RUN) mypy

format: dev
	$(RUN) ruff check --fix-only .
	$(RUN) ruff format .
