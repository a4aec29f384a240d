PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
INSTALLED := .venv/.installed
PORT ?= 8786
BENCHMARKS ?= kernel nearest cooccurrences ingest audio serving search interfaces refresh \
	quality variations sampling script cluster scale

.PHONY: demo test installs lint ui cluster bench lock

demo: $(INSTALLED)
	$(BIN)/itemrec demo data

test: $(INSTALLED)
	$(BIN)/pytest --numprocesses 2

# From a wheel and from the last commit's git URL; INSTALLS=wheel picks the first.
installs: $(INSTALLED)
	$(BIN)/pytest itemrec_tests/check_installs.py -k "$(INSTALLS)"

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# The project that ITEMREC_PROJECT names, else the demo.
ui: $(if $(ITEMREC_PROJECT),$(INSTALLED),demo)
	$(BIN)/itemrec -C "$(or $(ITEMREC_PROJECT),data)" ui

cluster: $(INSTALLED)
	@$(BIN)/python -m itemrec_assets.project.local_cluster --port $(PORT)

bench: $(INSTALLED)
	@for name in $(BENCHMARKS); do \
		printf '\n## %s\n\n' $$name && $(BIN)/python -m benchmarks.$$name || exit; \
	done

lock: $(INSTALLED)
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --upgrade \
		--no-header --no-annotate --quiet --output-file requirements.lock

$(INSTALLED): pyproject.toml requirements.lock .python-version
	$(PYTHON) -m venv --clear .venv
	$(BIN)/pip install --quiet --constraint requirements.lock uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode \
		--requirement requirements.lock --editable .
	touch $@
