#pragma once
// What the readers of soundings share.

#include "geokos/io/soundings.hpp"

namespace geokos::io {

/// A sounding's rows as its file has them, upwards or downwards.
class Ascent {
 public:
  explicit Ascent(std::string title) : title_(std::move(title)) {}

  void add(const SoundingReport& report, std::string place) { rows_.push_back({report, std::move(place)}); }
  /// The first fault stands.
  void record_fault(const std::string& fault) { fault_ = fault_.empty() ? fault : fault_; }
  [[nodiscard]] Sounding in_order() const;

 private:
  struct Row {
    SoundingReport report;
    std::string place;
  };

  std::string title_, fault_;
  std::vector<Row> rows_;
};

bool is_igra(std::string_view text);
std::vector<Sounding> parse_igra(std::string_view text, const std::string& origin);

bool is_arm_sonde(const Source& source);
Sounding read_arm_sonde(const Source& source);

}  // namespace geokos::io
