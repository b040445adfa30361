#pragma once
// Where and how kernels run, in plain values: configuration code includes this and none of Kokkos.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace geokos {

enum class Backend : std::uint8_t { serial, openmp, cuda, hip, sycl };
inline constexpr std::array all_backends{Backend::serial, Backend::openmp, Backend::cuda, Backend::hip, Backend::sycl};

/// What code outside `core` must know of a GPU back end.
struct GpuBackend {
  Backend backend;
  std::string_view hardware;                         ///< for messages
  int dlpack_device, dlpack_managed, dlpack_pinned;  ///< DLPack's numbers for the kinds of memory; 0 if it has none
  /// The array API's number for the default stream. SYCL has none, and its libraries number the GPUs each their own
  /// way.
  std::optional<int> default_stream;
};
inline constexpr std::array gpu_backends{GpuBackend{Backend::cuda, "an NVIDIA GPU", 2, 13, 3, 1},
                                         GpuBackend{Backend::hip, "an AMD GPU", 10, 0, 11, 0},
                                         GpuBackend{Backend::sycl, "a SYCL device", 14, 0, 0, std::nullopt}};

constexpr bool is_gpu(Backend backend) { return backend != Backend::serial && backend != Backend::openmp; }

/// Throws for a back end of the host.
const GpuBackend& gpu_backend(Backend backend);

/// The name of an environment variable of a back end: GEOKOS_CUDA_COMMAND for `cuda` and "COMMAND".
std::string variable_for(Backend backend, std::string_view suffix, std::string_view program = "geokos");

enum class LaunchShape : std::uint8_t {
  automatic,  ///< `cpu` on the host, `gpu` on a device
  cpu,        ///< SIMD packs of items, in scratch that stays in cache
  gpu,        ///< a scalar lane per item; also runs on the host
};

/// Results never depend on these.
struct Launch {
  LaunchShape shape = LaunchShape::automatic;
  int max_threads = 0;  ///< how many of the host's threads the `cpu` shape may use; 0 for all
};

/// Which end of the atmosphere index 0 is. Level indices in results follow it.
enum class LevelOrder : std::uint8_t { top_first, ground_first };

std::string_view name(Backend backend);
std::string_view name(LaunchShape shape);

/// The shape that runs for a request. Throws if the back end cannot run the one asked for.
LaunchShape resolve(LaunchShape shape, bool on_host);

/// Why this program cannot run the back end; empty if it can. Does not start Kokkos.
std::string why_unavailable(Backend backend);

/// What this build of geokos was compiled with.
struct BuildInfo {
  std::string kokkos_version;
  std::string instruction_set;
  int register_bits;
  int doubles_per_pack;
  bool with_cuda;
  std::optional<Backend> gpu{};  ///< a Kokkos holds at most one GPU back end
};
BuildInfo build_info();

/// Whether this build's compiler has fused a * b + c, so that its bits differ from other builds'. If so, this says it
/// on standard error. `Runtime` and the bindings call it; a program that starts Kokkos itself should too.
bool warn_of_contraction();

/// The number of threads in KOKKOS_NUM_THREADS, if that is set. Throws if it is no number.
std::optional<int> threads_in_kokkos_variable();

/// Starts Kokkos, and ends it, for a program that does not do so itself. One per process, after MPI has started.
class Runtime {
 public:
  /// Ranks of one node take the GPUs in turn, unless Kokkos's variables, such as KOKKOS_DEVICE_ID, choose.
  explicit Runtime(int host_threads, int rank_on_node = 0);
  ~Runtime();
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
};

/// The GPUs' names and sizes, separated by commas; empty without one.
std::string describe_devices();

/// Bytes free on the current GPU; 0 without one.
std::size_t free_device_bytes();
/// How many columns fill the current GPU; 0 without one.
std::size_t columns_that_fill_device();
/// How many of a node's ranks may share one of the GPUs that this process sees.
int ranks_on_device(int ranks_on_node);

/// Whether the GPU is the simulator of `tools/cudasim`, whose times mean nothing.
bool device_is_simulated();

}  // namespace geokos
