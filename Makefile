PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python pip
# As pip does. Where Python can't write bytecode, each build and server would otherwise spend seconds on its imports.
BYTECODE := --compile-bytecode
GET_UV := install --quiet --disable-pip-version-check uv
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
	$(INSTALL) $(BYTECODE) --constraints requirements/dev.txt --editable '.[evaluate]'

peers: $(BIN)/uv
	$(INSTALL) $(BYTECODE) --constraints requirements/dev.txt --editable '.[peers]'

pins: $(BIN)/uv
	$(COMPILE) --extra dev --output-file requirements/dev.txt $(ARGS)
	$(COMPILE) --constraints requirements/dev.txt > requirements/runtime.txt
	$(COMPILE) --constraints requirements/dev.txt --extra text > requirements/text.txt

# Python's own pip, where it has one, saves the seconds that a new environment takes to set up another.
$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Reelkin needs Python 3.11 or later: try make PYTHON=python3.11")'
	$(PYTHON) -m venv --without-pip .venv
	$(PYTHON) -m pip --python $(BIN)/python $(GET_UV) 2>/dev/null || { $(PYTHON) -m venv .venv && $(BIN)/pip $(GET_UV); }

.venv/runtime.installed: BYTECODE := # the demo answers sooner if it compiles only what it imports
.venv/%.installed: requirements/%.txt pyproject.toml | $(BIN)/uv
	$(INSTALL) $(BYTECODE) --requirements $< --editable .
	@touch $@
