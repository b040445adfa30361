#include <algorithm>

#include "profiles.hpp"
#include "rtm/scenes.hpp"

namespace geokos::app {
namespace {

class AtmospheresCase final : public io::Source {
 public:
  explicit AtmospheresCase(std::size_t profiles) : scenes_(std::min<std::size_t>(profiles, 509)) {
    for (std::size_t n = 0; n < rtm::input_count; ++n) {
      if (static_cast<rtm::Input>(n) == rtm::Input::carbon_dioxide) continue;
      const rtm::ArrayInfo& info = rtm::input_infos.at(n);
      header_.variables.push_back(
          {std::string(info.name), {{"profile", profiles}}, {{"units", std::string(info.units)}}});
      if (info.axes[0] == rtm::Axis::level) header_.variables.back().dimensions.push_back({"level", scenes_.levels});
    }
  }

  [[nodiscard]] const std::string& origin() const override { return origin_; }
  [[nodiscard]] const io::Header& header() const override { return header_; }

  void read(const io::Variable& variable, const io::Box& box, double* values) const override {
    const std::vector<double>& all =
        scenes_[std::ranges::find(rtm::input_infos, variable.name, &rtm::ArrayInfo::name) - rtm::input_infos.begin()];
    const bool has_levels = box.start.size() == 2;
    for (std::size_t profile = box.start[0]; profile < box.start[0] + box.count[0]; ++profile) {
      const std::size_t scene = profile % scenes_.count;
      values = has_levels ? std::copy_n(&all[scene * scenes_.levels + box.start[1]], box.count[1], values)
                          : std::copy_n(&all[scene], 1, values);
    }
  }

 private:
  std::string origin_ = "the built-in case 'atmospheres'";
  Scenes scenes_;
  io::Header header_;
};

}  // namespace

std::shared_ptr<const io::Source> atmospheres_case(std::size_t profiles) {
  return std::make_shared<AtmospheresCase>(profiles);
}

}  // namespace geokos::app
