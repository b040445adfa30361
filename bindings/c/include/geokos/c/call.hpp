#pragma once
// What an operation works with.

#include <algorithm>
#include <optional>

#include "geokos/c/operands.hpp"
#include "geokos/core/array.hpp"
#include "geokos/core/buffer.hpp"
#include "geokos/core/tasks.hpp"

namespace geokos::c {

/// A context's instance and memory.
template <class Exec>
class Session final : public KernelMemory {
 public:
  explicit Session(const ContextSettings& chosen)
      : settings(chosen), exec(guest::own_instance<Exec>(chosen.stream)), launch{.max_threads = chosen.threads} {}

  [[nodiscard]] bool is_host() const override { return runs_on_host<Exec>; }

  void* buffer(std::size_t n, std::size_t bytes) override {
    if (n >= buffers_.size()) buffers_.resize(n + 1);
    if (buffers_[n].size() < bytes) buffers_[n] = Buffer<std::byte, Exec>(bytes);
    return buffers_[n].data();
  }

  void transfer(void* to, const void* from, std::size_t bytes) override {
    enqueue_copy(exec, to, from, bytes);
    wait();
  }

  void wait() const { compat::fence(exec, "geokos::c::wait"); }

  /// It only grows, so that a call which is no larger than an earlier one allocates nothing.
  Workspace<Exec>& workspace(std::size_t bytes) {
    if (workspace_ && workspace_->capacity() >= bytes) return *workspace_;
    wait();
    return workspace_.emplace(exec, bytes);
  }

  /// A context should not hold on to copies of a large job.
  void trim() {
    std::size_t bytes = 0;
    for (const auto& held : buffers_) bytes += held.size();
    if (bytes <= 64'000'000) return;
    wait();
    buffers_.clear();
  }

  ContextSettings settings;
  Exec exec;
  Launch launch;
  std::vector<Region> seen;

 private:
  std::optional<Workspace<Exec>> workspace_;
  std::vector<Buffer<std::byte, Exec>> buffers_;
};

/// One call of an operation: its arguments, its arrays and the execution space that it runs on.
template <class Exec>
struct Call {
  Request& request;
  Session<Exec>& session;
  Arguments& arguments = request.arguments;
  const Exec& exec = session.exec;
  const int index_base = session.settings.index_base;
  Operands operands{request, session.settings.copy, session, session.seen};

  /// Null if the job has none, or one of another kind or back end.
  template <class Kind>
  [[nodiscard]] Kind* plan_if() const {
    return dynamic_cast<Kind*>(request.plan);
  }

  template <class Kind>
  [[nodiscard]] Kind& plan(std::string_view expected) const {
    if (plan_if<Kind>() == nullptr) refuse_plan(expected);
    return *plan_if<Kind>();
  }

  [[noreturn]] void refuse_plan(std::string_view expected) const {
    fail("the plan is ", request.plan == nullptr ? "missing" : request.plan->description, "; expected ", expected,
         " for '", name(session.settings.backend), "'");
  }

  /// An optional output in host memory, whatever the back end.
  std::optional<Region> host_output(std::string_view name, int type, const Shape& shape = {}) {
    return operands.output({name, type, Fit::host, Presence::optional}, shape);
  }

  /// kernel(item, 0) for each item.
  template <class Kernel>
  void each(const char* label, std::size_t items, const Kernel& kernel) const {
    Tasks(exec, session.launch).each(label, items, 1, kernel);
  }

  /// Tells of the items that failed. With the caller's stream, nothing is known yet.
  template <class Status>
  void report(std::span<const Status> statuses, std::string_view items, const auto& failed, const auto& describe) {
    if (session.settings.stream != nullptr) return;
    std::vector<Status> fetched(session.is_host() ? 0 : statuses.size());
    if (!session.is_host()) {
      session.transfer(fetched.data(), statuses.data(), statuses.size_bytes());
      statuses = fetched;
    }
    const auto first = std::ranges::find_if(statuses, failed);
    if (first == statuses.end()) return;
    request.failed_items =
        concat(request.operation, ": ", std::ranges::count_if(statuses, failed), " of ", statuses.size(), " ", items,
               " failed; ", describe(*first, first - statuses.begin() + index_base));
  }
};

template <class Value>
Strided<Value> as_strided(const std::optional<Region>& array) {
  if (!array) return {};
  return {static_cast<Value*>(array->data), {array->strides[0], array->strides[1], array->strides[2]}};
}

template <class Value, class Exec>
Array<Value, Exec> as_array(const std::optional<Region>& array) {
  if (!array) return {};
  if (array->shape.rank == 4)
    return {static_cast<Value*>(array->data), array->shape.extents, array->strides, array->shape.fourth_extent,
            array->fourth_stride};
  return {static_cast<Value*>(array->data), array->shape.rank, array->shape.extents, array->strides};
}

template <class View>
View as_field(const std::optional<Region>& array) {
  if (!array) return {};
  array->require_rank(View::rank);
  const Extents& extents = array->shape.extents;
  constexpr FieldInfo any_rows{"", "", "", Extent::layers};
  View field;
  wrap_field(field, static_cast<typename View::value_type*>(array->data), any_rows,
             {extents[0], extents[1], extents[2]}, *array->leading());
  return field;
}

/// What geokos_call or geokos_plan_create can do, on each back end of this build.
class Operation {
 public:
  enum Kind : std::uint8_t { plain, takes_plan, makes_plan };

#define GEOKOS_AND_RUN(Exec) , run
  /// `run` comes from GEOKOS_ON_ANY_BACKEND. The rows are for the catalogue.
  template <class Run>
  Operation(std::string_view called, Run run, Kind what = plain, std::vector<FieldInfo> rows = {})
      : name(called), kind(what), fields(std::move(rows)), runs_(nullptr GEOKOS_FOR_EACH_BACKEND(GEOKOS_AND_RUN)) {}
#undef GEOKOS_AND_RUN

  template <class Exec>
  void run(Call<Exec>& call) const {
    std::get<void (*)(Call<Exec>&)>(runs_)(call);
  }

  /// Lists the rows of a struct of GEOKOS_KEYS in the catalogue.
  template <class Keys>
  void add_keys() {
    const Keys defaults{};
    Keys::for_each(defaults, [&](const KeyInfo& row, double value) { keys.emplace_back(row, value); });
  }

  std::string_view name;
  Kind kind;
  std::vector<FieldInfo> fields;
  std::vector<std::pair<KeyInfo, double>> keys;  ///< each with its default

 private:
#define GEOKOS_AND_RUN(Exec) , void (*)(Call<Exec>&)
  std::tuple<std::nullptr_t GEOKOS_FOR_EACH_BACKEND(GEOKOS_AND_RUN)> runs_;
#undef GEOKOS_AND_RUN
};

/// A function template that takes a Call<Exec>, as an Operation's `run`.
#define GEOKOS_ON_ANY_BACKEND(function) [](auto& call) -> void { function(call); }

using Operations = std::vector<Operation>;

/// Those that belong to no scheme.
Operations general_operations();

/// The engines that offer these operations. A module gives a digest of its own `sources`.
Engines engines_with(Operations operations, const char* sources = "");

}  // namespace geokos::c
