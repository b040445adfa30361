#include "geokos/driver/machine.hpp"

#include <omp.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>

#include "geokos/driver.hpp"
#include "geokos/io/pending_file.hpp"

namespace geokos::driver {
namespace {

std::atomic<bool> interrupted = false, is_finishing = false, is_guarded = false;
int shared_cores = 0;  // 0 until ranks have shared them

[[noreturn]] void end_from_handler(std::string_view message, int code) {
  io::PendingFile::discard_all();
  std::ignore = write(STDERR_FILENO, message.data(), message.size());
  _exit(code);
}

}  // namespace

cpu_set_t own_cores() {
  cpu_set_t cores;
  CPU_ZERO(&cores);
  if (omp_get_num_places() == 0) sched_getaffinity(0, sizeof cores, &cores);
  for (int place = 0; place < omp_get_num_places(); ++place) {
    std::vector<int> ids(omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, ids.data());
    for (const int id : ids) CPU_SET(id, &cores);
  }
  return cores;
}

void share_cores(const Ranks& ranks) {
  if (ranks.size() == 1) return;
  const cpu_set_t own = own_cores();
  std::vector<int> users(CPU_SETSIZE);
  for (int core = 0; core < CPU_SETSIZE; ++core) users[core] = CPU_ISSET(core, &own) ? 1 : 0;
  ranks.sum_on_node(users);
  double share = 1e-6;  // so that rounding loses no core
  for (int core = 0; core < CPU_SETSIZE; ++core) share += CPU_ISSET(core, &own) ? 1.0 / users[core] : 0;
  shared_cores = std::max(static_cast<int>(share), 1);
}

int default_threads(const Ranks& ranks) {
  if (const auto threads = threads_in_kokkos_variable()) return *threads;
  if (std::getenv("OMP_NUM_THREADS") != nullptr) return omp_get_max_threads();
  if (shared_cores > 0) return shared_cores;
  // Without MPI, the neighbours' cores are not known.
  const int cores = omp_get_num_procs();
  return std::clamp(static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN)) / ranks.size_on_node(), 1, cores);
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
    if (is_finishing || interrupted.exchange(true)) return;
    const int callers_error = errno;
    io::PendingFile::discard_all();  // at once, because a launcher may kill its ranks within the second
    alarm(1);
    errno = callers_error;
  };
  for (const int number : {SIGINT, SIGTERM, SIGXCPU, SIGUSR1, SIGUSR2}) sigaction(number, &action, nullptr);
  struct sigaction hangup{};
  sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, nullptr);  // nohup ignores it
  action.sa_handler = SIG_IGN;  // a write beyond the file size limit, or to a closed pipe, then only fails
  for (const int number : {SIGXFSZ, SIGPIPE}) sigaction(number, &action, nullptr);
}

bool was_interrupted() { return interrupted; }

void ignore_interrupts() {
  is_finishing = true;
  stop_if_interrupted();
}

GuardAgainstExit::GuardAgainstExit() {
  is_guarded = true;
  std::atexit([] {
    if (is_guarded) end_from_handler("geokos: a library ended the program, perhaps for want of memory or threads\n", 4);
  });
}

GuardAgainstExit::~GuardAgainstExit() { is_guarded = false; }

void explain_bus_errors() {
  struct sigaction action{};
  action.sa_handler = [](int) {
    end_from_handler("geokos: a window file was cut short, or its disk failed, while it was in use\n", 4);
  };
  sigaction(SIGBUS, &action, nullptr);
}

void stop_if_interrupted() {
  if (interrupted) throw Error("interrupted; no file was changed", Error::Cause::interrupted);
}

}  // namespace geokos::driver
