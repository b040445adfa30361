# `run` calls this in a copy of the folder, in the cache.
CUDA := $(abspath $(dir $(realpath $(shell command -v nvcc)))..)
INCLUDE := $(patsubst %/cuda_runtime_api.h,%,$(firstword $(wildcard $(CUDA)/include/cuda_runtime_api.h /usr/include/cuda_runtime_api.h)))
CUDART := libcudart.so.$(shell awk '/define CUDART_VERSION/ { print int($$3 / 1000) }' $(INCLUDE)/cuda_runtime_api.h)
CUFFT := libcufft.so.$(shell awk '/define CUFFT_VER_MAJOR/ { print $$3 }' $(INCLUDE)/cufft.h)
CXXFLAGS = -std=c++20 -O1 -fPIC -fno-strict-aliasing -fno-semantic-interposition -Wall -Wextra -isystem $(INCLUDE)

# Its own libstdc++ keeps the simulator away from a program's operator new, whose calls tests count.
../$(CUDART): $(patsubst %.cpp,%.o,$(wildcard *.cpp)) unsupported.o
	echo '$(CUDART) { global: cuda*; __cuda*; sim_*; local: *; }; $(CUFFT) { global: cufft*; };' >exports.map
	$(CXX) -shared -static-libstdc++ -Wl,-soname,$(CUDART),--version-script=exports.map,-z,nodelete -o $@ $^ -ldl
	ln -sf $(CUDART) ../$(CUFFT)
	ln -sf $(CUDART) ../libcuda.so.1
	# Empty, so that NVIDIA's cannot be loaded.
	cd .. && touch $(notdir $(wildcard $(CUDA)/lib64/libcusparse.so.* $(CUDA)/lib64/libcublas.so.*)) .

access.o grid.o counters.o races.o: CXXFLAGS += -O2
services.o: CXXFLAGS += -frounding-math

# Every other function of the two libraries is a fault.
unsupported.c:
	{ echo 'void sim_unsupported_call(const char*);'; \
	  { sed -nE 's/.*(CUDARTAPI|CUFFTAPI) +(cu\w+) *\(.*/\2/p' $(INCLUDE)/cuda_runtime_api.h $(INCLUDE)/cufft.h; \
	    echo __cudaRegisterManagedVar; } | sort -u | \
	  sed 's/.*/__attribute__((weak)) void &(void) { sim_unsupported_call("&"); }/'; } >$@

unsupported.o: CFLAGS = -fPIC
