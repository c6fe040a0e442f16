# A front for CMake. docs/building.md lists the targets and the variables.
BUILD ?= build
JOBS ?= $(shell nproc)
CUDA ?= ON
export BUILD IMAGE JOBS

.PHONY: all demo test bench bundle lint clean
.NOTPARALLEL:

# $(call configure,ON) includes the tests and the benchmark; once on, they stay on.
define configure
@scripts/install-packages $(if $(1),development)
cmake -S . -B $(BUILD) -G Ninja -DPIXKERN_CUDA=$(CUDA) \
  $(if $(1)$(wildcard $(BUILD)/tests),-DPIXKERN_DEVELOPMENT=ON,-DPIXKERN_DEVELOPMENT=OFF) \
  $(if $(CUDA_ARCH),-DCMAKE_CUDA_ARCHITECTURES='$(CUDA_ARCH)') $(CMAKE_FLAGS)
endef

all:
	$(call configure)
	cmake --build $(BUILD) -j $(JOBS) --target pixkern_cli draw_scene

demo: all
	@scripts/demo

test:
	$(call configure,ON)
	cmake --build $(BUILD) -j $(JOBS)
	ctest --test-dir $(BUILD) -j $(JOBS) --output-on-failure --no-tests=error

bench:
	$(call configure,ON)
	cmake --build $(BUILD) -j $(JOBS) --target pixkern_bench
	$(BUILD)/pixkern_bench $(if $(IMAGE),--photo="$$IMAGE") $(ARGS)

bundle:
	$(call configure,ON)
	cmake --build $(BUILD) -j $(JOBS)
	@scripts/bundle

lint:
	$(call configure,ON)
	@scripts/lint

clean:
	rm -rf $(BUILD)
