PYTHON ?= python3
BIN := .venv/bin
# Deno only formats and lints the scripts and styles.
DENO := DENO_NO_UPDATE_CHECK=1 $(BIN)/deno
# One thread a process: the tests run side by side.
TEST_ENV := OMP_NUM_THREADS=1 PATH="$(CURDIR)/$(BIN):$$PATH"

.PHONY: setup lab docs export lint test-chapters test test-full example-run bench

setup: .venv/.installed

.venv/.installed: settings.ini setup.py pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@

lab: setup
	$(BIN)/jupyter lab --ip=localhost --ServerApp.root_dir=. $(LAB_FLAGS) nbs/index.ipynb

docs: setup
	$(TEST_ENV) python book/build_book.py $(DOCS_FLAGS)

export: setup
	$(BIN)/ruff format --quiet .
	$(DENO) fmt --quiet
	$(BIN)/jupyter nbconvert --log-level WARN --clear-output $$(find nbs -name "*.ipynb" -not -path "*/.*")
	$(BIN)/nbdev-clean
	$(BIN)/python scripts/export.py

lint: setup
	$(BIN)/ruff format --check --quiet .
	$(BIN)/ruff check --quiet .
	$(DENO) fmt --check --quiet
	$(DENO) lint --quiet
	$(BIN)/mypy
	$(BIN)/python scripts/export.py --check

test-chapters: setup
	$(TEST_ENV) nbdev-test nbs/library --n-workers 0

test: setup
	$(MAKE) --jobs 2 lint test-chapters
	$(TEST_ENV) pytest -n 2 --dist loadfile $(PYTEST_FLAGS)

test-full:
	$(MAKE) test PYTEST_FLAGS=--full

example-run: setup
	$(BIN)/daat train --device cpu --out data/example_run --overwrite --no-report
	for method in natural at; do \
		$(BIN)/daat train --method $$method --device cpu --out runs/example-$$method --overwrite --no-report && \
		cp runs/example-$$method/weights/0015.safetensors data/example_models/$$method.safetensors || exit 1; \
	done

# torchattacks pins an old `requests` that would break JupyterLab.
bench: setup
	$(BIN)/python -m pip install --quiet --no-deps torchattacks
	$(BIN)/python -m pip install --quiet adversarial-robustness-toolbox
	$(BIN)/python benchmarks/speed.py
