#pragma once
// What the commands print: text for people, or one JSON object.

#include "comparison.hpp"
#include "geokos/io/window_file.hpp"
#include "geokos/rtm/training.hpp"
#include "scheme.hpp"

namespace geokos::app {

struct RunRecord {
  std::string scheme, item_name;
  Execution execution;
  int ranks;
  Report report;
  Timings timings;
  std::size_t peak_memory_bytes;
  std::filesystem::path output;
  std::vector<std::filesystem::path> exports{};
};

struct CheckRecord {
  std::vector<std::string> runs, digests;                    ///< each run, and a digest of its results
  std::vector<std::pair<std::string, std::string>> not_run;  ///< back ends, and why
  std::vector<std::string> not_in_reference;
  std::vector<Comparison> comparisons;

  [[nodiscard]] bool passed() const;
};

struct BenchRecord {
  Execution execution;
  std::string hardware;
  std::vector<std::pair<const Scheme*, BenchResult>> results;
  MachineLimits limits{};
};

struct TrainRecord {
  Execution execution;
  std::filesystem::path output;
  double seconds = 0;
  rtm::Trained trained{};
};

struct PackRecord {
  io::WindowHeader header;
  std::string levels_note;
  std::vector<std::string> physics{}, steady{};        ///< the processes that it serves; the inputs that have one time
  double mean_correction = 0, largest_correction = 0;  ///< over the windows, relative to the winds
  double largest_shift = 0;                            ///< [Pa] of the surface pressure
  std::filesystem::path output{};
  std::size_t bytes = 0;
};

using InfoRecord = std::vector<std::pair<std::string, std::string>>;

std::string as_text(const RunRecord& run);
std::string as_text(const Comparison& comparison);
std::string as_text(const CheckRecord& check);
std::string as_text(const BenchRecord& bench);
std::string as_text(const TrainRecord& training);
std::string as_text(const PackRecord& packed);
std::string as_text(const InfoRecord& info);

std::string as_json(const RunRecord& run);
std::string as_json(const Comparison& comparison);
std::string as_json(const CheckRecord& check);
std::string as_json(const BenchRecord& bench);
std::string as_json(const TrainRecord& training);
std::string as_json(const PackRecord& packed);
std::string as_json(const InfoRecord& info);

}  // namespace geokos::app
