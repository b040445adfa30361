#include "footprints.hpp"

namespace geokos::driver {

void write_footprints(transport::Response& response, const TransportResults& results, double unit) {
  constexpr std::size_t largest_batch = 64;  // more would share no more of the work on the air
  const transport::Sampler& sampler = response.sampler();
  const std::size_t fluxes = response.unknowns(),
                    cells = response.windows().share().cells.count * response.windows().header().levels();
  const auto write = [&](std::size_t n, transport::Values footprint, transport::Values initial) {
    results.write("footprint", {n}, std::nullopt, footprint, unit);
    results.write("initial_sensitivity", {n}, std::nullopt, initial);
  };
  const std::vector<double> missing(std::max(fluxes, cells), NAN);
  std::vector<std::size_t> order;
  for (std::size_t n = 0; n < sampler.size(); ++n) {
    sampler.is_in_run(n) ? order.push_back(n) : write(n, missing, missing);
  }
  // A batch of early observations needs only the early windows.
  std::ranges::stable_sort(order, {}, [&](std::size_t n) { return sampler.windows_of(n).end(); });

  const std::size_t most = std::min(response.most_sides(), largest_batch);
  Progress progress(order.size());
  for (std::size_t first = 0; first < order.size(); first += most) {
    const std::span batch = std::span(order).subspan(first, std::min(most, order.size() - first));
    std::vector<double> weights(batch.size() * sampler.size());
    for (std::size_t side = 0; side < batch.size(); ++side) weights[side * sampler.size() + batch[side]] = 1;
    const auto found = response.sensitivities(batch.size(), weights, results.layout().has("initial_sensitivity"));
    for (std::size_t side = 0; side < batch.size(); ++side)
      write(batch[side], std::span(found.fluxes).subspan(side * fluxes, fluxes),
            found.initial.empty() ? transport::Values() : std::span(found.initial).subspan(side * cells, cells));
    progress.advance(batch.size());
  }
}

}  // namespace geokos::driver
