PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --no-compile --disable-pip-version-check --constraint tools/constraints.txt
ALL_EXTRAS := dev,torch,tensorflow,models,peers
CDN := tests/pixtrack/site/cdn
PYTEST := $(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile
# The range of the library's last five commits. To save time, `track` gives its second environment only the two ends.
LATEST = $(shell git rev-list --first-parent -6 HEAD -- src/pixprep setup.py)
TRACKED = $(if $(word 6,$(LATEST)),$(word 5,$(LATEST))^..)$(firstword $(LATEST))
NATIVE := $(shell find src/pixprep/_native -type f)

# The same object files serve this install and asv's builds of each commit.
export PIXPREP_BUILD_CACHE := $(CURDIR)/.asv/objects
# Packages are installed without bytecode. Were it never written, each process would compile all that it imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: track serve test test-all test-gpu sanitize test-libjpeg3 test-aarch64 lint peers figures study-figures
.PHONY: tools test-tools browser actionlint

track: $(VENV)/installed  ## Measure the headline benchmarks at the latest commits, and publish to html/
	@$(BIN)/python -c 'import pixprep; print("Kernels: {isa}. JPEG decoder: {jpeg}".format(**pixprep.info()))'
	@$(BIN)/pixtrack run --headline --budget 3 $(ARGS)
	@$(if $(ARGS),,$(BIN)/pixtrack run --headline --budget 3 --env numpy1 --steps 2 --no-bisect $(TRACKED))

serve: $(VENV)/installed  ## Serve html/ on the loopback address
	@$(BIN)/pixtrack serve $(ARGS)

test: $(VENV)/installed-dev  ## Run the tests, but for those marked slow
	$(PYTEST) -m "not slow" $(ARGS)

test-all: test-tools $(VENV)/installed-all $(VENV)/for-albumentations $(VENV)/older-releases  ## Every test, with nothing skipped (several GB)
	PIXPREP_TEST_ALL=1 $(PYTEST) $(ARGS)

test-gpu: $(VENV)/installed-torch $(VENV)/installed-dev  ## On a CUDA GPU: torch's tests, then timings beside torch.compile
	@$(BIN)/python -c 'import sys, torch; sys.exit(None if torch.cuda.is_available() else "torch finds no CUDA device")'
	PIXPREP_TEST_ALL=1 $(BIN)/python -m pytest tests/pixprep/backends -k "not tensorflow"
	$(BIN)/python -m benchmarks.gpu $(ARGS)

sanitize:  ## The property tests, built with Clang under AddressSanitizer and UBSan
	sh tools/sanitize.sh $(PYTHON) $(ARGS)

test-libjpeg3: $(VENV)/installed-dev  ## The JPEG tests, against the release of libjpeg-turbo that the wheels have
	sh tools/test-libjpeg3.sh $(BIN)/python $(ARGS)

test-aarch64: $(VENV)/installed-dev  ## The property tests, cross-compiled and run under qemu-user
	sh tools/test-aarch64.sh $(BIN)/python $(ARGS)

lint: $(VENV)/installed-dev  ## Check style, types and the layers of imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

peers: $(VENV)/installed-peers $(VENV)/for-albumentations  ## Install the rival libraries (several GB) and time them beside ours
	@$(BIN)/pixtrack peers $(ARGS)

figures: $(VENV)/installed-peers $(VENV)/for-albumentations  ## The contests alone, and rewrite their figures in docs/performance.md
	@$(BIN)/pixtrack peers --only contests --figures docs/performance.md $(ARGS)

study-figures: $(VENV)/installed-peers $(VENV)/for-albumentations  ## The studies alone, and rewrite their figures in docs/studies.md
	@$(BIN)/pixtrack peers --only studies --figures docs/studies.md $(ARGS)

tools:
	@sh tools/check-tools.sh "$(PYTHON)" "$(CXX)"

test-tools: actionlint $(CDN)/node_modules

browser:
	@sh tools/install-browser.sh

actionlint: | $(BIN)/pip
	@sh tools/install-actionlint.sh $(VENV)

$(CDN)/node_modules: $(CDN)/package.json | browser
	npm install --prefix $(CDN) --no-package-lock --ignore-scripts --no-audit --no-fund --loglevel=error
	@touch $@

$(BIN)/pip: | tools
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: setup.cfg setup.py $(NATIVE) | $(BIN)/pip
	@echo "Installing pixprep into $(VENV)"
	@PIXPREP_REQUIRE_NATIVE=1 $(INSTALL) --editable .
	@touch $@

$(VENV)/installed-%: setup.cfg | $(VENV)/installed
	@echo "Installing the $* extra into $(VENV)"
	@PIXPREP_REQUIRE_NATIVE=1 $(INSTALL) --editable ".[$(subst all,$(ALL_EXTRAS),$*)]"
	@touch $@ $(if $(filter all,$*),$(VENV)/installed-dev)

# A rival that pins an older release of another rival. See benchmarks/rivals/bench_augment.py.
$(VENV)/for-albumentations: | $(VENV)/installed
	@$(INSTALL) --no-deps albumentations==2.0.8
	@$(INSTALL) --no-deps --target $@ albucore==0.0.24 simsimd stringzilla

# The second releases with which `accelerate` is tested. Only their Python is used.
$(VENV)/older-releases: | $(VENV)/installed
	@$(BIN)/python -m pip install --quiet --no-compile --disable-pip-version-check --no-deps --target $@ torchvision==0.20.1 timm==0.9.16
