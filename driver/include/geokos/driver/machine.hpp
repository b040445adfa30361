#pragma once
// What the process has to work with.

#include <chrono>
#include <string>

#include "geokos/core/ranks.hpp"
#include "geokos/io/memory.hpp"

namespace geokos::driver {

/// OMP_NUM_THREADS, else the cores this process may use, shared among the node's ranks unless they are bound.
int default_threads(const Ranks& ranks);

std::string processor_name();

/// After this, Ctrl-C, SIGTERM and SIGHUP make stop_if_interrupted() throw. If that takes a second, the program ends
/// there and then, without its unfinished files.
void defer_interrupts();
void stop_if_interrupted();

/// After this, a mapped file that shrinks or fails under the program ends it with a message and the exit code 4.
void explain_bus_errors();

/// Adds the time of its life to a total.
class Stopwatch {
 public:
  explicit Stopwatch(double& total) : total_(total) {}
  ~Stopwatch() { total_ += std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;

 private:
  double& total_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace geokos::driver
