#pragma once
// On the host, Kokkos gets one kind of functor, which calls a kernel through a pointer once for each thread or team.
// A kernel that names no back end is thus compiled once for Serial and OpenMP, and so is Kokkos's own code for a
// launch.

#include <algorithm>
#include <string>

#include "geokos/core/borrowed.hpp"
#include "geokos/core/checked_launch.hpp"
#include "geokos/core/floating_point.hpp"

namespace geokos::detail {

/// One for each type of kernel, so that only the first launch allocates.
template <class Kernel>
const std::string& lasting_name(const char* label) {
  static const std::string name = label;
  return name;
}

using HostLoop = Borrowed<std::size_t, std::size_t>;

struct EvenShares {
  HostLoop loop;
  std::size_t items, shares;
  void operator()(int share) const { loop(items * share / shares, items * (share + 1) / shares); }
};

template <class Exec>
[[gnu::noinline]] void share_out(const std::string& name, const Exec& exec, std::size_t items, const HostLoop& loop) {
  const auto shares = static_cast<int>(std::min<std::size_t>(items, exec.concurrency()));
  checked_launch<Exec>(name.c_str(), [&] {
    Kokkos::parallel_for(name, Kokkos::RangePolicy<Exec, Kokkos::IndexType<int>>(exec, 0, shares),
                         EvenShares{loop, items, static_cast<std::size_t>(shares)});
  });
}

template <class Index, class Kernel>
struct LoopOverItems {
  const Kernel& kernel;
  void operator()(std::size_t first, std::size_t end) const {
    for (std::size_t item = first; item < end; ++item) kernel(static_cast<Index>(item));
  }
};

template <class Kernel>
struct ItemsOfLevels {
  const Kernel& kernel;
  int items, first_level;
  void operator()(int level) const {
    for (int i = 0; i < items; ++i) kernel(i, first_level + level);
  }
};

template <class Worker>
struct InDefaultEnvironment {
  const Worker& worker;
  void operator()(int thread) const {
    const DefaultFloatingPoint environment;
    worker(thread);
  }
};

/// kernel(i) for each i below `items`. It returns when all are done.
template <class Index, class Exec, class Kernel>
void loop_on_host(const char* label, const Exec& exec, Index items, const Kernel& kernel) {
  const LoopOverItems<Index, Kernel> loop{kernel};
  share_out(lasting_name<Kernel>(label), exec, std::max<Index>(items, 0), HostLoop(loop));
}

}  // namespace geokos::detail
