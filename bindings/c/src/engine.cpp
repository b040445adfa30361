#include "geokos/c/call.hpp"
#include "geokos/core/dispatch.hpp"
#include "geokos/core/identity.hpp"
#include "geokos/io/text.hpp"

namespace geokos::c {
namespace {

const Operation& find_operation(const Operations& all, const Request& request) {
  const auto is_offered = [&](const Operation& entry) {
    return (entry.kind == Operation::makes_plan) == request.makes_plan;
  };
  for (const Operation& entry : all) {
    if (entry.name == request.operation && is_offered(entry)) return entry;
  }
  std::vector<std::string> names;
  for (const Operation& entry : all) {
    if (is_offered(entry)) names.emplace_back(entry.name);
  }
  fail("there is no such ", request.makes_plan ? "kind of plan" : "operation", io::suggest(request.operation, names));
}

template <class Exec>
class EngineOn final : public Engine {
 public:
  EngineOn(const ContextSettings& settings, std::shared_ptr<const Operations> operations)
      : session_(settings), operations_(std::move(operations)) {
    const int pool = session_.exec.concurrency();
    if (settings.backend == Backend::openmp && settings.threads > pool) {
      fail("threads is ", settings.threads, "; expected at most the ", pool,
           " that Kokkos started with, which OMP_NUM_THREADS sets");
    }
  }

  void run(Request& request) override {
    const Backend backend = session_.settings.backend;
    guest::require_usable(backend);
    const guest::DeviceScope scope;
    const Operation& operation = find_operation(*operations_, request);
    if (request.plan != nullptr && operation.kind != Operation::takes_plan)
      fail("the plan is ", request.plan->description, "; expected none");
    Call<Exec> call{request, session_};
    std::optional<CheckpointScope> stoppable;
    if (request.may_be_stopped) stoppable.emplace(request.checkpoint);
    operation.run(call);
    if (request.made) request.made->description = concat(request.operation, " for '", name(backend), "'");
    if (session_.settings.stream == nullptr || request.made) session_.wait();
    call.operands.deliver();
    session_.trim();
  }

 private:
  Session<Exec> session_;
  std::shared_ptr<const Operations> operations_;
};

void require_available(Backend backend) {
  if (const std::string reason = why_unavailable(backend); !reason.empty())
    fail("the back end '", name(backend), "' is not available: ", reason);
}

int default_device(Backend backend) {
  if (guest::is_running()) guest::require_usable(backend);
  require_available(backend);
  return guest::default_device();
}

std::unique_ptr<Engine> make_engine(const ContextSettings& settings,
                                    const std::shared_ptr<const Operations>& operations) {
  require_available(settings.backend);
  guest::start(settings.threads, settings.device);
  guest::require_usable(settings.backend);
  const guest::DeviceScope scope;
  return with_backend(settings.backend, [&]<class Exec>(const Exec& /*exec*/) -> std::unique_ptr<Engine> {
    return std::make_unique<EngineOn<Exec>>(settings, operations);
  });
}

void describe(const Operation& operation, Engines& engines) {
  constexpr std::array contents{"real", "integer", "level_index", "trigger", "integer"};
  for (const FieldInfo& row : operation.fields) {
    const std::string line =
        concat(operation.name, '\t', row.name, row.is_input() ? "\tin\t" : "\tout\t",
               row.is_required() ? "required\t" : "optional\t", row.axes(), '\t', row.units, '\t', row.long_name);
    engines.catalogue += line + '\n';
    engines.description += concat(line, '\t', contents.at(static_cast<std::size_t>(row.content)), '\t',
                                  row.is_main ? 1 : 0, '\t', row.below_ground, '\n');
  }
  for (const auto& [row, value] : operation.keys) {
    engines.description +=
        concat(operation.name, '\t', row.name, "\tkey\toptional\t\t", row.units, '\t', row.meaning,
               row.choices.empty() ? "" : ": " + io::list_alternatives({row.choices.begin(), row.choices.end()}),
               "\treal\t0\t", value, '\n');
  }
}

}  // namespace

Engines engines_with(Operations operations, const char* sources) {
  Engines engines{identity, sources, build_info().gpu, {}, guest::finish, default_device, "", ""};
  for (const Operation& operation : operations) describe(operation, engines);
  std::ranges::copy(general_operations(), std::back_inserter(operations));
  engines.make = [all = std::make_shared<const Operations>(std::move(operations))](const ContextSettings& settings) {
    return make_engine(settings, all);
  };
  return engines;
}

}  // namespace geokos::c
