// A host that keeps our objects in globals, and ends Kokkos first.

#include <optional>

#include "geokos/core/dispatch.hpp"
#include "geokos/transport/convection.hpp"

namespace {

using Exec = Kokkos::DefaultExecutionSpace;

std::optional<geokos::Workspace<Exec>> workspace;
std::optional<geokos::Buffer<double, Exec>> buffer;
std::optional<geokos::transport::Plan<Exec>> plan;
std::optional<geokos::transport::ConvectiveMixing<Exec>> mixing;

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape): that fails the test
  using namespace geokos;
  if (!why_unavailable(backend_of<Exec>()).empty()) return 77;
  {
    const Runtime runtime(1);
    const auto globe = transport::Globe::of(transport::Globe::Kind::cubed_sphere, 2);
    workspace.emplace(Exec(), 1024);
    buffer.emplace(8);
    plan.emplace(Exec(), globe, 2);
    mixing.emplace(Exec(), Launch{}, globe.areas(), 2, 1, 9.8);
  }
  *buffer = {};
}
