# A front for CMake. docs/building.md lists the targets and the variables.
BUILD ?= build
JOBS ?= $(shell nproc)
CUDA ?= ON
PREFIX ?= /usr/local
PYTHON ?= python3
VENV = $(abspath $(BUILD))/venv-$(shell $(PYTHON) -c 'import sys; print(sys.implementation.cache_tag)')
export BUILD CUDA CUDA_ARCH IMAGE JOBS PYTHON

.PHONY: all demo install wheel test test-installs bench bundle lint clean development
.NOTPARALLEL:

define configure
cmake -S . -B $(BUILD) -G Ninja -DPIXKERN_CUDA=$(CUDA) \
  $(if $(CUDA_ARCH),-DCMAKE_CUDA_ARCHITECTURES='$(CUDA_ARCH)') $(1) $(CMAKE_FLAGS)
endef

all:
	@scripts/install-packages
	$(configure)
	cmake --build $(BUILD) -j $(JOBS) --target pixkern_cli draw_scene

demo: all
	@scripts/demo

install: all
	cmake --install $(BUILD) --prefix "$(PREFIX)"

wheel:
	@scripts/install-packages python3-dev python3-venv
	@VENV="$(VENV)" scripts/wheel

# Adds the tests, the benchmark and the Python package to the build folder, which remembers them.
development:
	@scripts/install-packages development
	@VENV="$(VENV)" scripts/install-python-tools test
	$(call configure,-DPIXKERN_DEVELOPMENT=ON -DPIXKERN_PYTHON=ON -DPython_EXECUTABLE="$(VENV)/bin/python")

test: development
	cmake --build $(BUILD) -j $(JOBS)
	ctest --test-dir $(BUILD) -j $(JOBS) --output-on-failure --no-tests=error
	PYTHONPATH="$(abspath $(BUILD))/python" "$(VENV)/bin/python" -m pytest -q

test-installs: all wheel
	@scripts/install-packages git pkg-config
	@tests/installs

bench: development
	cmake --build $(BUILD) -j $(JOBS) --target pixkern_bench
	$(BUILD)/pixkern_bench $(if $(IMAGE),--photo="$$IMAGE") $(ARGS)

bundle: development
	cmake --build $(BUILD) -j $(JOBS)
	@scripts/bundle

lint: development
	@VENV="$(VENV)" scripts/lint

clean:
	rm -rf $(BUILD)
