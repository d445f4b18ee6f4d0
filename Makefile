PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet

.PHONY: demo test test-cpus compat lint bench

demo: $(VENV)/.core
	$(BIN)/nearkin fit example:wine -o wine.nearkin
	$(BIN)/nearkin predict wine.nearkin example:wine -o wine-predictions.csv
	@head -n 4 wine-predictions.csv

test: $(VENV)/.test
	$(BIN)/python -m pytest

# The search again, compiled for an x86 CPU with no more than SSE2, and for one with AVX2.
test-cpus: $(VENV)/.test
	NUMBA_CPU_NAME=generic $(BIN)/python -m pytest tests/search tests/kernels -k "not process"
	if grep -qs avx2 /proc/cpuinfo; then NUMBA_CPU_NAME=haswell NUMBA_CPU_FEATURES=+avx2,+fma \
		$(BIN)/python -m pytest tests/search tests/kernels -k "not process"; fi

# scikit-learn's own tests, from its installed package, with nearkin's classes swapped in.
compat: $(VENV)/.test
	$(BIN)/python -m pytest -c compat/pytest.ini

lint: $(VENV)/.test
	$(INSTALL) --group lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# ONLY="search predict" picks benchmarks. A peer that has no build for this CPU is left out.
bench: $(VENV)/.test
	$(INSTALL) --group bench
	for peer in scikit-learn-intelex faiss-cpu pykdtree sparse-dot-topn; do \
		$(INSTALL) --only-binary :all: $$peer || echo "Leaving out $$peer"; done
	$(BIN)/python -m benchmarks $(ONLY)

$(VENV)/.core: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) "pip>=25.1"
	$(INSTALL) --editable .
	touch $@

$(VENV)/.test: $(VENV)/.core
	$(INSTALL) --editable ".[dask,explore]" --group test
	touch $@
