#include <algorithm>

#include "systems.hpp"

namespace geokos::app {
namespace {

/// (1 - dt d/dz K d/dz) x = rhs on even layers, with closed ends or on a ring. Plain arithmetic, so that every machine
/// makes the same bits.
class Diffusion final : public io::Source {
 public:
  Diffusion(const DiffusionCase& size, bool periodic) : size_(size), periodic_(periodic) {
    for (const std::string_view name : system_arrays)
      header_.variables.push_back({std::string(name), {{"system", size.systems}, {"row", size.rows}}});
  }

  [[nodiscard]] const std::string& origin() const override { return origin_; }
  [[nodiscard]] const io::Header& header() const override { return header_; }

  void read(const io::Variable& variable, const io::Box& box, double* values) const override {
    const auto array = std::ranges::find(system_arrays, variable.name) - system_arrays.begin();
    for (std::size_t system = box.start[0]; system < box.start[0] + box.count[0]; ++system) {
      const double phase = static_cast<double>(system % 1009) / 1009;
      for (std::size_t row = box.start[1]; row < box.start[1] + box.count[1]; ++row) {
        const double below = mixing(phase, row);
        const double above = mixing(phase, row + 1);
        *values++ = array == 0 ? -below : array == 1 ? 1 + below + above : array == 2 ? -above : warm_layer(phase, row);
      }
    }
  }

 private:
  [[nodiscard]] double height(std::size_t row) const {
    return static_cast<double>(row) / static_cast<double>(size_.rows);
  }

  /// K dt / dz^2 at the interface below a row; up to 150, so the step is stiff.
  [[nodiscard]] double mixing(double phase, std::size_t row) const {
    if (!periodic_ && (row == 0 || row == size_.rows)) return 0;
    return (0.5 + phase) * (1 + 396 * height(row) * (1 - height(row)));
  }

  [[nodiscard]] double warm_layer(double phase, std::size_t row) const {
    const double distance = 10 * (height(row) - 0.2 - 0.6 * phase);
    return 280 + 10 / (1 + distance * distance);
  }

  std::string origin_ = "the built-in case 'diffusion'";
  io::Header header_;
  DiffusionCase size_;
  bool periodic_;
};

}  // namespace

std::shared_ptr<const io::Source> diffusion_case(const DiffusionCase& size, bool periodic) {
  return std::make_shared<Diffusion>(size, periodic);
}

}  // namespace geokos::app
