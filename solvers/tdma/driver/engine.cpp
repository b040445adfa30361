#include "engine.hpp"

#include <map>

#include "geokos/core/batching.hpp"
#include "geokos/core/dispatch.hpp"
#include "geokos/tdma/distributed.hpp"

namespace geokos::driver {
namespace {

template <class Exec, class Real>
class Engine {
 public:
  Engine(const Exec& exec, const TdmaRun& run) : exec_(exec), run_(run) {}

  [[nodiscard]] std::size_t workspace_bytes() const {
    const Plan plan(exec_, problem(run_.layout.systems), run_.launch);
    std::byte unread{};
    return plan.workspace_bytes() +
           (factors_once() ? plan.factor_bytes({rows(&unread), rows(&unread), rows(&unread)}) : 0);
  }

  [[nodiscard]] BatchTimes solve_whole(const BatchPlan& batches) const {
    const auto compute = [&](const Exec& stream, ItemRange batch, std::byte* input, std::byte* output,
                             Workspace<Exec>& workspace) {
      const Plan plan(stream, problem(batch.count), run_.launch);
      const Arrays a = arrays(batch.count, input, output);
      if (auto* const condition = run_.layout.template values<Real>(output, "condition"))
        plan.estimate_condition(stream, a.matrix, {condition, 1, batch.count, {1}}, workspace);
      if (!factors_once()) return plan.solve(stream, a.matrix, a.rhs, a.solution, a.status, workspace);
      typename Workspace<Exec>::Frame frame(workspace);
      plan.solve(stream, plan.factor(stream, a.matrix, frame), a.rhs, a.solution, a.status, workspace);
    };
    return run_batches<Exec>(batches, workspace_bytes(), compute);
  }

  BatchTimes solve_cut(const BatchPlan& batches, tdma::Traffic& traffic) const {
    std::map<std::size_t, tdma::DistributedPlan<Exec, Real>> plans;  // for a full batch, and for the last
    std::size_t bytes = 0;
    for (const std::size_t systems : {batches.batch_items, batches.items.count % batches.batch_items}) {
      if (systems == 0) continue;
      const auto& plan =
          plans.try_emplace(systems, exec_, *run_.sharing_rows, problem(systems), run_.launch).first->second;
      bytes = std::max(bytes, plan.workspace_bytes());
    }
    const auto compute = [&](const Exec& stream, ItemRange batch, std::byte* input, std::byte* output,
                             Workspace<Exec>& workspace) {
      const Arrays a = arrays(batch.count, input, output);
      const tdma::Traffic more = plans.at(batch.count).solve(stream, a.matrix, a.rhs, a.solution, a.status, workspace);
      traffic = {traffic.messages + more.messages, traffic.bytes + more.bytes,
                 traffic.gathered_systems + more.gathered_systems};
    };
    return run_batches<Exec>(batches, bytes, compute);
  }

 private:
  using Plan = tdma::Plan<Exec, Real>;
  using Array = tdma::Array<Real, Exec>;

  struct Arrays {
    tdma::Matrix<Exec, Real> matrix;
    Array rhs, solution;
    tdma::Array<tdma::Status, Exec> status;
  };

  [[nodiscard]] bool factors_once() const { return run_.layout.one_matrix && run_.method == tdma::Method::thomas; }
  [[nodiscard]] tdma::Problem problem(std::size_t systems) const {
    return {{run_.layout.rows, systems}, 0, run_.periodic, run_.method, run_.singular};
  }
  [[nodiscard]] Array rows(std::byte* start) const {
    return {reinterpret_cast<Real*>(start), 1, run_.layout.rows, {1}};
  }

  [[nodiscard]] Arrays arrays(std::size_t systems, std::byte* input, std::byte* output) const {
    const SystemsLayout& layout = run_.layout;
    const auto array = [&](std::byte* buffer, std::string_view name) {
      auto* const start = layout.values<Real>(buffer, name);
      return layout.find(name)->is_shared
                 ? Array(start, 1, layout.rows, {1})
                 : Array(start, 2, {layout.rows, systems}, {1, static_cast<std::ptrdiff_t>(layout.rows)});
    };
    return {{array(input, "lower"), array(input, "diagonal"), array(input, "upper")},
            array(input, "rhs"),
            array(output, "solution"),
            {layout.values<tdma::Status>(output, "status"), 1, systems, {1}}};
  }

  const Exec& exec_;
  const TdmaRun& run_;
};

template <class Body>
auto with_engine(const TdmaRun& run, const Body& body) {
  return with_backend(run.backend, [&](const auto& exec) {
    using Exec = std::decay_t<decltype(exec)>;
    return run.layout.single_precision ? body(Engine<Exec, float>(exec, run)) : body(Engine<Exec, double>(exec, run));
  });
}

}  // namespace

std::size_t tdma_workspace_bytes(const TdmaRun& run) {
  return with_engine(run, [](const auto& engine) { return engine.workspace_bytes(); });
}

BatchTimes run_tdma_batches(const TdmaRun& run, const BatchPlan& plan, tdma::Traffic& traffic) {
  return with_engine(run, [&](const auto& engine) {
    return run.sharing_rows ? engine.solve_cut(plan, traffic) : engine.solve_whole(plan);
  });
}

}  // namespace geokos::driver
