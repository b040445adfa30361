// The two ways to name a channel: by the instrument's number, and by its position among the coefficients'.

#include <algorithm>
#include <cmath>

#include "geokos/core/error.hpp"
#include "geokos/rtm/coefficients.hpp"

namespace geokos::rtm {

std::optional<std::size_t> find_channel(const Coefficients& coefficients, double number) {
  const auto found = std::ranges::find(coefficients.channels, number, &Channel::number);
  if (found == coefficients.channels.end()) return std::nullopt;
  return found - coefficients.channels.begin();
}

std::vector<std::size_t> channels_by_number(const Coefficients& coefficients, const std::vector<double>& numbers,
                                            std::string_view what) {
  std::vector<std::size_t> positions;
  for (const double number : numbers) {
    const std::optional<std::size_t> position = find_channel(coefficients, number);
    if (!position) {
      fail(what, " holds ", number, "; expected the instrument's numbers of the coefficients' ",
           coefficients.channels.size(), " channels, from ", coefficients.channels.front().number, " to ",
           coefficients.channels.back().number);
    }
    positions.push_back(*position);
  }
  return positions;
}

std::vector<std::size_t> channels_by_position(const Coefficients& coefficients, const std::vector<double>& positions,
                                              std::string_view what) {
  const std::size_t available = coefficients.channels.size();
  std::vector<std::size_t> found;
  for (const double position : positions) {
    if (!(position >= 1 && position <= static_cast<double>(available) && position == std::floor(position))) {
      fail(what, " holds ", position, "; expected positions among the coefficients' channels, from 1 to ", available,
           ", which need not be the instrument's own numbers");
    }
    found.push_back(static_cast<std::size_t>(position) - 1);
  }
  return found;
}

bool could_be_numbers(const Coefficients& coefficients, const std::vector<std::size_t>& positions) {
  bool differ = false;
  for (const std::size_t position : positions) {
    const std::optional<std::size_t> other = find_channel(coefficients, static_cast<double>(position) + 1);
    if (!other) return false;
    differ |= *other != position;
  }
  return differ;
}

std::string list_numbers(const Coefficients& coefficients, const std::vector<std::size_t>& positions) {
  constexpr std::size_t most = 12;
  std::string text;
  for (std::size_t n = 0; n < std::min(positions.size(), most); ++n)
    text += concat(n > 0 ? ", " : "", coefficients.channels.at(positions[n]).number);
  return positions.size() > most ? concat(text, " and ", positions.size() - most, " more") : text;
}

}  // namespace geokos::rtm
