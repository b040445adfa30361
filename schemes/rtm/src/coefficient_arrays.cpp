// What the datasets of RTTOV's HDF5 form mean.

#include <algorithm>
#include <cmath>

#include "coefficient_checks.hpp"
#include "host_arrays.hpp"

namespace geokos::rtm {
namespace {

using Read = std::function<std::optional<StoredArray>(const std::string&)>;
using Shape = std::vector<std::size_t>;

class ArrayReader {
 public:
  explicit ArrayReader(const Read& read) : read_(read) {}

  Coefficients read() {
    const std::size_t sensor = whole("ID_SENSOR", 1, 4);
    if (sensor == 4) fail("/COEF/ID_SENSOR: polarimetric sensors are not supported");
    all_.sensor = static_cast<Sensor>(sensor - 1);
    whole("ID_COMP_LVL", 12, 13);
    all_.predictors = static_cast<int>(whole("FMV_MODEL_VER", 0, 100));
    refuse_if("FMV_MODEL_VER", fault_of_version(all_.predictors));
    if (read_("/COEF/INCZEEMAN") && whole("INCZEEMAN", 0, 1) == 1)
      fail("/COEF/INCZEEMAN: Zeeman splitting is not supported");
    if (read_("/COEF/PMC_COEF")) fail("/COEF/PMC_COEF: corrections for a cell's pressure are not supported");
    all_.planck_c1 = array("FC_PLANCK_C1", {})[0];
    all_.planck_c2 = array("FC_PLANCK_C2", {})[0];
    all_.satellite_height = array("FC_SAT_HEIGHT", {})[0];
    const std::size_t levels = whole("NLEVELS", 2, most_levels);
    all_.pressure = array("REF_PRFL_P", {levels});
    all_.least_temperature = array("ENV_PRFL_TMIN", {levels});
    all_.greatest_temperature = array("ENV_PRFL_TMAX", {levels});
    read_channels(whole("FMV_CHN", 1, most_channels));
    for (std::size_t gas = 0, gases = whole("FMV_GAS", 2, 9); gas < gases; ++gas) read_gas(gas, gases);
    all_.widen_envelope();
    check(all_);
    return std::move(all_);
  }

 private:
  [[nodiscard]] std::vector<double> array(const std::string& name, Shape shape) const {
    std::optional<StoredArray> found = read_("/COEF/" + name);
    if (!found) fail("it has no dataset /COEF/", name, "; expected RTTOV coefficients");
    const std::string message =
        concat("/COEF/", name, " has the shape ", format_extents(found->shape), "; expected ", format_extents(shape));
    std::erase(shape, 1);
    std::erase(found->shape, 1);
    if (found->shape != shape || found->values.empty()) fail(message);
    return std::move(found->values);
  }

  static std::size_t as_whole(const std::string& name, double value, std::size_t least, std::size_t most) {
    if (!(value >= static_cast<double>(least) && value <= static_cast<double>(most) && value == std::floor(value)))
      fail("/COEF/", name, " holds ", value, "; expected a whole number from ", least, " to ", most);
    return static_cast<std::size_t>(value);
  }
  // NOLINTNEXTLINE(modernize-use-nodiscard): it also checks
  std::size_t whole(const std::string& name, std::size_t least, std::size_t most) const {
    return as_whole(name, array(name, {})[0], least, most);
  }
  static void refuse_if(const std::string& name, const std::string& fault) {
    if (!fault.empty()) fail("/COEF/", name, ": ", fault);
  }

  void read_channels(std::size_t count) {
    const std::array columns{array("FF_ORI_CHN", {count}),
                             array("FF_CWN", {count}),
                             array("FF_BCO", {count}),
                             array("FF_BCS", {count}),
                             array("FF_GAM", {count}),
                             read_("/COEF/SS_VAL_CHN") ? array("SS_VAL_CHN", {count}) : std::vector<double>(count)};
    const auto& [number, wavenumber, offset, slope, gamma, kind] = columns;
    for (std::size_t c = 0; c < count; ++c) {
      all_.channels.push_back({static_cast<int>(as_whole("FF_ORI_CHN", number[c], 0, 1'000'000'000)), wavenumber[c],
                               offset[c], slope[c], gamma[c],
                               static_cast<Light>(as_whole("SS_VAL_CHN", kind[c], 0, 2))});
    }
    const std::optional<StoredArray> codes = read_("/COEF/FASTEM_POLAR");
    for (std::size_t c = 0; codes && codes->values.size() == count && c < count; ++c)
      all_.channels[c].polarisation = polarisation_of_rttov(codes->values[c]);
  }

  void read_gas(std::size_t index, std::size_t gases) {
    constexpr std::array<std::string_view, 9> names{"MIXEDGAS", "WATERVAPOUR", "OZONE", "WVCONT", "CO2",
                                                    "N2O",      "CO",          "CH4",   "SO2"};
    const std::size_t id = as_whole("FMV_GAS_ID", array("FMV_GAS_ID", {gases})[index], 1, names.size()) - 1;
    if (id >= gas_names.size())
      fail("/COEF/FMV_GAS_ID: ", names.at(id), " is not supported, and leaving it out would lose its absorption");
    GasCoefficients gas{static_cast<Gas>(id)};
    const bool corrects = all_.predictors == 13;
    refuse_if("FMV_GAS_ID", fault_of_gas(all_.predictors, gas.gas, all_.gases));
    refuse_if("FMV_COE",
              fault_of_counts(all_.predictors, gas.gas, array("FMV_VAR", {gases})[index],
                              array("FMV_COE", {gases})[index], corrects ? array("FMV_NCORR", {gases})[index] : 0));
    const std::size_t levels = all_.pressure.size();
    const auto profile = [&](const std::string& name) {
      const std::vector<double> values = array(name, {gases, levels});
      return std::vector(values.begin() + index * levels, values.begin() + (index + 1) * levels);
    };
    gas.reference_temperature = profile("REF_PRFL_T");
    gas.amount = {profile("REF_PRFL_MR"), profile("ENV_PRFL_GMIN"), profile("ENV_PRFL_GMAX")};

    const GasRule rule = rule_for(all_.predictors, gas.gas);
    const std::size_t channels = all_.channels.size();
    const std::string main = concat("THERMAL/", names.at(id));
    // Before predictors 13, files have the order (coefficient, channel, layer).
    gas.values = corrects ? array(main, {channels, levels - 1, rule.coefficients})
                          : transposed(array(main, {rule.coefficients, channels, levels - 1}), rule.coefficients);
    if (!rule.corrected.empty())
      gas.corrections = array(concat("THERMAL_CORR/", names.at(id)), {channels, levels - 1, rule.corrected.size()});
    all_.gases.push_back(std::move(gas));
  }

  const Read& read_;
  Coefficients all_;
};

}  // namespace

Coefficients coefficients_from_arrays(const Read& read, const std::string& origin) {
  Coefficients coefficients = naming(origin, [&] { return ArrayReader(read).read(); });
  coefficients.name = origin;
  return coefficients;
}

}  // namespace geokos::rtm
