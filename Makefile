PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check
NATIVE := $(wildcard src/pixprep/_native/*.* src/pixprep/_native/*/*)

# The same object files serve this install and asv's builds of each commit.
export PIXPREP_BUILD_CACHE := $(CURDIR)/.asv/objects

.PHONY: track serve test lint peers tools

track: $(VENV)/installed  ## Measure the latest commits and publish to html/
	@$(BIN)/pixtrack run $(ARGS)

serve: $(VENV)/installed  ## Serve html/ on the loopback address
	@$(BIN)/pixtrack serve $(ARGS)

test: $(VENV)/installed-dev  ## Run the tests
	$(BIN)/python -m pytest $(ARGS)

lint: $(VENV)/installed-dev  ## Check style and types
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

peers: $(VENV)/installed-peers  ## Install the rival libraries (several GB) and time them beside ours
	@$(BIN)/pixtrack peers $(ARGS)

tools:
	@sh tools/check-tools.sh "$(PYTHON)" "$(CXX)"

$(BIN)/pip: | tools
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: setup.cfg setup.py $(NATIVE) | $(BIN)/pip
	@echo "Installing pixprep into $(VENV)"
	@PIXPREP_REQUIRE_NATIVE=1 $(INSTALL) --editable .
	@touch $@

$(VENV)/installed-%: setup.cfg | $(VENV)/installed
	@echo "Installing the $* extra into $(VENV)"
	@PIXPREP_REQUIRE_NATIVE=1 $(INSTALL) --editable ".[$*]"
	@touch $@
