#include "call.hpp"
#include "geokos/core/dispatch.hpp"
#include "geokos/core/identity.hpp"
#include "geokos/io/text.hpp"
#include "geokos/io/units.hpp"

namespace geokos::c {
namespace {

/// value * scale + offset is in the units `to`, as the command converts a file's.
template <class Exec>
void convert_units(Call<Exec>& call) {
  const auto from = call.arguments.text("from");
  const auto to = call.arguments.text("to");
  if (!from || !to) fail(from ? "to" : "from", " is missing");
  const auto scale = as_strided<double>(call.operands.output({"scale", GEOKOS_FLOAT64, Fit::host}, {}));
  const auto offset = as_strided<double>(call.operands.output({"offset", GEOKOS_FLOAT64, Fit::host}, {}));
  call.arguments.refuse_unknown();
  const auto conversion = io::conversion(*from, *to);
  if (!conversion) fail("the units are ", io::quote(*from), "; expected ", io::convertible_units(*to));
  scale(0) = conversion->scale;
  offset(0) = conversion->offset;
}

/// For arrays that another library is still writing on a stream of its own.
template <class Exec>
void wait_for_stream(Call<Exec>& call) {
  void* const stream = call.arguments.address("stream");
  call.arguments.refuse_unknown();
  if (runs_on_host<Exec>) fail("the back end is '", name(call.session.settings.backend), "'; expected that of a GPU");
  guest::wait_for_stream(stream);
}

template <class Exec>
const Operation<Exec>& find_operation(const Job& job) {
  static const std::vector<Operation<Exec>> all = [] {
    std::vector<Operation<Exec>> joined;
    for (const auto& part : {zm_operations<Exec>(), tdma_operations<Exec>(), rtm_operations<Exec>(),
                             gravity_operations<Exec>(), transport_operations<Exec>()})
      joined.insert(joined.end(), part.begin(), part.end());
    joined.push_back({"convert_units", convert_units<Exec>});
    joined.push_back({"wait_for_stream", wait_for_stream<Exec>});
    return joined;
  }();
  const auto is_offered = [&](const Operation<Exec>& entry) {
    return (entry.kind == entry.makes_plan) == job.makes_plan;
  };
  for (const Operation<Exec>& entry : all) {
    if (entry.name == job.operation && is_offered(entry)) return entry;
  }
  std::vector<std::string> names;
  for (const Operation<Exec>& entry : all) {
    if (is_offered(entry)) names.emplace_back(entry.name);
  }
  fail("there is no such ", job.makes_plan ? "kind of plan" : "operation", io::suggest(job.operation, names));
}

template <class Exec>
class EngineOn final : public Engine {
 public:
  explicit EngineOn(const ContextSettings& settings) : session_(settings) {
    const int pool = session_.exec.concurrency();
    if (settings.backend == Backend::openmp && settings.threads > pool) {
      fail("threads is ", settings.threads, "; expected at most the ", pool,
           " that Kokkos started with, which OMP_NUM_THREADS sets");
    }
  }

  void run(Job& job) override {
    const Backend backend = session_.settings.backend;
    guest::require_usable(backend);
    const guest::DeviceScope scope;
    const Operation<Exec>& operation = find_operation<Exec>(job);
    if (job.plan != nullptr && operation.kind != operation.takes_plan)
      fail("the plan is ", job.plan->description, "; expected none");
    Call<Exec> call{job, session_};
    operation.run(call);
    if (job.made) job.made->description = concat(job.operation, " for '", name(backend), "'");
    if (session_.settings.stream == nullptr || job.made) session_.wait();
    call.operands.deliver();
    session_.trim();
  }

 private:
  Session<Exec> session_;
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

std::unique_ptr<Engine> make_engine(const ContextSettings& settings) {
  require_available(settings.backend);
  guest::start(settings.threads, settings.device);
  guest::require_usable(settings.backend);
  const guest::DeviceScope scope;
  return with_backend(settings.backend, [&]<class Exec>(const Exec& /*exec*/) -> std::unique_ptr<Engine> {
    return std::make_unique<EngineOn<Exec>>(settings);
  });
}

}  // namespace

std::string catalogue_line(std::string_view operation, const FieldInfo& info, bool is_input, std::string_view axes) {
  return concat(operation, '\t', info.name, is_input ? "\tin\t" : "\tout\t",
                info.presence == Presence::required ? "required\t" : "optional\t", axes, '\t', info.units, '\t',
                info.long_name, '\n');
}

std::string catalogue() { return zm_catalogue() + rtm_catalogue() + gravity_catalogue(); }

}  // namespace geokos::c

const geokos::c::Engines* geokos_own_engines() {
  static const geokos::c::Engines engines{geokos::identity, geokos::c::make_engine, geokos::guest::finish,
                                          geokos::c::default_device};
  return &engines;
}
