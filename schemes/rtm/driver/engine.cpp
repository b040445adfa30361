#include "engine.hpp"

#include "geokos/core/batching.hpp"
#include "geokos/core/dispatch.hpp"
#include "geokos/rtm.hpp"

namespace geokos::driver {
namespace {

template <class Exec>
class EngineOn final : public RtmEngine {
 public:
  EngineOn(const Exec& exec, const rtm::Coefficients& coefficients, const rtm::Options& options,
           const std::optional<rtm::BackgroundErrors>& retrieval)
      : plan_(exec, coefficients, options), retrieval_(retrieval) {}

  [[nodiscard]] std::size_t workspace_bytes(const ProfilesLayout& layout, std::size_t profiles) const override {
    return std::max(plan_.workspace_bytes(profiles, layout.levels, layout.has_jacobians),
                    retrieval_ ? plan_.retrieval_workspace_bytes(profiles, layout.levels) : 0);
  }

  [[nodiscard]] BatchTimes run(const ProfilesLayout& layout, const BatchPlan& batches) const override {
    const auto compute = [&](const Exec& stream, ItemRange items, std::byte* input, std::byte* output,
                             Workspace<Exec>& workspace) {
      typename rtm::Plan<Exec>::Batch batch{
          {}, {}, {layout.values<rtm::Status>(output, "status"), 1, items.count, {1}}};
      rtm::Variables<Array<double, Exec>> jacobians;
      for (std::size_t n = 0; n < rtm::input_count; ++n)
        nth(batch.profiles, n) = wrapped(layout, rtm::input_infos.at(n).name, input, items.count);
      for (std::size_t n = 0; n < rtm::output_count; ++n) {
        (n < rtm::result_count ? nth(batch.results, n) : nth(jacobians, n - rtm::result_count)) =
            wrapped(layout, rtm::output_info(n).name, output, items.count);
      }
      if (layout.has_jacobians) plan_.jacobian(stream, batch, jacobians, workspace);
      if (retrieval_) {
        rtm::Analysis<Array<double, Exec>> analysis;
        for (std::size_t n = 0; n < rtm::analysis_count; ++n)
          nth(analysis, n) = wrapped(layout, rtm::analysis_infos.at(n).name, output, items.count);
        plan_.retrieve(stream, batch, *retrieval_, analysis, workspace);
      } else if (!layout.has_jacobians) {
        plan_.forward(stream, batch, workspace);
      }
    };
    return run_batches<Exec>(batches, workspace_bytes(layout, batches.batch_items), compute);
  }

 private:
  static Array<double, Exec> wrapped(const BatchLayout& layout, std::string_view name, std::byte* buffer,
                                     std::size_t profiles) {
    const BatchLayout::Array* array = layout.find(name);
    if (array == nullptr) return {};
    io::Shape own = array->extents;
    own.resize(2);
    return rtm::c_order_array<Exec>(layout.values<double>(buffer, name), profiles, own[0], own[1]);
  }

  rtm::Plan<Exec> plan_;
  std::optional<rtm::BackgroundErrors> retrieval_;
};

}  // namespace

std::unique_ptr<RtmEngine> RtmEngine::make(Backend backend, const rtm::Coefficients& coefficients,
                                           const rtm::Options& options,
                                           const std::optional<rtm::BackgroundErrors>& retrieval) {
  return with_backend(backend, [&]<class Exec>(const Exec& exec) -> std::unique_ptr<RtmEngine> {
    return std::make_unique<EngineOn<Exec>>(exec, coefficients, options, retrieval);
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

}  // namespace geokos::driver
