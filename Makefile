PYTHON ?= python3
BIN := .venv/bin
DESIGN ?= digits

.PHONY: run riscv accelerometer test lint bench

run: .venv/installed
	$(BIN)/bitquorum run "$(DESIGN)"

riscv: .venv/installed-dev
	$(BIN)/python examples/riscv/run.py

accelerometer: .venv/installed-ice40
	$(BIN)/python examples/accelerometer/run.py $(RECORDINGS)

# The tests start many short programs, which would each compile the source. Two workers already fill two cores.
test: .venv/installed-dev
	$(BIN)/python -m compileall -q bitquorum
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist worksteal

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# DATA is a folder of public data sets; docs/benchmarks.md lists them. ONLY picks benchmarks by name.
bench: .venv/installed-bench
	$(BIN)/python -m benchmarks $(if $(DATA),--data "$(DATA)") $(ONLY)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/installed-%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[$*]"
	touch $@ .venv/installed
