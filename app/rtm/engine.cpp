#include "engine.hpp"

#include "geokos/core/batching.hpp"
#include "geokos/core/dispatch.hpp"
#include "geokos/rtm.hpp"

namespace geokos::app {
namespace {

template <class Exec>
class EngineOn final : public RtmEngine {
 public:
  EngineOn(const Exec& exec, const rtm::Coefficients& coefficients, const rtm::Options& options)
      : plan_(exec, coefficients, options) {}

  [[nodiscard]] std::size_t workspace_bytes(const ProfilesLayout& layout, std::size_t profiles) const override {
    return plan_.workspace_bytes(profiles, layout.levels, layout.has_jacobians());
  }

  [[nodiscard]] BatchTimes run(const ProfilesLayout& layout, const BatchPlan& batches) const override {
    const auto compute = [&](const Exec& stream, ItemRange items, std::byte* input, std::byte* output,
                             Workspace<Exec>& workspace) {
      typename rtm::Plan<Exec>::Batch batch{{}, {}, {reinterpret_cast<rtm::Status*>(output), 1, items.count, {1}}};
      rtm::Variables<Array<double, Exec>> jacobians;
      wrap(batch.profiles, layout.inputs.data(), input, items.count);
      wrap(batch.results, layout.outputs.data(), output, items.count);
      wrap(jacobians, layout.outputs.data() + rtm::result_count, output, items.count);
      layout.has_jacobians() ? plan_.jacobian(stream, batch, jacobians, workspace)
                             : plan_.forward(stream, batch, workspace);
    };
    return run_batches<Exec>(batches, workspace_bytes(layout, batches.batch_items), compute);
  }

 private:
  template <class Arrays>
  static void wrap(Arrays& arrays, const std::optional<ProfilesLayout::Place>* places, std::byte* buffer,
                   std::size_t profiles) {
    for (const auto member : Arrays::members()) {
      const auto& place = *places++;
      if (!place) continue;
      Extents extents{profiles};
      std::ranges::copy(place->extents, extents.begin() + 1);
      arrays.*member = {reinterpret_cast<double*>(buffer + place->offset),
                        static_cast<int>(place->extents.size()) + 1,
                        extents,
                        {static_cast<std::ptrdiff_t>(place->each()), static_cast<std::ptrdiff_t>(extents[2]), 1}};
    }
  }

  rtm::Plan<Exec> plan_;
};

}  // namespace

void ProfilesLayout::make_room(std::size_t profiles) {
  const auto place_all = [&](auto& places, std::size_t& bytes) {
    for (std::optional<Place>& place : places) {
      if (place) place->offset = std::exchange(bytes, bytes + footprint<double>(profiles * place->each()));
    }
  };
  place_all(inputs, input_bytes = 0);
  place_all(outputs, output_bytes = footprint<rtm::Status>(profiles));
}

bool ProfilesLayout::has_jacobians() const {
  return std::any_of(outputs.begin() + rtm::result_count, outputs.end(),
                     [](const auto& place) { return place.has_value(); });
}

std::unique_ptr<RtmEngine> RtmEngine::make(Backend backend, const rtm::Coefficients& coefficients,
                                           const rtm::Options& options) {
  return with_backend(backend, [&]<class Exec>(const Exec& exec) -> std::unique_ptr<RtmEngine> {
    return std::make_unique<EngineOn<Exec>>(exec, coefficients, options);
  });
}

rtm::LineByLine run_line_by_line(Backend backend, const Launch& launch, std::span<const rtm::Passband> passbands,
                                 const rtm::Atmospheres& atmospheres, const rtm::Views& views) {
  return with_backend(backend,
                      [&](const auto& exec) { return rtm::line_by_line(exec, passbands, atmospheres, views, launch); });
}

rtm::Trained run_training(Backend backend, std::span<const rtm::Passband> passbands,
                          const rtm::TrainingOptions& options) {
  return with_backend(backend, [&](const auto& exec) { return rtm::train(exec, passbands, options); });
}

rtm::Trained run_training(Backend backend, const rtm::TrainingSet& set, const rtm::TrainingOptions& options) {
  return with_backend(backend, [&](const auto& exec) { return rtm::train(exec, set, options); });
}

}  // namespace geokos::app
