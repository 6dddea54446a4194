PYTHON ?= python3
BIN := .venv/bin
# Deno only formats and lints the scripts and styles.
DENO := DENO_NO_UPDATE_CHECK=1 $(BIN)/deno
# One thread a process: the tests run side by side.
TEST_ENV := OMP_NUM_THREADS=1 PATH="$(CURDIR)/$(BIN):$$PATH"
# A file's tests stay in one process, where they share its fixtures.
PYTEST = $(TEST_ENV) pytest -n 2 --dist loadfile $(PYTEST_FLAGS)

LISTS := settings.ini setup.py pyproject.toml

# CPU=1 takes PyTorch without NVIDIA's libraries. TORCH_INDEX takes any other build, such as one for an older GPU.
TORCH_INDEX ?= $(if $(filter 1,$(CPU)),https://download.pytorch.org/whl/cpu)
CPU_HINT := if [ "$$(uname)" = Linux ] && ! command -v nvidia-smi >/dev/null; then \
	echo "No NVIDIA GPU was found. To skip 4 GB of its libraries, press Ctrl-C and run: make lab CPU=1"; fi
# Most installed modules are never imported, so each is compiled on first use. The result must then be kept.
PIP_INSTALL := $(BIN)/python -m pip install --no-compile
unexport PYTHONDONTWRITEBYTECODE
# uv is the faster installer. UV= asks for pip all the same.
UV ?= $(shell command -v uv)
INSTALL := $(if $(UV),$(UV) pip install --python $(BIN)/python,$(PIP_INSTALL))

.PHONY: setup lab docs export lint test-chapters test test-integration test-full test-colab test-oldest example-run bench gpu-check

setup: .venv/.installed

$(BIN)/python:
	$(PYTHON) -m venv .venv

# All that the library and the tour need.
.venv/.runtime: $(LISTS) | $(BIN)/python
	$(if $(TORCH_INDEX),$(INSTALL) torch torchvision --index-url $(TORCH_INDEX),@$(CPU_HINT))
	$(if $(UV),,@echo "Installing with pip, whose last step may be silent for a minute. With uv on the PATH it is faster.")
	$(INSTALL) --editable .
	touch $@

# That, and the tools. This is pip's work even where there is uv, which would ignore a build machine's pip.conf.
.venv/.installed: $(LISTS) | $(BIN)/python
	$(if $(TORCH_INDEX),$(PIP_INSTALL) torch torchvision --index-url $(TORCH_INDEX))
	$(PIP_INSTALL) --editable ".[dev]"
	touch .venv/.runtime $@

lab: .venv/.runtime
	$(BIN)/jupyter lab --ip=localhost --ServerApp.root_dir=. $(LAB_FLAGS) nbs/index.ipynb

docs: setup
	$(TEST_ENV) python book/build_book.py $(DOCS_FLAGS)

export: setup
	$(BIN)/ruff format --quiet .
	$(DENO) fmt --quiet
	$(BIN)/python scripts/export.py

lint: setup
	$(BIN)/ruff format --check --quiet .
	$(BIN)/ruff check --quiet .
	$(DENO) fmt --check --quiet
	$(DENO) lint --quiet
	$(BIN)/mypy
	$(BIN)/python scripts/export.py --check

test-chapters: setup
	$(TEST_ENV) python scripts/run_chapters.py nbs/library

test: setup
	$(MAKE) --jobs 2 lint test-chapters
	$(PYTEST) -m "not integration"

# Browsers, kernels, killed processes, packaging and outside libraries.
test-integration: setup
	$(PYTEST) -m integration

test-full:
	$(MAKE) test test-integration PYTEST_FLAGS=--full

# Two more environments, for which uv fetches the Python. The tests chosen are those that lean most on other packages.
ENVS ?= .envs
TEST_TOOLS := pytest hypothesis playwright nbclient
TELLING_TESTS := $(addprefix tests/test_,$(addsuffix .py,\
	attack_engine data_files data_transfer device_platforms doctor fast_path fp16 method_formulas on_disk resume \
	run_folder training_lab widget_shell))

# First Colab's packages, and then ours as a user there installs it.
$(ENVS)/colab/.installed: $(LISTS) tests/colab_versions.txt
	uv venv --allow-existing --python 3.13 $(@D)
	uv pip install --python $(@D) --requirement tests/colab_versions.txt $(TEST_TOOLS)
	$(@D)/bin/python -m pip install --no-compile --editable .
	touch $@

$(ENVS)/oldest/.installed: $(LISTS)
	uv venv --allow-existing --python 3.11 $(@D)
	uv pip install --python $(@D) --resolution lowest-direct --editable .
	uv pip freeze --python $(@D) --exclude-editable > $(@D)/floors.txt
	uv pip install --python $(@D) --constraint $(@D)/floors.txt $(TEST_TOOLS)
	touch $@

test-colab: $(ENVS)/colab/.installed
	OMP_NUM_THREADS=1 $(<D)/bin/python -m pytest --colab -m "colab or not browser" $(PYTEST_FLAGS) \
		tests/test_colab.py tests/test_browser_widgets.py $(TELLING_TESTS)

test-oldest: $(ENVS)/oldest/.installed
	OMP_NUM_THREADS=1 $(<D)/bin/python -m pytest -m "not browser" $(PYTEST_FLAGS) $(TELLING_TESTS)

example-run: setup
	$(BIN)/daat train --device cpu --out data/example_run --overwrite --no-report
	for method in natural at; do \
		$(BIN)/daat train --method $$method --device cpu --out runs/example-$$method --overwrite --no-report && \
		cp runs/example-$$method/weights/0008.safetensors data/example_models/$$method.safetensors || exit 1; \
	done

# It installs nothing, so that it needs no network. Without .venv it uses the Python that is there.
gpu-check:
	$(if $(wildcard $(BIN)/python),$(BIN)/python,$(PYTHON)) benchmarks/gpu_check.py $(CHECK_FLAGS)

# torchattacks pins an old `requests` that would break JupyterLab.
bench: setup
	$(BIN)/python -m pip install --quiet --no-deps torchattacks
	$(BIN)/python -m pip install --quiet adversarial-robustness-toolbox
	$(BIN)/python benchmarks/speed.py
	$(BIN)/python benchmarks/user_waits.py
