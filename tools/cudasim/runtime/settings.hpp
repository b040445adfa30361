#pragma once
// The environment variables; README.md describes them.

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

namespace sim {

/// What a card would let pass, or answer with an error code alone.
enum class Check : std::uint8_t { api, race, barrier, division, uninitialised, hazard, teardown, count };
enum class Severity : std::uint8_t { fail, warn, ignore };
enum class Order : std::uint8_t { forward, reverse, shuffle };
/// What becomes of the first span that the program marks with sim_timed.
enum class Timed : std::uint8_t { ignore, count, survey };

inline constexpr std::array check_names{"api", "race", "barrier", "division", "uninitialised", "hazard", "teardown"};

struct Settings {
  std::array<Severity, static_cast<std::size_t>(Check::count)> severities;
  Order order;
  unsigned seed;
  bool eager, verbose;
  Timed timed;
  unsigned multiprocessors;
  unsigned char poison;
  std::size_t memory_bytes;
  int devices;
  std::string counters, launched, log, refused;

  Severity operator[](Check check) const { return severities[static_cast<std::size_t>(check)]; }
};

const Settings& settings();

}  // namespace sim
