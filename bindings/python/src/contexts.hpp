#pragma once
// Runs the C library's calls for Python's threads. Call all of these with the GIL held; they release it while they
// work.

#include <functional>
#include <string>
#include <string_view>

#include "geokos.h"

namespace geokos::python {

struct Outcome {
  int code = GEOKOS_OK;
  std::string message;
};

/// work(context), with a context that no other thread has. If a signal's handler raises, so does this.
/// With a `device` of -1, a GPU's back end takes the calling thread's. An empty `backend` is the library's default.
Outcome with_context(std::string_view backend, int threads, int device, const std::string& module,
                     const std::function<int(geokos_context*)>& work);

/// Counts a thread that is within the extension. It throws in any other thread than one that is ending Python.
class CallInFlight {
 public:
  CallInFlight();
  ~CallInFlight();
  CallInFlight(const CallInFlight&) = delete;
  CallInFlight& operator=(const CallInFlight&) = delete;
};

/// At exit, stops the daemon threads' calls and waits for them. Python would end those threads by force, which aborts.
void stop_other_threads();

/// A forked child has none of its parent's other threads.
void forget_threads();

}  // namespace geokos::python
