#include "contexts.hpp"

#include <nanobind/nanobind.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <future>
#include <map>
#include <optional>
#include <thread>
#include <vector>

namespace geokos::python {
namespace {

namespace nb = nanobind;
using Clock = std::chrono::steady_clock;
constexpr std::chrono::milliseconds signal_period(100);

/// Kokkos 3.4's OpenMP works only on the thread that started it, and any of Python's may end. This one never does.
class Worker {
 public:
  Worker() { std::thread(&Worker::serve, this).detach(); }

  std::future<int> submit(std::function<int()> task) {
    const std::scoped_lock lock(mutex_);
    arrived_.notify_one();
    return tasks_.emplace_back(std::move(task)).get_future();
  }

 private:
  [[noreturn]] void serve() {
    while (true) {
      std::unique_lock lock(mutex_);
      arrived_.wait(lock, [&] { return !tasks_.empty(); });
      std::packaged_task<int()> task = std::move(tasks_.front());
      tasks_.pop_front();
      lock.unlock();
      task();
    }
  }

  std::mutex mutex_;
  std::condition_variable arrived_;
  std::deque<std::packaged_task<int()>> tasks_;
};

/// Guarded by the GIL. It is never freed, because the worker outlives the interpreter.
struct Shared {
  Worker worker;
  std::map<std::tuple<std::string, int, int, std::string>, std::vector<geokos_context*>> idle;
};
Shared* shared = nullptr;

/// Guarded by the GIL too.
int calls_in_flight = 0;
std::optional<std::thread::id> exiting_thread;

/// SystemExit ends a thread without a word.
bool raises_for_exit() {
  if (!exiting_thread || exiting_thread == std::this_thread::get_id()) return false;
  PyErr_SetNone(PyExc_SystemExit);
  return true;
}

/// Lets Ctrl-C through to a call that holds no GIL.
struct Interruption {
  std::atomic<bool> is_raised = false;
  Clock::time_point next_look{};

  bool look() {
    if (is_raised) return true;
    const nb::gil_scoped_acquire gil;
    is_raised = raises_for_exit() || PyErr_CheckSignals() != 0;
    return is_raised;
  }

  static int look_now_and_then(void* data) {
    auto& self = *static_cast<Interruption*>(data);
    if (Clock::now() < self.next_look) return 0;
    const bool is_first = self.next_look == Clock::time_point{};
    self.next_look = Clock::now() + signal_period;
    return !is_first && self.look() ? 1 : 0;
  }

  static int was_seen(void* data) { return static_cast<Interruption*>(data)->is_raised ? 1 : 0; }
};

int on_worker(std::function<int()> task, Interruption& interruption) {
  std::future<int> code = shared->worker.submit(std::move(task));
  const nb::gil_scoped_release unlocked;
  while (code.wait_for(signal_period) == std::future_status::timeout) interruption.look();
  return code.get();
}

int create(const std::string& backend, int threads, int device, const std::string& module, geokos_context*& context,
           Interruption& interruption) {
  // The current GPU belongs to a thread, so this one must ask, and not the worker.
  int callers_device = -1;
  const bool on_gpu = geokos_default_device(backend.c_str(), &callers_device) == GEOKOS_OK;
  std::vector settings{geokos_number("threads", threads), geokos_text("copy", on_gpu ? "all" : "inputs")};
  if (!backend.empty()) settings.push_back(geokos_text("backend", backend.c_str()));
  if (!module.empty()) settings.push_back(geokos_text("module", module.c_str()));
  if (on_gpu) settings.push_back(geokos_number("device", device >= 0 ? device : callers_device));
  return on_worker([&] { return geokos_context_create(settings.data(), settings.size(), &context); }, interruption);
}

}  // namespace

Outcome with_context(std::string_view backend, int threads, int device, const std::string& module,
                     const std::function<int(geokos_context*)>& work) {
  if (shared == nullptr) shared = new Shared;
  std::vector<geokos_context*>& idle = shared->idle[{std::string(backend), threads, device, module}];
  Interruption interruption;
  geokos_context* context = nullptr;
  int code = GEOKOS_OK;
  if (idle.empty()) {
    code = create(std::string(backend), threads, device, module, context, interruption);
  } else {
    context = idle.back();
    idle.pop_back();
  }
  const bool is_made = code == GEOKOS_OK;
  if (is_made && backend == "serial") {  // a hand-over would cost more than many a call
    geokos_set_checkpoint(context, Interruption::look_now_and_then, &interruption);
    const nb::gil_scoped_release unlocked;
    code = work(context);
  } else if (is_made) {
    geokos_set_checkpoint(context, Interruption::was_seen, &interruption);
    code = on_worker([&] { return work(context); }, interruption);
  }
  Outcome outcome{code, geokos_message(context)};
  is_made ? idle.push_back(context) : geokos_context_destroy(context);
  if (interruption.is_raised) throw nb::python_error();
  return outcome;
}

CallInFlight::CallInFlight() {
  if (raises_for_exit()) throw nb::python_error();
  ++calls_in_flight;
}

CallInFlight::~CallInFlight() { --calls_in_flight; }

void stop_other_threads() {
  exiting_thread = std::this_thread::get_id();
  // A call that waits for another MPI rank may never end.
  for (const auto deadline = Clock::now() + std::chrono::seconds(30); calls_in_flight > 0 && Clock::now() < deadline;) {
    const nb::gil_scoped_release unlocked;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

void forget_threads() {
  shared = nullptr;
  calls_in_flight = 0;
  exiting_thread.reset();
}

}  // namespace geokos::python
