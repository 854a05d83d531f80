PYTHON ?= python3
SEED ?= 0
BIN := .venv/bin
READY := .venv/.ready
UV := $(BIN)/uv
LOWEST := build/lowest
# The bootstrap's tests are slow, and their Brier score of many classes needs a newer scikit-learn than cvcalib does.
QUICK_TESTS := --ignore tests/significance/bootstrap tests/significance tests/tabular tests/score_files tests/results tests/comparing \
	tests/engine/test_executors.py tests/engine/test_machine_limits.py tests/storage

.PHONY: demo test lint pytest test-lowest docs bench results

$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@

demo: $(READY)
	rm -rf out/demo
	$(BIN)/calib run examples/demo.toml --out out/demo

# The linters use one core, so they run beside the tests.
test: $(READY)
	$(MAKE) --no-print-directory --jobs 2 lint pytest

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

pytest: $(READY)
	$(BIN)/pytest --numprocesses 2 --dist worksteal

# The lowest version of each dependency that pyproject.toml allows. Numba's cache holds one version's code at a time.
test-lowest: $(READY)
	$(UV) venv --quiet --clear --python $(PYTHON) $(LOWEST)
	$(UV) pip install --quiet --python $(LOWEST) --resolution lowest-direct --editable ".[test]"
	NUMBA_CACHE_DIR=$(abspath $(LOWEST))/numba $(LOWEST)/bin/pytest --quiet --disable-warnings $(QUICK_TESTS)

docs: $(READY)
	rm -rf build/site build/doctrees
	$(BIN)/sphinx-build --quiet --fail-on-warning --jobs auto --conf-dir docs --doctree-dir build/doctrees . build/site
	@echo "Open build/site/index.html"

bench: $(READY)
	$(BIN)/python -m pip install --quiet mlxtend lightgbm
	$(BIN)/python benchmarks/grid.py --seed $(SEED)

results: $(READY)
	$(BIN)/python -m calib_experiments
