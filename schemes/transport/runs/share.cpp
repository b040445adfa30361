#include "geokos/transport/share.hpp"

#include <numeric>

namespace geokos::transport {

std::vector<double> Share::own(Values all) const {
  std::vector<double> values;
  for (std::size_t first = cells.first; first < all.size(); first += all_cells)
    values.insert(values.end(), &all[first], &all[first] + cells.count);
  return values;
}

std::vector<double> Share::whole(Values own) const {
  std::vector<double> values;
  for (std::size_t first = 0; first < own.size(); first += cells.count)
    std::ranges::copy(ranks.concatenate(own.subspan(first, cells.count)), std::back_inserter(values));
  return values;
}

double Share::total(Values own) const {
  std::vector<double> columns(cells.count);
  for (std::size_t i = 0; i < own.size(); ++i) columns[i % cells.count] += own[i];
  return total_of(whole(columns));
}

double Share::extended_total(Values own, double factor) const {
  auto sum = 0.0L;
  for (std::size_t first = 0; first < own.size(); first += cells.count) {
    const std::vector<double> row = whole(own.subspan(first, cells.count));
    sum = std::accumulate(row.begin(), row.end(), sum);
  }
  return static_cast<double>(factor * sum);
}

}  // namespace geokos::transport
