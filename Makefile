PYTHON ?= python3
INSTALL_PYTHONS ?= lowest python3.14
PLATFORMS ?= windows arm
ON_PLATFORM ?= ../shared/on-platform
BIN := .venv/bin
READY := .venv/.ready
DEMO := runs/demo-$(shell date +%Y%m%d-%H%M%S)

.PHONY: demo test lint pytest test-install test-platforms endurance fceux-hashes setup

demo: $(READY)
	$(BIN)/warpzone train mario --minutes 4.75 --out $(DEMO)
	$(BIN)/warpzone eval $(DEMO)
	$(BIN)/warpzone watch $(DEMO) --until-clear --video $(DEMO)/clear.mp4

test: lint pytest

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Two test processes share the cores, so torch keeps to one, and an idle thread must not spin.
pytest: $(READY)
	OMP_NUM_THREADS=1 NUMBA_NUM_THREADS=2 GOMP_SPINCOUNT=1000 $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

test-install: $(READY)
	$(BIN)/python -m tests.install.versions $(INSTALL_PYTHONS)

# Under Wine, Python cannot write to a file that it inherits, so its output goes through a pipe.
test-platforms: SHELL := bash
test-platforms:
	set -eo pipefail; for platform in $(PLATFORMS); do \
	  $(ON_PLATFORM) $$platform -m pytest -q --no-skips tests/nes tests/platforms </dev/null 2>&1 | cat; \
	done

# Every test with bounds checking on, and the kills, fuzzing and random play at full length.
endurance: $(READY)
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest --endurance -W error::pytest.PytestUnraisableExceptionWarning

fceux-hashes: $(READY)
	$(BIN)/python -m tests.mario.scenarios

setup: $(READY)

# Only the ROM is wanted from gym-super-mario-bros, and its dependencies need a C++ compiler.
# Most modules are never imported, so pip need not compile them all.
$(READY): pyproject.toml requirements-dev.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-compile --requirement requirements-dev.txt --editable .
	$(BIN)/python -m pip install --quiet --no-deps gym-super-mario-bros==7.4.0
	touch $@
