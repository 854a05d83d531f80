PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: demo test bench results

$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@

demo: $(READY)
	rm -rf out/demo
	$(BIN)/calib run examples/demo.toml --out out/demo

test: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest --numprocesses 2 --dist worksteal

bench: $(READY)
	$(BIN)/python -m pip install --quiet mlxtend
	$(BIN)/python benchmarks/grid.py

results: $(READY)
	$(BIN)/python -m calib_experiments
