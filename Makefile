PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

.PHONY: demo test test-installs lint stubs docs bench

demo: .venv/installed
	$(BIN)/scorewire demo --out demo

test: .venv/installed-test
	$(BIN)/python -m pytest -n auto --dist worksteal

# Slow, so its file has a name that plain pytest does not collect.
test-installs: .venv/installed-test
	$(BIN)/python -m pytest tests/installs/check_installs.py

# mypy reads the types of Dask, which the test extra brings.
lint: .venv/installed-lint .venv/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

stubs:
	PYTHON=$(PYTHON) scripts/stubs.sh

docs: .venv/installed
	$(BIN)/python scripts/api_reference.py > docs/api.md

bench: .venv/installed-bench
	$(BIN)/python -m benchmarks

$(BIN)/pip:
	@command -v $(PYTHON) > /dev/null || { echo "$(PYTHON) is needed; give its path as make PYTHON=PATH" >&2; exit 1; }
	$(PYTHON) -m venv .venv

# pip does not compile an editable install, and without bytecode every start is slower.
define install
$(BIN)/pip install -q --disable-pip-version-check -e '$(1)'
$(BIN)/python -m compileall -q client server
@touch $@
endef

.venv/installed: pyproject.toml | $(BIN)/pip
	$(call install,.)

.venv/installed-%: pyproject.toml | $(BIN)/pip
	$(call install,.[$*])
	@touch .venv/installed

# Two pips must not write to one environment at once.
.NOTPARALLEL:
