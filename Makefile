PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
MEC := $(BIN)/mec-rllib
OUT ?= runs/$(shell date +%Y%m%d-%H%M%S)
OUT := $(OUT)
KERNELS := $(shell grep -rlE '^@(kernel|inlined|lean)' mec_rllib --include='*.py')

.PHONY: install run test lint benchmark

install: .venv/.installed .venv/.compiled

.venv/.installed: .python-version pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

# Numba's cache does not notice a change in a function that a kernel calls from another file.
.venv/.compiled: $(KERNELS) | .venv/.installed
	find mec_rllib -name '*.nb[ic]' -delete
	$(MEC) plan face-recognition > /dev/null
	$(MEC) plan face-recognition --scenario phone-edge > /dev/null
	touch $@

# Meta-train, adapt to each of the paper's test families (name:tasks:width:density), and compare on a new draw.
# Then adapt to a device that is not what it believes. To stay near five minutes, each run has half its usual steps.
SHORT := --iterations 30 --set meta.decay_steps=300 --actors 0 $(TRAIN_OPTIONS)
TRUTH := --scenario examples/surprising-device.yaml

run: install
	@printf 'Training three policies, two at a time, for about three minutes.\n'
	@$(MAKE) --no-print-directory --jobs 2 --output-sync OUT=$(OUT) train-mtd3co-hidden train-mtd3co train-mtd3co-hidden-pooled
	@set -e; for family in sparse:20:0.8:0.4 wide:20:0.9:0.6 n30:30:0.6:0.6; do \
	  IFS=:; set -- $$family; unset IFS; \
	  printf '\n%s: %s tasks, width %s, density %s\n' $$1 $$2 $$3 $$4; \
	  $(MEC) generate $(OUT)/$$1/seen --tasks $$2 --width $$3 --density $$4 --count 100 --seed 1 > /dev/null; \
	  $(MEC) generate $(OUT)/$$1/unseen --tasks $$2 --width $$3 --density $$4 --count 100 --seed 2 > /dev/null; \
	  $(MEC) adapt $(OUT)/mtd3co $(OUT)/$$1/seen --iterations 5 --out $(OUT)/$$1/adapted; \
	  $(MEC) evaluate $(OUT)/$$1/unseen --out $(OUT)/$$1/comparison --solver greedy --solver heft --solver lookahead \
	    --solver meta-policy=$(OUT)/mtd3co --solver adapted=$(OUT)/$$1/adapted --solver exact --solver search; \
	done
	@printf '\nA device with a slower link than it believes, which cares more for energy than it believes\n'
	@set -e; for run in hidden hidden-pooled; do \
	  $(MEC) adapt $(OUT)/mtd3co-$$run $(OUT)/sparse/seen $(TRUTH) --episodes 8 --out $(OUT)/device/$$run; \
	done
	@PYTHONPATH=examples $(MEC) evaluate $(OUT)/sparse/unseen $(TRUTH) --out $(OUT)/device/comparison --baseline exact \
	  --solver meta-before=$(OUT)/mtd3co-hidden --solver meta-after-8=$(OUT)/device/hidden \
	  --solver pooled-before=$(OUT)/mtd3co-hidden-pooled --solver pooled-after-8=$(OUT)/device/hidden-pooled \
	  --solver search-on-belief=believing:search --solver search-on-truth=search --solver exact
	@$(MEC) plan $(OUT)/sparse/unseen/graph-000.json --solver $(OUT)/sparse/adapted --plot $(OUT)/gantt.png > /dev/null
	@printf '\nThe learning curve is %s, and a plan is drawn in %s.\n' $(OUT)/mtd3co/curve.png $(OUT)/gantt.png

train-%:
	$(MEC) train $* --out $(OUT)/$* $(SHORT)

test: install
	$(BIN)/pytest --numprocesses 2 --dist worksteal

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: install
	$(BIN)/python -m benchmarks
