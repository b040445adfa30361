// Takes chunks of profiles through their 1D-Var. Each round gathers the profiles that are not yet done, runs the
// model's Jacobian on them, and takes a step.

#include "retrieval.hpp"

#include <numeric>
#include <utility>

#include "geokos/core/stream.hpp"
#include "geokos/core/team.hpp"
#include "retrieval_step.hpp"

namespace geokos::rtm {
namespace {

constexpr std::array state_inputs{Input::temperature, Input::specific_humidity, Input::skin_temperature};
constexpr std::size_t most_retrieval_levels = 2000;

std::size_t side_of(const std::vector<double>& covariance) {
  return static_cast<std::size_t>(std::llround(std::sqrt(covariance.size())));
}

/// The Cholesky factor of a given covariance, for a state that runs from the top and has all levels' humidities.
std::vector<double> root_of(const std::vector<double>& covariance, std::size_t levels, bool levels_are_flipped) {
  const std::size_t size = side_of(covariance), humid = size - levels - 1, states = 2 * levels + 1;
  // For each of the caller's elements, in our order: its place there, and its place here.
  std::vector<std::size_t> theirs(size), ours(size);
  for (std::size_t i = 0; i < size; ++i) {
    theirs[i] = !levels_are_flipped || i + 1 == size ? i : i < levels ? levels - 1 - i : 2 * levels + humid - 1 - i;
    ours[i] = i < levels ? i : i + levels - humid;
  }
  const auto given = [&](std::size_t i, std::size_t j) { return covariance[theirs[i] * size + theirs[j]]; };
  std::vector<double> root(states * states);
  for (std::size_t i = 0; i < size; ++i) {
    double* const row = &root[ours[i] * states];
    for (std::size_t j = 0; j <= i; ++j) {
      if (std::abs(given(i, j) - given(j, i)) > 1e-6 * std::sqrt(given(i, i) * given(j, j)) ||
          !std::isfinite(given(j, i))) {
        fail("background_covariance is ", given(i, j), " at (", theirs[i], ", ", theirs[j], ") and ", given(j, i),
             " across the diagonal; expected a symmetric matrix of finite numbers");
      }
      const double* const other = &root[ours[j] * states];
      const double rest = given(i, j) - std::inner_product(row, row + ours[j], other, 0.0);
      if (j == i && !(rest > 0))
        fail("background_covariance leaves element ", theirs[i], " a variance of ", rest,
             "; expected a positive definite matrix");
      row[ours[j]] = j == i ? std::sqrt(rest) : rest / other[ours[j]];
    }
  }
  return root;
}

/// Copies the inputs that the retrieval does not change into their slots.
struct GatherInput {
  Strided<const double> from;
  Strided<double> to;
  const int* profile_of;
  std::size_t first;

  GEOKOS_INLINE void operator()(std::size_t i, std::size_t slot) const {
    to(slot, i) = from(first + profile_of[slot], i);
  }
};

struct StepByTeam {
  RetrievalArrays arrays;
  bool sets_up;
  int slots, teams;
  Table<double> scratch;

  template <class T, class Team>
  GEOKOS_OUTLINE void run(const Team& team, int slot, int worker) const {
    const RetrievalStep<T, Team> step(team, arrays, slot, &scratch(0, worker));
    sets_up ? step.set_up_trial() : step.take_step();
  }

  template <class Team>
  GEOKOS_INLINE void operator()(const Team& team, char& /*shared*/) const {
    for (int slot = team.index(); slot < slots; slot += teams) run<ScalarPack<double>>(team, slot, team.index());
  }
};

/// How the workspace is cut. It is the same with and without a given covariance, and for any inputs.
struct RetrievalSizes {
  std::size_t levels, channels, states, chunk, workers, engine_bytes;

  template <class Exec>
  RetrievalSizes(const Tasks<Exec>& tasks, const Engine<Exec>& engine, std::size_t profiles, std::size_t level_count,
                 std::size_t channel_count)
      : levels(level_count), channels(channel_count), states(2 * levels + 1) {
    if (levels > most_retrieval_levels)
      fail("geokos::rtm: a retrieval has ", levels, " levels; expected at most ", most_retrieval_levels);
    const std::size_t threads = runs_on_host<Exec> ? tasks.workers() : 1;
    const std::size_t memory = runs_on_host<Exec> ? 20'000'000 * threads : 1'000'000'000;
    chunk = std::clamp<std::size_t>(std::max(memory / sizeof(double) / for_profile(), 16 * threads), 1,
                                    std::max<std::size_t>(profiles, 1));
    workers = std::min(chunk, runs_on_host<Exec> ? threads
                                                 : std::clamp<std::size_t>(memory / sizeof(double) / for_worker(), 1,
                                                                           device_sizes<Exec>().threads / 256));
    engine_bytes = engine.bytes(tasks.exec(), chunk, levels, Product::jacobian);
  }

  [[nodiscard]] std::size_t width_of(const ArrayInfo& input) const {
    return input.axes[0] == Axis::none      ? 1
           : input.axes[0] == Axis::channel ? channels
                                            : levels + (input.axes[0] == Axis::interface ? 1 : 0);
  }
  [[nodiscard]] std::size_t control_stride() const { return Matrix::padded(static_cast<int>(states)); }
  [[nodiscard]] std::size_t for_worker() const {
    return StepScratch(static_cast<int>(states), static_cast<int>(channels)).doubles();
  }
  [[nodiscard]] std::size_t for_profile() const {
    std::size_t doubles = channels * (states + 1) + 2 * control_stride();
    for (const ArrayInfo& input : input_infos) doubles += width_of(input);
    return doubles;
  }
  [[nodiscard]] std::size_t doubles() const { return chunk * for_profile() + workers * for_worker() + states * states; }
  [[nodiscard]] std::size_t bytes() const {
    return footprint<char>(engine_bytes) + footprint<double>(doubles()) + footprint<int>(chunk) +
           footprint<Progress>(chunk) + footprint<Status>(chunk);
  }
};

template <class Exec>
class Rounds {
 public:
  Rounds(const Tasks<Exec>& tasks, const Engine<Exec>& engine, const Retrieval& retrieval, Workspace<Exec>& workspace)
      : tasks_(tasks),
        engine_(engine),
        given_(retrieval.background),
        sizes_(tasks, engine, given_.profiles, given_.levels, given_.channels),
        frame_(workspace),
        engine_scratch_(reinterpret_cast<std::byte*>(take<char>(sizes_.engine_bytes))),
        free_(take<double>(sizes_.doubles())),
        profile_of_(take<int>(sizes_.chunk)),
        model_call_{Product::jacobian, 0, given_.levels, given_.channels, given_.levels_are_flipped, given_.surface},
        scratch_{carve(sizes_.workers * sizes_.for_worker()), sizes_.for_worker()} {
    describe_problem(retrieval);
    arrays_.profile_of = profile_of_;
    arrays_.progress = take<Progress>(sizes_.chunk);
    arrays_.controls = {carve(2 * sizes_.chunk * sizes_.control_stride()), static_cast<int>(sizes_.control_stride())};
    arrays_.status = model_call_.status = {take<Status>(sizes_.chunk), {1}};
    arrays_.computed = model_call_.results[static_cast<int>(Result::brightness_temperature)] = by_slot(sizes_.channels);
    for (std::size_t n = 0; n < input_count; ++n) {
      if (given_.inputs[n]) gathered_.at(n) = by_slot(sizes_.width_of(input_infos.at(n)));
      model_call_.inputs[n] = {gathered_.at(n).data, {gathered_.at(n).strides[0], gathered_.at(n).strides[1]}};
    }
    for (std::size_t part = 0; part < state_inputs.size(); ++part) {
      const auto n = static_cast<std::size_t>(state_inputs.at(part));
      arrays_.trial[part] = gathered_.at(n);
      arrays_.jacobians[part] = model_call_.derivatives[n] =
          by_slot(sizes_.channels, sizes_.width_of(input_infos.at(n)));
    }
  }

  void run() {
    for (arrays_.first = 0; arrays_.first < given_.profiles; arrays_.first += sizes_.chunk) {
      std::vector<int> active(std::min(sizes_.chunk, given_.profiles - arrays_.first));
      std::iota(active.begin(), active.end(), 0);
      std::vector<Progress> progress(active.size(), {HUGE_VAL, 0, false, false});
      copy(arrays_.progress, progress.data(), progress.size());
      const std::vector<double> zeros(2 * active.size() * sizes_.control_stride());
      copy(arrays_.controls.values, zeros.data(), zeros.size());
      while (!active.empty()) {
        run_round(active);
        copy(progress.data(), arrays_.progress, progress.size());
        std::erase_if(active, [&](int i) { return progress[i].is_done; });
      }
    }
  }

 private:
  template <class Value>
  Value* take(std::size_t count) {
    return frame_.template take<Value*>("geokos::rtm::retrieval", count).data();
  }
  double* carve(std::size_t doubles) { return std::exchange(free_, free_ + doubles); }
  /// In C order. An axis of one value has no stride, as a shared input's has none.
  Strided<double> by_slot(std::size_t middle, std::size_t inner = 1) {
    const auto step = static_cast<std::ptrdiff_t>(inner), row = step * static_cast<std::ptrdiff_t>(middle);
    return {carve(sizes_.chunk * row), {row, middle > 1 ? step : 0, 1}};
  }
  template <class Value>
  void copy(Value* to, const Value* from, std::size_t count) const {
    enqueue_copy(tasks_.exec(), to, from, count * sizeof(Value));
    compat::fence(tasks_.exec(), "geokos::rtm::retrieval");
  }

  void describe_problem(const Retrieval& retrieval) {
    const BackgroundErrors& errors = retrieval.errors;
    RetrievalArrays& a = arrays_;
    a.levels = given_.levels, a.channels = given_.channels, a.states = static_cast<int>(sizes_.states);
    a.pressure = given_[Input::pressure], a.temperature = given_[Input::temperature];
    a.humidity = given_[Input::specific_humidity], a.skin_temperature = given_[Input::skin_temperature];
    a.observed = given_[Input::observed_brightness_temperature], a.error = given_[Input::observation_error];
    std::ranges::copy(retrieval.analysis, a.analysis);
    std::ranges::copy(std::array{errors.temperature_error, errors.humidity_error, errors.skin_temperature_error},
                      a.deviations);
    a.correlation_length = errors.correlation_length, a.humidity_top = errors.humidity_top;
    if (errors.covariance.empty()) return;
    const std::vector<double> root = root_of(errors.covariance, sizes_.levels, given_.levels_are_flipped);
    a.root = {carve(root.size()), a.states};
    copy(a.root.values, root.data(), root.size());
  }

  void run_round(const std::vector<int>& active) {
    copy(profile_of_, active.data(), active.size());
    for (std::size_t n = 0; n < input_count; ++n) {
      if (!gathered_.at(n) || std::ranges::count(state_inputs, static_cast<Input>(n)) > 0) continue;
      tasks_.each("geokos::rtm::gather_input", gathered_.at(n).strides[0], active.size(),
                  GatherInput{given_.inputs[n], gathered_.at(n), profile_of_, arrays_.first});
    }
    model_call_.profiles = active.size();
    step(true);
    engine_.enqueue(tasks_.exec(), model_call_, engine_scratch_);
    step(false);
  }

  void step(bool sets_up) const {
    const auto slots = static_cast<int>(model_call_.profiles),
               teams = std::min(slots, static_cast<int>(sizes_.workers));
    const StepByTeam kernel{arrays_, sets_up, slots, teams, scratch_};
    if (tasks_.shape() == LaunchShape::gpu)
      return for_each_team<char>("geokos::rtm::retrieval_step", tasks_.exec(), teams, team_size(tasks_.exec(), 64),
                                 kernel);
    if constexpr (runs_on_host<Exec>) {
      tasks_.on_workers("geokos::rtm::retrieval_steps", slots, [&](int worker, std::size_t slot) {
        kernel.run<NativePack<double>>(TeamOfOne(), static_cast<int>(slot), worker);
      });
    }
  }

  const Tasks<Exec>& tasks_;
  const Engine<Exec>& engine_;
  const Arrays& given_;
  RetrievalSizes sizes_;
  typename Workspace<Exec>::Frame frame_;
  std::byte* engine_scratch_;
  double* free_;
  int* profile_of_;
  Arrays model_call_;
  Table<double> scratch_;
  RetrievalArrays arrays_{};
  std::array<Strided<double>, input_count> gathered_{};
};

}  // namespace

void Retrieval::check() const {
  constexpr std::string_view caller = "geokos::rtm::Plan::retrieve";
  check_keys(caller, errors);
  for (const Input input : {Input::observed_brightness_temperature, Input::observation_error}) {
    if (!background[input] && background.profiles > 0) fail(caller, ": ", info(input).name, " is missing");
  }
  const std::size_t side = side_of(errors.covariance), levels = background.levels;
  if (errors.covariance.empty()) return;
  if (side * side != errors.covariance.size() || side <= levels || side > 2 * levels + 1) {
    fail(caller, ": background_covariance has ", errors.covariance.size(), " values; expected a square matrix with ",
         levels + 1, " to ", 2 * levels + 1, " rows, for ", levels,
         " temperatures, the lowest humidities and the skin");
  }
}

template <class Exec>
std::size_t retrieval_bytes(const Tasks<Exec>& tasks, const Engine<Exec>& engine, std::size_t profiles,
                            std::size_t levels, std::size_t channels) {
  return RetrievalSizes(tasks, engine, profiles, levels, channels).bytes();
}

template <class Exec>
void run_retrieval(const Tasks<Exec>& tasks, const Engine<Exec>& engine, const Retrieval& retrieval,
                   Workspace<Exec>& workspace) {
  Rounds<Exec>(tasks, engine, retrieval, workspace).run();
}

#define GEOKOS_INSTANTIATE_RETRIEVAL(Exec)                                                                \
  template std::size_t retrieval_bytes(const Tasks<Exec>&, const Engine<Exec>&, std::size_t, std::size_t, \
                                       std::size_t);                                                      \
  template void run_retrieval(const Tasks<Exec>&, const Engine<Exec>&, const Retrieval&, Workspace<Exec>&);
GEOKOS_FOR_EACH_BACKEND(GEOKOS_INSTANTIATE_RETRIEVAL)

}  // namespace geokos::rtm
