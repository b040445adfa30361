#pragma once
// A Kokkos with a GPU back end cannot start without a GPU, so each such back end lives in a program of its own, named
// geokos-BACKEND. This program always starts, and hands over to that one when it is wanted and works.

#include <optional>
#include <string>
#include <vector>

#include "geokos/core/backend.hpp"

namespace geokos::driver {

/// If the only argument is --probe-BACKEND, prints the devices or why the back end cannot run, and then this program's
/// identity. Returns the exit code: 0 if it can run, else 2.
std::optional<int> answer_probe(const std::vector<std::string>& arguments);

struct Availability {
  bool available;
  std::string detail;     ///< the devices, or else what is missing and how to get it
  bool is_stale = false;  ///< there is a GPU, but its program is of another version
};

/// Counts the builds for GPUs as parts of this program.
Availability availability(Backend backend);
void require_available(Backend backend);

/// The GPU back end that `auto` takes, if any works. Warns of one that is passed over for its version.
std::optional<Backend> available_gpu();

/// Replaces this process with the program that has the back end, unless this one has. Call it before MPI or Kokkos
/// start.
void continue_in_build_for(Backend backend, const std::vector<std::string>& arguments);

}  // namespace geokos::driver
