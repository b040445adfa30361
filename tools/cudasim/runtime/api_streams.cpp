// Streams and events.

#include <chrono>
#include <set>

#include "api.hpp"

using namespace sim;

struct CUevent_st {
  bool timed;
  Frontier frontier;
  std::shared_ptr<std::chrono::steady_clock::time_point> time;  // null until it is recorded
};

namespace {

auto& events = *new std::set<cudaEvent_t>;

cudaError_t no_event(const Call& call) {
  return call.refuse(cudaErrorInvalidResourceHandle, "the event does not exist");
}

/// Unfinished work is not ready when first asked about, and is done when asked about again.
cudaError_t poll(const Frontier& frontier) {
  static auto& asked = *new std::set<Frontier>;
  if (!is_done(frontier) && asked.insert(frontier).second) return cudaErrorNotReady;
  finish(frontier);
  asked.erase(frontier);
  return cudaSuccess;
}

}  // namespace

extern "C" {

cudaError_t cudaDeviceSynchronize() {
  const Call call(__func__);
  finish_all();
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* handle, unsigned flags) {
  const Call call("cudaStreamCreate");
  *handle = reinterpret_cast<cudaStream_t>(create_stream((flags & cudaStreamNonBlocking) == 0));
  return cudaSuccess;
}

cudaError_t cudaStreamCreate(cudaStream_t* handle) { return cudaStreamCreateWithFlags(handle, 0); }

cudaError_t cudaStreamDestroy(cudaStream_t handle) {
  const Call call(__func__);
  SIM_STREAM(call, handle);
  if (stream == &default_stream()) return call.refuse(cudaErrorInvalidResourceHandle, "it is given the default stream");
  destroy_stream(stream);
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t handle) {
  const Call call(__func__);
  SIM_STREAM(call, handle);
  finish(stream == &default_stream() ? before_next(*stream) : stream->frontier);
  return cudaSuccess;
}

cudaError_t cudaStreamQuery(cudaStream_t handle) {
  const Call call(__func__);
  SIM_STREAM(call, handle);
  return poll(Frontier(stream->frontier));
}

cudaError_t cudaStreamWaitEvent(cudaStream_t handle, cudaEvent_t event, unsigned /*flags*/) {
  const Call call(__func__);
  SIM_STREAM(call, handle);
  if (!events.contains(event)) return no_event(call);
  merge(stream->frontier, event->frontier);
  return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  const Call call("cudaEventCreate");
  events.insert(*event = new CUevent_st{(flags & cudaEventDisableTiming) == 0, {}, nullptr});
  return cudaSuccess;
}

cudaError_t cudaEventCreate(cudaEvent_t* event) { return cudaEventCreateWithFlags(event, 0); }

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  const Call call(__func__);
  return events.erase(event) == 1 ? cudaSuccess : no_event(call);
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t handle) {
  const Call call(__func__);
  SIM_STREAM(call, handle);
  if (!events.contains(event)) return no_event(call);
  event->time = std::make_shared<std::chrono::steady_clock::time_point>();
  enqueue(*stream, call.name, [time = event->time] { *time = std::chrono::steady_clock::now(); });
  event->frontier = stream->frontier;
  return cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  const Call call(__func__);
  if (!events.contains(event)) return no_event(call);
  finish(event->frontier);
  return cudaSuccess;
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  const Call call(__func__);
  return events.contains(event) ? poll(event->frontier) : no_event(call);
}

/// The simulator's own time, which says nothing of a card's.
cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  const Call call(__func__);
  for (cudaEvent_t event : {start, end}) {
    if (!events.contains(event)) return no_event(call);
    if (!event->time || !event->timed) return call.refuse(cudaErrorInvalidResourceHandle, "an event has no time");
    if (!is_done(event->frontier)) return call.refuse(cudaErrorNotReady, "nothing has waited for the event");
  }
  *milliseconds = std::chrono::duration<float, std::milli>(*end->time - *start->time).count();
  return cudaSuccess;
}

}  // extern "C"
