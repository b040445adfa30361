#pragma once
// A run's whole state in a netCDF file: a checkpoint, or the restart file from which another run goes on.

#include "results.hpp"

namespace geokos::driver {

/// Collective. Writes the air and this rank's `own` tracers, and waits until the disk has them. The first rank is to
/// publish the file.
std::unique_ptr<io::PendingFile> prepare_state_file(const std::filesystem::path& path, const io::WindowHeader& run,
                                                    const std::vector<Tracer>& tracers, const std::string& identity,
                                                    TransportState& state, const Budgets& budgets, const Ranks& ranks);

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

  /// These throw if the checksum does not hold. Arrays are (level, cell).
  struct StoredAir {
    std::vector<double> mass;
    double steps, drift;
  };
  [[nodiscard]] StoredAir air() const;
  struct StoredTracer {
    std::vector<double> ratios;
    double emitted, decayed;
    std::vector<double> moments{};  ///< (moment, level, cell)

    /// Moments of another scheme are left out.
    void give_to(TransportState& state, std::size_t tracer) const;
  };
  [[nodiscard]] StoredTracer tracer(std::size_t index) const;

 private:
  [[nodiscard]] std::vector<double> read(const std::string& name, std::size_t first, std::size_t count) const;
  void require_checksum(std::size_t index, double found, std::string_view what) const;

  std::unique_ptr<io::Source> file_;
  double version_ = 0;
  const io::Variable* ratios_ = nullptr;
};

/// "C48 x 72, dry air, standard calendar": what two runs must share if one is to go on from the other.
std::string grid_text(const io::WindowHeader& run);

}  // namespace geokos::driver
