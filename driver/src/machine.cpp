#include "geokos/driver/machine.hpp"

#include <omp.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "geokos/driver.hpp"
#include "geokos/io/pending_file.hpp"

namespace geokos::driver {
namespace {

volatile std::sig_atomic_t interrupted = 0;

[[noreturn]] void end_from_handler(std::string_view message, int code) {
  io::PendingFile::discard_all();
  std::ignore = write(STDERR_FILENO, message.data(), message.size());
  _exit(code);
}

}  // namespace

int default_threads(const Ranks& ranks) {
  if (const auto threads = threads_in_kokkos_variable()) return *threads;
  if (std::getenv("OMP_NUM_THREADS") != nullptr) return omp_get_max_threads();
  const int cores = omp_get_num_procs();
  const bool unbound = cores == sysconf(_SC_NPROCESSORS_ONLN);
  return unbound ? std::max(cores / ranks.size_on_node(), 1) : cores;
}

std::string processor_name() {
  const std::string name = io::system_entry("/proc/cpuinfo", "model name");
  return name.empty() ? "an unnamed processor" : name;
}

void defer_interrupts() {
  struct sigaction action{};
  action.sa_flags = SA_RESTART;
  action.sa_handler = [](int) { end_from_handler("geokos: interrupted\n", 130); };
  sigaction(SIGALRM, &action, nullptr);
  action.sa_handler = [](int) {
    if (interrupted == 0) alarm(1);
    interrupted = 1;
  };
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  struct sigaction hangup{};
  sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, nullptr);  // nohup ignores it
  action.sa_handler = SIG_IGN;  // a write beyond the file size limit then fails, and is reported
  sigaction(SIGXFSZ, &action, nullptr);
}

void explain_bus_errors() {
  struct sigaction action{};
  action.sa_handler = [](int) {
    end_from_handler("geokos: a window file was cut short, or its disk failed, while it was in use\n", 4);
  };
  sigaction(SIGBUS, &action, nullptr);
}

void stop_if_interrupted() {
  if (interrupted != 0) throw Error("interrupted; no file was changed", Error::Cause::interrupted);
}

}  // namespace geokos::driver
