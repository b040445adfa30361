#pragma once
// What the process has to work with.

#include <sched.h>

#include <string>

#include "geokos/core/ranks.hpp"
#include "geokos/core/stopwatch.hpp"
#include "geokos/io/memory.hpp"

namespace geokos::driver {

/// Collective. Shares each core among the ranks that may run on it, for default_threads().
void share_cores(const Ranks& ranks);
/// OMP_NUM_THREADS, else this process's share of the cores.
int default_threads(const Ranks& ranks);
/// The cores that this process was given. With OMP_PROC_BIND set, OpenMP has since bound this thread to one of them.
cpu_set_t own_cores();

std::string processor_name();

/// After this, Ctrl-C and the signals of batch systems remove the unfinished files, and make stop_if_interrupted()
/// throw. If that takes a second, the program ends there and then.
void defer_interrupts();
void stop_if_interrupted();
[[nodiscard]] bool was_interrupted();
/// Throws if a signal has come. Later ones are ignored.
void ignore_interrupts();

/// While it lives, a library that ends the program does so with the exit code 4. OpenMP's would take 1, which means a
/// difference, if it cannot start a thread.
class GuardAgainstExit {
 public:
  GuardAgainstExit();
  ~GuardAgainstExit();
  GuardAgainstExit(const GuardAgainstExit&) = delete;
  GuardAgainstExit& operator=(const GuardAgainstExit&) = delete;
};

/// After this, a mapped file that shrinks or fails under the program ends it with a message and the exit code 4.
void explain_bus_errors();

using geokos::Stopwatch;

}  // namespace geokos::driver
