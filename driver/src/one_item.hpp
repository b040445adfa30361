#pragma once
// A job for one of its items alone, to look into a difference.

#include "geokos/driver.hpp"

namespace geokos::driver {

/// Its results keep their axes, of which those of the items have the length 1.
class OneItem final : public Job {
 public:
  /// Throws unless the job has that item.
  OneItem(std::unique_ptr<Job> whole, const Scheme& scheme, std::int64_t item);

  [[nodiscard]] std::vector<std::filesystem::path> input_files() const override { return whole_->input_files(); }
  [[nodiscard]] const io::Header& results() const override { return results_; }
  [[nodiscard]] std::vector<std::string> named_results() const override { return whole_->named_results(); }
  [[nodiscard]] std::optional<Tolerance> declared_tolerance() const override { return whole_->declared_tolerance(); }
  void add_results(const std::vector<std::string>& names) override;
  Timings run(const Execution& execution, const Ranks& ranks, io::Sink* sink) override;
  [[nodiscard]] Report report(const Ranks& ranks) const override;

  /// The item's part of stored results of the whole job.
  [[nodiscard]] std::shared_ptr<const io::Source> part_of(const std::shared_ptr<const io::Source>& stored) const;

 private:
  /// The item's block of the whole job's result with this name.
  [[nodiscard]] io::Box block_of(const std::string& name) const;
  [[nodiscard]] io::Header cut(io::Header header) const;

  std::unique_ptr<Job> whole_;
  std::size_t item_, items_ = 0;
  std::map<std::string, std::size_t> place_;  ///< along each axis of the items
  io::Header results_;
};

}  // namespace geokos::driver
