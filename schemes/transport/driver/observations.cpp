#include "observations.hpp"

#include "geokos/transport/species.hpp"
#include "observation_files.hpp"

namespace geokos::driver {
namespace {

std::optional<std::size_t> choose_observed(const TransportSettings& settings, const std::vector<Tracer>& tracers,
                                           const Config& config) {
  if (!settings.observed && tracers.size() == 1) return 0;
  if (!settings.observed && !settings.needs_adjoint()) return std::nullopt;
  Config::Names names;
  for (const Tracer& tracer : tracers) names.push_back(tracer.settings.name);
  const std::size_t found = std::ranges::find(names, settings.observed.value_or("")) - names.begin();
  if (found == names.size())
    config.reject("transport.observed", concat(settings.observed ? "is " + io::quote(*settings.observed) : "is missing",
                                               "; expected ", io::list_alternatives(names)));
  return found;
}

/// Puts a file's numbers after those of the files before it, as mixing ratios of the tracer.
void append(const ObservationFile& file, const ObservedNumbers& numbers, const Tracer& tracer, std::size_t first,
            double otherwise, std::vector<double>& all) {
  all.resize(first + file.places.size(), otherwise);
  if (numbers.values.empty()) return;
  io::Variable variable = numbers.variable;
  if (!file.gas.empty()) variable.name = file.gas;
  const io::Conversion to_ratio = variable.text("units").empty()
                                      ? io::Conversion{tracer.unit}
                                      : naming(concat(file.origin, ": ", numbers.variable.name),
                                               [&] { return to_ratio_of(tracer.settings)(variable); });
  std::ranges::transform(numbers.values, all.begin() + static_cast<std::ptrdiff_t>(first), to_ratio);
}

/// Nothing if the file or the tracer's name does not tell the gas.
std::optional<bool> is_of_gas(const Tracer& tracer, const ObservationFile& file) {
  const transport::Species* own = transport::species_beginning(tracer.settings.name);
  if (file.gas.empty()) return std::nullopt;
  if (io::to_lower(tracer.settings.name) == file.gas || io::to_lower(tracer.settings.name).starts_with(file.gas + '_'))
    return true;
  return own == nullptr ? std::nullopt : std::optional(own->formula == file.gas || own->name == file.gas);
}

}  // namespace

Observations::Observations(const TransportSettings& settings, const std::vector<Tracer>& tracers,
                           const io::WindowHeader& run, const Config& config)
    : observed(choose_observed(settings, tracers, config)) {
  for (const std::filesystem::path& path : settings.observations) {
    const ObservationFile file = read_observations(path, run.calendar, settings.decimal_mark);
    const std::size_t first = places.size();
    places.insert(places.end(), file.places.begin(), file.places.end());
    flagged += file.flagged;
    warnings.insert(warnings.end(), file.warnings.begin(), file.warnings.end());
    for (std::size_t n = 0; n < tracers.size() && !file.prior_parts.values.empty(); ++n) {
      if (observed ? n == *observed : is_of_gas(tracers[n], file) == true)
        append(file, file.prior_parts, tracers[n], first, 0, prior_parts_[n]);
    }
    if (!observed && !file.values.values.empty())
      warnings.push_back(file.origin + ": its values are not used, since transport.observed names no tracer");
    if (!observed) continue;
    const Tracer& tracer = tracers[*observed];
    if (is_of_gas(tracer, file) == false)
      fail(file.origin, ": it is of ", file.gas, "; expected observations of the tracer ", tracer.settings.name);
    append(file, file.values, tracer, first, NAN, values);
    append(file, file.uncertainties, tracer, first, NAN, uncertainties);
    if (const auto bad = std::ranges::find_if(file.uncertainties.values, [](double each) { return each < 0; });
        bad != file.uncertainties.values.end())
      fail(file.origin, ", observation ", bad - file.uncertainties.values.begin(), ": its uncertainty is ", *bad,
           "; expected 0 or more");
  }
  if (places.empty()) config.reject("input.observations", "holds no observation; expected one or more");
  if (std::ranges::any_of(values, [](double value) { return value > 2; }))
    warnings.push_back(concat("some observations are over 1 kg kg-1; is tracers.",
                              tracers[observed.value_or(0)].settings.name, ".units missing?"));
  outside = std::ranges::count_if(places, [&](const auto& each) { return !transport::Sampler::is_within(each, run); });
  if (outside > 0)
    warnings.push_back(concat(format_count(outside), " of the ", format_count(places.size()),
                              " observations lie outside the run, from ", io::format_time(run.start, run.calendar),
                              " to ", io::format_time(run.end(), run.calendar), "; their samples are NaN"));
}

void Observations::add_prior_parts(std::size_t tracer, std::span<double> samples) const {
  if (const auto parts = prior_parts_.find(tracer); parts != prior_parts_.end())
    std::ranges::transform(parts->second, samples, samples.begin(), std::plus<>());
}

}  // namespace geokos::driver
