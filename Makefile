# Set-up, then the CMake presets. People who bring their own dependencies can use the presets directly.
JOBS ?= $(shell nproc)
CUDA_ARCH ?= $(or $(shell nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | grep -m1 '^[0-9]' | tr -d .),90)
CMAKE_FLAGS ?=
# For the host's code in the CUDA build. The device's is always fully optimised.
CUDA_HOST_FLAGS ?= -O3
# The host's instruction set in the CUDA build.
CUDA_CPU ?= native
# The release over which `make bench` shows the gains.
BENCH_AGAINST ?= 03f5630
CACHE = $(shell bash -c '. scripts/common.sh; echo $$cache')
MPIEXEC ?= OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1 mpiexec

bindings = -DGEOKOS_BUILD_FORTRAN=ON -DGEOKOS_BUILD_PYTHON=ON -DPython_EXECUTABLE="$(CACHE)/python/bin/python"
configure = cmake --preset $(1) --log-level=WARNING $(CMAKE_FLAGS) $(2) >/dev/null
build = cmake --build --preset $(1) --parallel $(JOBS) $(if $(2),--target $(2))

.PHONY: all demo test sanitize-build sanitize fuzz cuda hip sycl test-cuda gpu-bundle portability lint api bench bench-cuda package clean
.NOTPARALLEL:

all:
	@scripts/setup.sh build
	@$(call configure,release)
	@$(call build,release,geokos_command)

demo: all
	@scripts/demo.sh

test:
	@scripts/setup.sh test
	@$(call configure,release,$(bindings))
	@$(call build,release)
	@ctest --preset release --parallel $(JOBS)

sanitize-build:
	@scripts/setup.sh build
	@$(call configure,sanitize)
	@$(call build,sanitize,kernel_tests)

sanitize: sanitize-build
	@ctest --preset sanitize --parallel $(JOBS)

fuzz:
	@scripts/setup.sh fuzz
	@scripts/fuzz.sh $(FUZZ_SECONDS)

cuda: all
	@scripts/setup.sh cuda $(CUDA_ARCH)
	@$(call configure,cuda,-DGEOKOS_CUDA_ARCH=$(CUDA_ARCH) -DGEOKOS_CPU=$(CUDA_CPU) -DCMAKE_CXX_FLAGS_RELEASE="$(CUDA_HOST_FLAGS) -DNDEBUG")
	@$(call build,cuda)

# These two take the site's Kokkos and its compiler, which CMAKE_FLAGS must name.
hip sycl:
	@$(call configure,$@)
	@$(call build,$@)

test-cuda: cuda
	@scripts/setup.sh test
	@$(call configure,release,$(bindings))
	@$(call build,release,geokos_command geokos_python on_gpu)
	@scripts/test-cuda.sh

gpu-bundle: CUDA_CPU = x86-64-v3
gpu-bundle: cuda
	@$(call build,cuda,bundle_programs)
	@scripts/gpu-bundle.sh

portability:
	@scripts/portability/run.sh $(ROUTES)

lint:
	@scripts/setup.sh lint
	@$(call configure,lint,$(bindings))
	@scripts/lint.sh

api:
	@scripts/setup.sh api
	@scripts/api.sh

bench: export GEOKOS_RATIOS = $(CURDIR)/build/ratios.jsonl
bench: export PYTHONPATH = $(CURDIR)/benchmarks:$(CURDIR)/build/release/python
bench: all
	@scripts/setup.sh bench
	@$(call configure,release,$(bindings))
	@$(call build,release,core_limits tdma_cube zm_chunks geokos_python)
	@rm -f $(GEOKOS_RATIOS)
	@LD_LIBRARY_PATH="$$LD_LIBRARY_PATH$${LD_LIBRARY_PATH:+:}$(CACHE)/peers/lib" "$(CACHE)/python/bin/python" benchmarks/kernels.py build/release/bin
	@OPENBLAS_NUM_THREADS=1 "$(CACHE)/python/bin/python" benchmarks/tdma/forms.py
	@build/release/bin/tdma_cube
	@$(MPIEXEC) -n 2 build/release/bin/tdma_cube
	@"$(CACHE)/peers/bin/python" benchmarks/gravity/peers.py build/release/bin/geokos
	@"$(CACHE)/peers/bin/python" benchmarks/gravity/jobs.py build/release/bin/geokos
	@"$(CACHE)/peers/bin/python" benchmarks/transport/peer.py build/release/bin/geokos
	@"$(CACHE)/python/bin/python" benchmarks/transport/ranks.py build/release/bin/geokos
	@"$(CACHE)/python/bin/python" benchmarks/rtm/hyperspectral.py build/release/bin/geokos
	@"$(CACHE)/python/bin/python" benchmarks/bindings/overheads.py build/release/bin
	@"$(CACHE)/python/bin/python" benchmarks/whole_runs.py build/release/bin/geokos
	@"$(CACHE)/python/bin/python" benchmarks/gains.py build/release/bin "$$(scripts/build-release.sh $(BENCH_AGAINST))"
	@"$(CACHE)/python/bin/python" benchmarks/ratios.py

bench-cuda: cuda
	@scripts/bench-cuda.sh

package:
	@scripts/setup.sh package
	@$(call configure,package)
	@$(call build,package)
	@cpack --config build/package/CPackConfig.cmake -B build/packages
	@"$(CACHE)/packaging/bin/python" packaging/make_wheel.py build/packages "$(CACHE)/kokkos-3.4.01-source/kokkos/LICENSE"

clean:
	rm -rf build
