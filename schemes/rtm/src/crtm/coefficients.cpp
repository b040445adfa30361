// What the arrays of CRTM's files mean, and the checks that let the kernels trust them.

#include <algorithm>
#include <cmath>
#include <utility>

#include "../coefficient_checks.hpp"
#include "../host_arrays.hpp"
#include "geokos/io/text.hpp"
#include "regression.hpp"

namespace geokos::rtm {
namespace crtm {
namespace {

using Extents = std::vector<std::size_t>;
constexpr int highest_order = 20;

/// A file's arrays, each checked as it is taken.
class CheckedArrays {
 public:
  explicit CheckedArrays(const CrtmFile& file) : file_(file) {}

  [[nodiscard]] bool has(std::string_view name) const { return file_.arrays.contains(name); }
  [[nodiscard]] std::size_t size_of(std::string_view name) const { return find(name).values.size(); }

  /// Axes of size one do not count, so a caller may give a number as an array.
  [[nodiscard]] const std::vector<double>& reals(std::string_view name, Extents expected, double least = -1e100,
                                                 double greatest = 1e100) const {
    const StoredArray& array = find(name);
    const std::string wanted = format_extents(expected);
    Extents found = array.shape;
    std::size_t count = 1;
    for (const std::size_t extent : expected) count *= extent;
    std::erase(found, 1);
    std::erase(expected, 1);
    if (found != expected || array.values.size() != count)
      fail(name, " has the shape ", format_extents(array.shape), "; expected ", wanted);
    for (const double value : array.values) {
      if (!(value >= least && value <= greatest)) fail(name, " holds ", value, "; expected ", least, " to ", greatest);
    }
    return array.values;
  }

  [[nodiscard]] std::vector<int> integers(std::string_view name, const Extents& expected, int least = INT32_MIN,
                                          int greatest = INT32_MAX) const {
    const std::vector<double>& values = reals(name, expected, least, greatest);
    for (const double value : values) {
      if (value != std::floor(value)) fail(name, " holds ", value, "; expected a whole number");
    }
    return {values.begin(), values.end()};
  }
  [[nodiscard]] int integer(std::string_view name, int least = INT32_MIN, int greatest = INT32_MAX) const {
    return integers(name, {}, least, greatest)[0];
  }

 private:
  [[nodiscard]] const StoredArray& find(std::string_view name) const {
    if (!has(name)) fail("it has no ", name, "; expected the arrays of CRTM's coefficients");
    return file_.arrays.find(name)->second;
  }

  const CrtmFile& file_;
};

Polarisation polarisation_of(int code) {
  using enum Polarisation;
  // Circular and diagonal channels take the vertical value, as in CRTM.
  constexpr std::array codes{unknown, mean, unknown, unknown, unknown, v, h, v, v, qv, qh, v, v};
  return code >= 0 && code < std::ssize(codes) ? codes.at(code) : unknown;
}

void read_spectrum(const CheckedArrays& file, Coefficients& all, Regression& regression) {
  if (const int release = file.integer("Release"); release != 8)
    fail("it is of release ", release, "; expected a SpcCoeff file of release 8");
  const int type = file.integer("Sensor_Type");
  if (type != 1 && type != 2)
    fail("the sensor's type is ", type, "; expected 1 for microwave or 2 for infrared, since sunlight is not modelled");
  all.sensor = type == 1 ? Sensor::microwave : Sensor::infrared;
  const Extents count{file.size_of("Sensor_Channel")};
  if (count[0] == 0 || count[0] > most_channels) fail("it has ", count[0], " channels; expected 1 to ", most_channels);
  const std::vector<int> numbers = file.integers("Sensor_Channel", count, 0),
                         flags = file.integers("Channel_Flag", count), codes = file.integers("Polarization", count);
  const auto &wavenumbers = file.reals("Wavenumber", count, 1e-3, 1e5),
             &offsets = file.reals("Band_C1", count, -40, 40), &slopes = file.reals("Band_C2", count, 0.5, 2),
             &frequencies = file.reals("Frequency", count, 1e-2, 1e7),
             &c1 = file.reals("Planck_C1", count, 1e-20, 1e12), &c2 = file.reals("Planck_C2", count, 1e-3, 2e4),
             &cosmic = file.reals("Cosmic_Background_Radiance", count, 0, 1);
  for (std::size_t c = 0; c < count[0]; ++c) {
    all.channels.push_back(
        {numbers[c], wavenumbers[c], offsets[c], slopes[c], 1, Light::thermal, polarisation_of(codes[c])});
    regression.channels.push_back({frequencies[c], c1[c], c2[c], cosmic[c], (flags[c] & 2) != 0});
  }
}

/// The arrays of all fits. A list has the number of variables, and then the variables.
struct Fits {
  std::vector<int> orders, lists, firsts;
  const std::vector<double>& values;
  int variables;

  [[nodiscard]] int size(std::size_t n) const { return lists[7 * n]; }

  [[nodiscard]] Fit take(std::size_t n, int absorber, int channel_number) const {
    const auto require = [&](std::string_view what, std::int64_t found, std::int64_t least, std::int64_t greatest) {
      if (found < least || found > greatest)
        fail("a fit of channel ", channel_number, " has ", what, " ", found, "; expected ", least, " to ", greatest);
    };
    require("a number of variables of", size(n), 0, most_fit_variables);
    require("the order", orders[n], 0, highest_order);
    const int count = (size(n) + 1) * (orders[n] + 1);
    require("its start at", firsts[n], 1, std::ssize(values) - count + 1);
    const auto list = lists.begin() + 7 * n + 1;
    for (int i = 0; i < size(n); ++i) require("the variable", list[i], 1, variables);
    const auto first = values.begin() + firsts[n] - 1;
    return {absorber, orders[n], {list, list + size(n)}, {first, first + count}};
  }
};

void check_alphas(const Regression& regression) {
  for (const ChannelRegression& channel : regression.channels) {
    for (const Fit& fit : channel.fits) {
      const auto [scale, unit, offset] = regression.alphas.at(fit.absorber);
      if (!(scale > 1e-30 && unit > 1e-30))
        fail("Alpha holds ", scale, ", ", unit, " and ", offset, "; expected the first two above 0");
    }
  }
}

void take_odas(const CheckedArrays& file, const std::vector<Channel>& channels, Regression& regression) {
  if (file.has("Absorber_ID") && file.integers("Absorber_ID", {3}) != std::vector{12, 113, 114})
    fail("Absorber_ID names other absorbers; expected 12, 113 and 114, for water vapour, dry air and ozone");
  const std::size_t count = channels.size();
  const Fits fits{file.integers("Order", {count, 3}), file.integers("Predictor_Index", {count, 3, 7}),
                  file.integers("Position_Index", {count, 3}),
                  file.reals("Tau_Coefficients", {file.size_of("Tau_Coefficients")}), 29};
  for (int absorber = 0; absorber < 3; ++absorber) {
    std::copy_n(&file.reals("Alpha", {3, 3})[3 * absorber], 3, regression.alphas.at(absorber).begin());
    for (std::size_t c = 0; c < count; ++c) {
      if (fits.size(3 * c + absorber) >= 0)
        regression.channels[c].fits.push_back(fits.take(3 * c + absorber, absorber, channels[c].number));
    }
  }
}

void read_reference(const CheckedArrays& file, Regression& regression) {
  const std::size_t layers = file.size_of("Ref_Pressure");
  if (layers < 2 || layers > most_levels) fail("it has ", layers, " layers; expected 2 to ", most_levels);
  regression.interfaces = file.reals("Ref_Level_Pressure", {layers + 1}, 1e-10, 1e4);
  regression.pressures = file.reals("Ref_Pressure", {layers});
  for (std::size_t l = 0; l < layers; ++l) {
    const double top = regression.interfaces[l], middle = regression.pressures[l],
                 bottom = regression.interfaces[l + 1];
    if (middle <= top * (1 + 1e-9) || bottom <= middle * (1 + 1e-9))
      fail("layer ", l, " has the pressures ", top, ", ", middle, " and ", bottom, "; expected each above the last");
  }
  regression.climates[quantity::temperature].reference = file.reals("Ref_Temperature", {layers}, 50, 500);

  // The groups have the first 6, 3 and 1 of these. CRTM numbers CO2 before ozone.
  std::vector<int> expected{1, 3, 2, 4, 5, 6};
  expected.resize(std::array{6, 3, 1}.at(regression.group - 1));
  if (file.integers("Absorber_ID", {expected.size()}) != expected)
    fail("Absorber_ID names other gases than those of group ", regression.group, "; expected 1, 3, 2, 4, 5, 6 in turn");
  for (std::size_t gas = 0; gas < expected.size(); ++gas) {
    const auto profile = [&](std::string_view name, double least) {
      const auto first = file.reals(name, {expected.size(), layers}, least, 1e6).begin() + gas * layers;
      return std::vector(first, first + layers);
    };
    regression.climates.at(quantity::water + gas) = {profile("Ref_Absorber", 1e-20), profile("Min_Absorber", 0),
                                                     profile("Max_Absorber", 1e-20)};
  }
}

void read_components(const CheckedArrays& file, const std::vector<Channel>& channels, Regression& regression) {
  const auto& components = components_of(regression.group);
  const Extents shape{channels.size(), components.size()};
  const std::vector<int> counts = file.integers("n_Predictors", shape), starts = file.integers("Pos_Index", shape);
  for (std::size_t n = 0; n < counts.size(); ++n) {
    const std::size_t c = n / components.size(), j = n % components.size();
    const int count = std::max(counts[n], 0);
    if (count > std::ssize(components[j]))
      fail("channel ", channels[c].number, " has ", count, " predictors in component ", j + 1, "; expected at most ",
           components[j].size());
    const std::int64_t last_start = std::ssize(regression.values) - count * std::ssize(regression.pressures) + 1;
    if (count > 0 && (starts[n] < 1 || starts[n] > last_start))
      fail("component ", j + 1, " of channel ", channels[c].number, " starts at ", starts[n], "; expected 1 to ",
           last_start);
    regression.channels[c].components.push_back({count, count > 0 ? static_cast<std::size_t>(starts[n]) - 1 : 0});
  }
}

/// A channel may have a fit in place of one component, that of water vapour.
void read_odps_fits(const CheckedArrays& file, const std::vector<Channel>& channels, Regression& regression) {
  const std::size_t count = channels.size();
  const Fits fits{file.integers("Order", {count}), file.integers("OP_Index", {count, 7}),
                  file.integers("OPos_Index", {count}), file.reals("OC", {file.size_of("OC")}), 14};
  regression.alphas[0] = {file.reals("Alpha", {})[0], file.reals("Alpha_C1", {})[0], file.reals("Alpha_C2", {})[0]};
  const int which = file.integer("OComponent_Index", 1, static_cast<int>(components_of(regression.group).size()));
  const std::vector<int> is_used = file.integers("OSignificance", {count});
  for (std::size_t c = 0; c < count; ++c) {
    if (is_used[c] != 1) continue;
    ChannelRegression& channel = regression.channels[c];
    const bool has_component = std::exchange(channel.components[which - 1].predictors, 0) > 0;
    if (has_component && fits.size(c) > 0) channel.fits.push_back(fits.take(c, 0, channels[c].number));
  }
}

void take_odps(CrtmFile& stored, const std::vector<Channel>& channels, Regression& regression) {
  const CheckedArrays file(stored);
  regression.group = file.integer("Group_Index");
  regression.values = std::move(stored.odps_coefficients);
  if (file.has("ODPS_Coefficients")) {
    const std::vector<double>& values =
        file.reals("ODPS_Coefficients", {file.size_of("ODPS_Coefficients")}, -1e38, 1e38);
    regression.values.assign(values.begin(), values.end());
  }
  if (const auto bad = std::ranges::count_if(regression.values, [](float value) { return !std::isfinite(value); }))
    fail("ODPS_Coefficients holds ", bad, " values that are not finite; expected none");
  read_reference(file, regression);
  read_components(file, channels, regression);
  if (file.has("OC") && file.size_of("OC") > 0) read_odps_fits(file, channels, regression);
}

/// Returns whether it is of ODPS.
bool check_algorithm(const CheckedArrays& file) {
  const int release = file.integer("Release");
  if (release == 8) fail("it is of release 8, as a SpcCoeff file is; expected the TauCoeff file");
  const int algorithm = file.integer("Algorithm");
  if (algorithm != 1 && algorithm != 2)
    fail("its algorithm is ", algorithm, "; expected 1 for ODAS or 2 for ODPS, since SSU's is not supported");
  if (const int expected = algorithm == 1 ? 7 : 2; release != expected)
    fail("it is of release ", release, "; expected ", expected, " for ", algorithm == 1 ? "ODAS" : "ODPS");
  if (const int group = algorithm == 2 ? file.integer("Group_Index") : 1; group < 1 || group > 3)
    fail("its group is ", group, "; expected 1, 2 or 3, since the Zeeman groups are not supported");
  return algorithm == 2;
}

void require_same_channels(const CheckedArrays& file, const std::vector<Channel>& channels, const CrtmFile& spectrum) {
  if (const std::size_t count = file.size_of("Sensor_Channel"); count != channels.size())
    fail("it has ", count, " channels; expected the ", channels.size(), " of ", spectrum.origin);
  const std::vector<int> numbers = file.integers("Sensor_Channel", {channels.size()});
  for (std::size_t c = 0; c < channels.size(); ++c) {
    if (numbers[c] != channels[c].number)
      fail("its channel at position ", c + 1, " is ", numbers[c], "; expected ", channels[c].number, ", as in ",
           spectrum.origin);
  }
  if (const int type = file.integer("Sensor_Type"); type != CheckedArrays(spectrum).integer("Sensor_Type"))
    fail("its sensor's type is ", type, "; expected that of ", spectrum.origin);
}

}  // namespace

bool Regression::absorbs(int gas) const {
  if (is_odps()) return !climates.at(gas).reference.empty();
  const auto has_ozone = [](const ChannelRegression& channel) {
    return std::ranges::count(channel.fits, 2, &Fit::absorber) > 0;
  };
  return gas == quantity::water || (gas == quantity::ozone && std::ranges::any_of(channels, has_ozone));
}

bool Regression::needs_ozone(std::span<const std::size_t> chosen) const {
  constexpr int first_of_ozone = 24;
  for (const std::size_t channel : chosen) {
    for (const Fit& fit : channels.at(channel).fits) {
      if (fit.absorber == 2 || std::ranges::any_of(fit.variables, [](int v) { return v >= first_of_ozone; }))
        return true;
    }
  }
  return false;
}

const std::vector<std::vector<std::string_view>>& components_of(int group) {
  using List = std::vector<std::string_view>;
  static const auto groups = [] {
    const auto joined = [](List first, const List& more) {
      first.insert(first.end(), more.begin(), more.end());
      return first;
    };
    // clang-format off
    const List dry{"s", "s t", "s t^2", "t", "s^2", "t^2", "tu"};
    const List lines{"A", "A d", "A^2", "A dd", "A^0.25", "A^3", "A^0.5", "A^0.5 d", "A^4", "w / wt", "A^0.5 w / wt",
                     "B^2", "B", "s", "s c"};
    const List continuum{"A / t", "A w / t", "A w / t^4", "A / t^2", "A w / t^2", "A / t^4", "A"};
    const List ozone{"D", "D d", "D o ow", "D^2", "D ow", "D E^0.5", "D^0.5 d", "D^0.5", "D^0.5 o / ow", "E", "E^2"};
    const List co2{"s t", "s t^2", "t", "t^2", "s", "s c", "s tc", "s^2 cw^2", "tc^3", "s tc t^0.5"};
    const List n2o{"N d", "N^0.5", "n d", "N^0.25", "N", "s nw", "s nt", "N^2", "nt", "N^0.5 n / nw", "M", "M mw", "K",
                   "K s kw"};
    const List co{"K", "K d", "K^0.25", "K^0.5 d", "K^2", "K^0.5", "K dd", "K k / kw", "K^0.5 k / kw", "K k / kw^0.5"};
    const List ch4{"M d", "M^0.5", "M^2", "M", "m d", "s mw", "s^2 mw^2", "M^0.25", "mt", "s mt", "M^0.5 m / mw"};
    return std::array<std::vector<List>, 3>{{
        {dry, joined(lines, {"M", "M^2 d", "K"}), continuum, ozone, joined(co2, {"K"}), n2o, co, ch4},
        {dry, lines, continuum, ozone, co2},
        {dry, joined(continuum, {"A d", "B^2", "B", "s", "A^3", "A^4", "w / wt"})}}};
    // clang-format on
  }();
  return groups.at(group - 1);
}

}  // namespace crtm

Coefficients crtm_coefficients(CrtmFile transmittances, const CrtmFile& spectrum) {
  const crtm::CheckedArrays file(transmittances);
  const bool is_odps = naming(transmittances.origin, [&] { return check_algorithm(file); });
  Coefficients all{spectrum.sensor.empty() ? transmittances.origin : spectrum.sensor};
  const auto regression = std::make_shared<crtm::Regression>();
  naming(spectrum.origin, [&] { read_spectrum(crtm::CheckedArrays(spectrum), all, *regression); });
  naming(transmittances.origin, [&] {
    require_same_channels(file, all.channels, spectrum);
    if (!transmittances.sensor.empty() && !spectrum.sensor.empty() && transmittances.sensor != spectrum.sensor) {
      fail("it is for the sensor ", io::quote(transmittances.sensor), "; expected ", io::quote(spectrum.sensor),
           ", as in ", spectrum.origin);
    }
    is_odps ? crtm::take_odps(transmittances, all.channels, *regression)
            : crtm::take_odas(file, all.channels, *regression);
    crtm::check_alphas(*regression);
  });
  std::ranges::replace_if(all.name, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
  all.crtm = regression;
  return all;
}

std::vector<std::string> crtm_array_names() {
  return {"Release",
          "Algorithm",
          "Sensor_Type",
          "Sensor_Channel",
          "Polarization",
          "Channel_Flag",
          "Frequency",
          "Wavenumber",
          "Planck_C1",
          "Planck_C2",
          "Band_C1",
          "Band_C2",
          "Cosmic_Background_Radiance",
          "Group_Index",
          "Absorber_ID",
          "Ref_Level_Pressure",
          "Ref_Pressure",
          "Ref_Temperature",
          "Ref_Absorber",
          "Min_Absorber",
          "Max_Absorber",
          "n_Predictors",
          "Pos_Index",
          "ODPS_Coefficients",
          "OSignificance",
          "Order",
          "OP_Index",
          "OPos_Index",
          "OC",
          "Alpha",
          "Alpha_C1",
          "Alpha_C2",
          "OComponent_Index",
          "Predictor_Index",
          "Position_Index",
          "Tau_Coefficients"};
}

std::filesystem::path spectrum_beside(const std::filesystem::path& transmittances) {
  std::string name = transmittances.filename().string();
  const std::size_t place = name.rfind("TauCoeff");
  if (place == std::string::npos) {
    fail(transmittances.string(), ": it is one of CRTM's files, but is not named NAME.TauCoeff.bin or .nc; ",
         "expected that file, or spectral_coefficients to name the SpcCoeff file");
  }
  return transmittances.parent_path() / name.replace(place, 3, "Spc");
}

std::string describe_regression(const Coefficients& coefficients) {
  if (!coefficients.crtm) return concat("predictors ", coefficients.predictors);
  return coefficients.crtm->is_odps() ? "ODPS" : "ODAS";
}

std::vector<std::size_t> zeeman_channels(const Coefficients& coefficients, const std::vector<std::size_t>& channels) {
  std::vector<std::size_t> found = coefficients.crtm ? channels : std::vector<std::size_t>();
  std::erase_if(found, [&](std::size_t c) { return !coefficients.crtm->channels.at(c).has_zeeman_splitting; });
  return found;
}

}  // namespace geokos::rtm
