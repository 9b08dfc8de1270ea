PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: compiled demo test test-desktop lint bench package

demo: $(READY)
	$(BIN)/hippoad predict --sample --out demo-result

# As pip leaves an installed copy. Where Python may not write bytecode, each start would compile anew.
compiled: $(READY)
	$(BIN)/python -m compileall -q HippoADLib

test: compiled
	$(BIN)/pytest --numprocesses 2 --dist loadgroup --no-loadscope-reorder

# make test-desktop SLICER=/path/to/Slicer PARTS="tutorial" drives the application itself.
test-desktop: $(READY)
	$(BIN)/python -m Testing.desktop "$(SLICER)" $(PARTS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# make bench HIPPODEEP="python hippodeep.py" ANTS="python n4_and_affine.py" PARTS="hippodeep steps"
bench: compiled
	$(BIN)/python -m Testing.Benchmarks --hippodeep "$(HIPPODEEP)" --ants "$(ANTS)" $(PARTS)

# make package MAC_REVISION=34567 also writes an archive for that build of Slicer for macOS.
package:
	$(PYTHON) -m Utilities.package $(if $(MAC_REVISION),--mac-revision $(MAC_REVISION))

$(READY): pyproject.toml constraints.txt Resources/requirements.txt
	test -d .venv || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@
