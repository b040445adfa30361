#pragma once
// Where and how kernels run, in plain values: configuration code includes this and none of Kokkos.

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace geokos {

enum class Backend : std::uint8_t { serial, openmp, cuda };
inline constexpr std::array all_backends{Backend::serial, Backend::openmp, Backend::cuda};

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

struct BuildInfo {
  std::string kokkos_version;
  std::string instruction_set;
  int register_bits;
  int doubles_per_pack;
  bool with_cuda;
};
BuildInfo build_info();

/// Starts Kokkos, and ends it, for a program that does not do so itself. One per process, after MPI has started.
class Runtime {
 public:
  /// Ranks of one node take the GPUs in turn.
  explicit Runtime(int host_threads, int rank_on_node = 0);
  ~Runtime();
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
};

/// The GPUs' names and sizes, separated by commas; empty without one.
std::string describe_devices();

/// Bytes free on the current GPU; 0 without one.
std::size_t free_device_bytes();

}  // namespace geokos
