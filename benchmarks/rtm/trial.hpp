#pragma once

#include "geokos/core/buffer.hpp"
#include "geokos/rtm.hpp"
#include "geokos/rtm/scenes.hpp"

namespace geokos::driver {

/// A plan, with scenes and room for their brightness temperatures where `Exec` can reach them. Arrays are in C order.
template <class Exec>
class RtmTrial {
 public:
  using Plan = rtm::Plan<Exec>;

  Exec exec;
  Plan plan;
  std::size_t count, levels, channels = plan.channels().size();
  Workspace<Exec> workspace{exec, plan.workspace_bytes(count, levels, true)};
  Buffer<rtm::Status, Exec> status{count};
  typename Plan::Batch batch{{}, {}, {status.data(), 1, count, {1}}};

  RtmTrial(const Exec& instance, const rtm::Coefficients& coefficients, const rtm::Scenes& scenes,
           const rtm::Options& options)
      : exec(instance), plan(exec, coefficients, options), count(scenes.count), levels(scenes.levels) {
    for (std::size_t n = 0; n < rtm::input_count; ++n) {
      if (!scenes[n].empty()) nth(batch.profiles, n) = upload(n, scenes[n]);
    }
    batch.results.brightness_temperature = allocate(channels);
  }

  /// (profile, middle, inner), without the axes that are 0.
  typename Plan::Out allocate(std::size_t middle, std::size_t inner = 0) {
    const std::size_t size = count * std::max<std::size_t>(middle, 1) * std::max<std::size_t>(inner, 1);
    return rtm::c_order_array<Exec>(buffers_.emplace_back(size).data(), count, middle, inner);
  }

  /// Shaped as the input.
  typename Plan::Out upload(std::size_t input, const std::vector<double>& values) {
    const auto array = allocate(rtm::input_infos.at(input).axes[0] == rtm::Axis::none ? 0 : values.size() / count);
    buffers_.back().upload(exec, values);
    return array;
  }

  [[nodiscard]] std::vector<double> download(const typename Plan::Out& array) const {
    return std::ranges::find(buffers_, array.layout().data, &Buffer<double, Exec>::data)->download(exec);
  }

  /// For Jacobians, or else for gradients, of these inputs.
  rtm::Variables<typename Plan::Out> derivatives(bool are_jacobians, std::span<const rtm::Input> inputs) {
    rtm::Variables<typename Plan::Out> arrays;
    for (const rtm::Input input : inputs) {
      const auto n = static_cast<std::size_t>(input);
      const rtm::Axis axis = rtm::input_infos.at(n).axes[0];
      const std::size_t own = axis == rtm::Axis::level ? levels : 0;
      nth(arrays, n) = are_jacobians ? allocate(channels, own) : allocate(axis == rtm::Axis::channel ? channels : own);
    }
    return arrays;
  }

 private:
  std::vector<Buffer<double, Exec>> buffers_;
};

}  // namespace geokos::driver
