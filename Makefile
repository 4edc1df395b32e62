PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python
COMPILE := $(BIN)/uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --no-header --no-annotate

.PHONY: demo test lint install peers pins

demo: .venv/runtime.installed
	$(BIN)/reelkin demo $(ARGS)

test: .venv/dev.installed
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

lint: .venv/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: $(BIN)/uv
	$(INSTALL) --constraints requirements/dev.txt --editable '.[evaluate]'

peers: $(BIN)/uv
	$(INSTALL) --constraints requirements/dev.txt --editable '.[peers]'

pins: $(BIN)/uv
	$(COMPILE) --extra dev --output-file requirements/dev.txt $(ARGS)
	$(COMPILE) --constraints requirements/dev.txt > requirements/runtime.txt

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Reelkin needs Python 3.11 or later: try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check uv

.venv/%.installed: requirements/%.txt pyproject.toml | $(BIN)/uv
	$(INSTALL) --requirements $< --editable .
	@touch $@
