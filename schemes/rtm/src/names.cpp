#include "geokos/rtm/names.hpp"

#include "geokos/core/error.hpp"

namespace geokos::rtm {
namespace {

struct JacobianInfos {
  std::array<std::array<std::string, 3>, variable_count> texts;
  std::array<ArrayInfo, variable_count> infos;

  JacobianInfos() {
    for (std::size_t n = 0; n < variable_count; ++n) {
      const ArrayInfo& input = input_infos.at(n);
      auto& [name, units, long_name] = texts.at(n);
      name = concat("jacobian_", input.name);
      units = input.units == "1" ? "K" : input.units == "K" ? "K K-1" : concat("K (", input.units, ")-1");
      long_name = concat("derivative of the brightness temperature with respect to the ", input.long_name);
      infos.at(n) = {name, units, long_name, {Axis::channel, input.axes[0] == Axis::level ? Axis::level : Axis::none}};
    }
  }
};

}  // namespace

const ArrayInfo& output_info(std::size_t output) {
  static const JacobianInfos jacobians;
  return output < result_count ? result_infos.at(output) : jacobians.infos.at(output - result_count);
}

FieldInfo row_of(const ArrayInfo& array, Role role, Presence presence) {
  static const auto axes = [] {
    constexpr std::array names{"", " level", " channel", " coefficient_layer", " predictor", " interface"};
    std::array<std::array<std::string, names.size()>, names.size()> all;
    for (std::size_t first = 0; first < names.size(); ++first) {
      for (std::size_t second = 0; second < names.size(); ++second)
        all.at(first).at(second) = concat("profile", names.at(first), names.at(second));
    }
    return all;
  }();
  return field_on(axes.at(static_cast<std::size_t>(array.axes[0])).at(static_cast<std::size_t>(array.axes[1])), role,
                  array.name, array.units, array.long_name, presence);
}

std::vector<FieldInfo> field_table(std::size_t outputs) {
  static const auto meanings = [] {
    std::array<std::string, flag_infos.size()> all;
    std::ranges::transform(flag_infos, all.begin(),
                           [](auto flag) { return concat("1 if the profile is ", flag.meaning); });
    return all;
  }();
  std::vector<FieldInfo> rows;
  for (std::size_t n = 0; n < input_count; ++n) {
    const bool is_needed = !is_optional(static_cast<Input>(n));
    rows.push_back(row_of(input_infos.at(n), Role::input, is_needed ? Presence::required : Presence::optional));
  }
  for (std::size_t n = 0; n < outputs; ++n) {
    rows.push_back(row_of(output_info(n), Role::output));
    rows.back().is_main = n < static_cast<std::size_t>(Result::transmittance);
  }
  const auto add_flag = [&](std::string_view name, std::string_view meaning) {
    rows.push_back(row_of({name, "1", meaning}, Role::output));
    rows.back().is_main = true;
    rows.back().content = Content::integer;
  };
  add_flag("status", "why the profile failed, if it did");
  for (std::size_t n = 0; n < flag_infos.size(); ++n) add_flag(flag_infos.at(n).name, meanings.at(n));
  return rows;
}

std::vector<FieldInfo> retrieval_table() {
  std::vector rows{field_on("state state", Role::input, "background_covariance", "1",
                            "covariance of the background's errors, in K and in ln q", Presence::optional)};
  for (const ArrayInfo& info : analysis_infos) rows.push_back(row_of(info, Role::output));
  return rows;
}

std::vector<std::string> built_in_names() {
  std::vector<std::string> names(instrument_names.begin(), instrument_names.end());
  names.insert(names.end(), crtm_instrument_names.begin(), crtm_instrument_names.end());
  return names;
}

}  // namespace geokos::rtm
