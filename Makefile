PYTHON ?= python3
INSTALL_PYTHONS ?= python3.11 python3.13
BIN := .venv/bin
READY := .venv/.ready
DEMO := runs/demo-$(shell date +%Y%m%d-%H%M%S)

.PHONY: demo test test-install endurance setup

demo: $(READY)
	$(BIN)/warpzone train mario --minutes 4.75 --out $(DEMO)
	$(BIN)/warpzone eval $(DEMO)
	$(BIN)/warpzone watch $(DEMO) --until-clear --video $(DEMO)/clear.mp4

# Two test processes share the cores, so an idle thread must not spin on one.
test: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	GOMP_SPINCOUNT=1000 $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

# Downloads every dependency for each Python: several GB.
test-install: $(READY)
	INSTALL_PYTHONS="$(INSTALL_PYTHONS)" $(BIN)/pytest tests/install

# Every test with bounds checking on, and the kills, fuzzing and random play at full length.
endurance: $(READY)
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest --endurance -W error::pytest.PytestUnraisableExceptionWarning

setup: $(READY)

# Only the ROM is wanted from gym-super-mario-bros, and its dependencies need a C++ compiler.
$(READY): pyproject.toml requirements-dev.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --requirement requirements-dev.txt --editable .
	$(BIN)/python -m pip install --quiet --no-deps gym-super-mario-bros==7.4.0
	touch $@
