#include "geokos/core/backend.hpp"

#include "geokos/core/error.hpp"

namespace geokos {

std::string_view name(Backend backend) {
  constexpr std::array<std::string_view, all_backends.size()> names{"serial", "openmp", "cuda", "hip", "sycl"};
  return names.at(static_cast<std::size_t>(backend));
}

const GpuBackend& gpu_backend(Backend backend) {
  for (const GpuBackend& each : gpu_backends) {
    if (each.backend == backend) return each;
  }
  fail("the back end '", name(backend), "' has no GPU");
}

std::string variable_for(Backend backend, std::string_view suffix, std::string_view program) {
  std::string variable = concat(program, "_", name(backend), "_", suffix);
  for (char& letter : variable) letter = letter == '-' ? '_' : static_cast<char>(std::toupper(letter));
  return variable;
}

std::string_view name(LaunchShape shape) {
  constexpr std::array<std::string_view, 3> names{"auto", "cpu", "gpu"};
  return names.at(static_cast<std::size_t>(shape));
}

LaunchShape resolve(LaunchShape shape, bool on_host) {
  if (shape == LaunchShape::automatic) return on_host ? LaunchShape::cpu : LaunchShape::gpu;
  if (shape == LaunchShape::cpu && !on_host)
    fail("the launch shape 'cpu' cannot run on a GPU; expected 'gpu' or 'auto'");
  return shape;
}

}  // namespace geokos
