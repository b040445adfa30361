#pragma once
// A run's whole state in a netCDF file: a checkpoint, or the restart file from which another run goes on.

#include "results.hpp"

namespace geokos::driver {

/// Collective. Writes this rank's part, and waits until the disk has them. The first rank is to
/// publish the file.
std::unique_ptr<io::PendingFile> prepare_state_file(const std::filesystem::path& path, const io::WindowHeader& run,
                                                    const std::vector<Tracer>& tracers, const std::string& identity,
                                                    transport::HeldState& state, const Budgets& budgets,
                                                    const RankPart& part);

/// Version 1 has no checksums, time, grid or names of tracers.
class StateFile {
 public:
  static constexpr int newest_version = 2;

  /// Throws if the file is damaged, or is none.
  explicit StateFile(const std::filesystem::path& path);

  [[nodiscard]] const std::string& origin() const { return file_->origin(); }
  [[nodiscard]] double version() const { return version_; }
  [[nodiscard]] std::string text(std::string_view attribute) const {
    return file_->header().attributes.text(attribute).value_or("");
  }
  /// [s since 1970]
  [[nodiscard]] double time() const;
  [[nodiscard]] std::size_t tracers() const { return ratios_->dimensions[0].size; }
  [[nodiscard]] std::size_t moments() const;
  [[nodiscard]] bool has_shape_of(const io::WindowHeader& run) const;

  /// These throw if the checksum does not hold.
  void verify_air() const;
  void verify_tracer(std::size_t index) const;

  /// Arrays are (level, cell), on the cells of the share.
  struct StoredAir {
    std::vector<double> mass;
    double steps, drift;
  };
  [[nodiscard]] StoredAir air(const Share& share) const;
  /// Makes it the state's tracer `n`, and adds its budget. Moments of another scheme are left out.
  void give_tracer(std::size_t index, const Share& share, transport::HeldState& state, std::size_t n,
                   Budgets& budgets) const;
  /// Gives the budgets the samples and the sums for means, if they have room for any.
  void give_sums(const RankPart& part, Budgets& budgets) const;

 private:
  /// What lies at an `index` of a variable's first axes.
  [[nodiscard]] std::vector<double> read(const std::string& name, const io::Shape& index,
                                         std::optional<ItemRange> cells = std::nullopt) const;
  [[nodiscard]] double checksum_of_field(const std::string& name, io::Shape index,
                                         std::initializer_list<double> numbers) const;
  [[nodiscard]] bool has(const std::string& name) const { return file_->header().find(name) != nullptr; }
  void require_checksum(std::size_t index, double found, std::string_view what) const;

  std::unique_ptr<io::Source> file_;
  double version_ = 0;
  const io::Variable* ratios_ = nullptr;
};

/// "C48 x 72, dry air, standard calendar": what two runs must share if one is to go on from the other.
std::string grid_text(const io::WindowHeader& run);

}  // namespace geokos::driver
