// CRTM's binary files: Fortran's unformatted records, each between two 32-bit counts of its bytes.

#include <algorithm>
#include <bit>
#include <cstring>

#include "geokos/core/error.hpp"
#include "geokos/io/text.hpp"
#include "geokos/rtm/crtm.hpp"

namespace geokos::rtm {
namespace {

constexpr std::string_view big_endian_start("\0\0\0\x04\x07\x5b\xcd\x15\0\0\0\x04", 12),
    little_endian_start("\x04\0\0\0\x15\xcd\x5b\x07\x04\0\0\0", 12);

/// Reads the records in turn, into the arrays of a CrtmFile.
class Records {
 public:
  using Extents = std::vector<std::size_t>;
  CrtmFile file;

  Records(std::string_view bytes, const std::string& origin)
      : file{origin},
        rest_(bytes),
        is_swapped_(bytes.starts_with(big_endian_start) != (std::endian::native == std::endian::big)) {
    if (!is_crtm_binary(bytes)) fail(origin, ": it does not start with 123456789; expected one of CRTM's binary files");
    rest_.remove_prefix(big_endian_start.size());
  }

  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... parts) const {
    fail(file.origin, ": record ", number_, " (", purpose_, "): ", parts...);
  }

  /// Starts the next record. The last must have been read to its end.
  Records& next(std::string_view purpose) {
    require_end_of_record();
    ++number_;
    purpose_ = purpose;
    if (rest_.size() < 8) refuse("the file ends before it; expected a whole file");
    const auto bytes = decode<std::uint32_t>(&rest_.front());
    if (bytes > rest_.size() - 8)
      refuse("it has ", bytes, " bytes, but only ", rest_.size() - 8, " are left in the file");
    if (const auto again = decode<std::uint32_t>(rest_.data() + 4 + bytes); again != bytes)
      refuse("it starts with a count of ", bytes, " bytes, but ends with ", again, "; expected the same count");
    record_ = rest_.substr(4, bytes);
    rest_.remove_prefix(bytes + std::size_t{8});
    return *this;
  }

  [[nodiscard]] std::size_t bytes_in_record() const { return record_.size(); }
  void skip_record() { record_ = {}; }
  [[nodiscard]] bool at_end() const { return rest_.empty(); }
  void require_end() const {
    require_end_of_record();
    if (!at_end()) refuse(rest_.size(), " more bytes follow it; expected the end of the file");
  }

  /// Memory is taken only for values that are there.
  template <class Stored, class Value = double>
  std::vector<Value> take(const Extents& extents) {
    double wanted = sizeof(Stored);
    for (const std::size_t extent : extents) wanted *= static_cast<double>(extent);
    const std::string_view bytes = take_bytes(wanted);
    std::vector<Value> values(bytes.size() / sizeof(Stored));
    for (std::size_t n = 0; n < values.size(); ++n) values[n] = decode<Stored>(bytes.data() + n * sizeof(Stored));
    return values;
  }

  template <class Stored>
  Records& read(const std::string& name, const Extents& extents = {}) {
    file.arrays[name] = {extents, take<Stored>(extents)};
    return *this;
  }
  Records& integers(const std::string& name, const Extents& extents = {}) { return read<std::int32_t>(name, extents); }
  Records& doubles(const std::string& name, const Extents& extents = {}) { return read<double>(name, extents); }

  /// One integer, which is kept under `name`.
  double integer(const std::string& name) { return integers(name).file.arrays.at(name).values[0]; }

  std::size_t count(std::string_view what) {
    const double value = take<std::int32_t>({})[0];
    if (value < 0) refuse("the number of ", what, " is ", value, "; expected 0 or more");
    return static_cast<std::size_t>(value);
  }
  void require_count(std::string_view what, std::size_t expected) {
    if (const std::size_t found = count(what); found != expected)
      refuse("the number of ", what, " is ", found, "; expected ", expected);
  }

  Records& sensor() {
    const std::string_view padded = take_bytes(20);
    file.sensor = io::trim(padded.substr(0, padded.find('\0')));
    return *this;
  }

 private:
  template <class Stored>
  [[nodiscard]] Stored decode(const char* bytes) const {
    std::conditional_t<sizeof(Stored) == 4, std::uint32_t, std::uint64_t> bits = 0;
    std::memcpy(&bits, bytes, sizeof bits);
    if (is_swapped_) bits = sizeof bits == 4 ? __builtin_bswap32(bits) : __builtin_bswap64(bits);
    return std::bit_cast<Stored>(bits);
  }

  std::string_view take_bytes(double count) {
    if (count > static_cast<double>(record_.size()))
      refuse("it has ", record_.size(), " bytes left; expected ", count, " or more, by the file's own sizes");
    const std::string_view taken = record_.substr(0, static_cast<std::size_t>(count));
    record_.remove_prefix(taken.size());
    return taken;
  }

  void require_end_of_record() const {
    if (!record_.empty()) refuse("it has ", record_.size(), " bytes more than the file's own sizes call for");
  }

  std::string_view rest_, record_, purpose_ = "the start";
  bool is_swapped_;
  int number_ = 1;
};

void read_sensor(Records& records, std::size_t channels) {
  records.next("the sensor").sensor().integers("WMO_Ids", {2}).integers("Sensor_Type");
  records.next("the channels").integers("Sensor_Channel", {channels});
}

void read_odps(Records& records) {
  records.next("the sizes");
  const std::size_t layers = records.count("layers"), components = records.count("components"),
                    gases = records.count("gases"), channels = records.count("channels"),
                    values = records.count("coefficients");
  records.require_count("a fit's variables", 6);
  const std::size_t fit_values = records.count("the fits' coefficients");
  records.next("the group").integers("Group_Index");
  read_sensor(records, channels);
  records.next("the components").integers("Component_ID", {components});
  records.next("the gases").integers("Absorber_ID", {gases});
  records.next("the reference profile").doubles("Ref_Level_Pressure", {layers + 1});
  for (const char* name : {"Ref_Pressure", "Ref_Temperature"}) records.doubles(name, {layers});
  for (const char* name : {"Ref_Absorber", "Min_Absorber", "Max_Absorber"}) records.doubles(name, {gases, layers});
  records.next("the predictors");
  for (const char* name : {"n_Predictors", "Pos_Index"}) records.integers(name, {channels, components});
  if (values > 0) records.file.odps_coefficients = records.next("the coefficients").take<float, float>({values});
  if (fit_values == 0) return;
  records.next("the fits").integers("OSignificance", {channels}).integers("Order", {channels});
  records.integers("OP_Index", {channels, 7}).integers("OPos_Index", {channels}).doubles("OC", {fit_values});
  records.doubles("Alpha").doubles("Alpha_C1").doubles("Alpha_C2").integers("OComponent_Index");
}

void read_odas(Records& records) {
  records.next("the sizes").require_count("a fit's variables", 6);
  records.require_count("absorbers", 3);
  const std::size_t channels = records.count("channels");
  records.require_count("an absorber's constants", 3);
  const std::size_t values = records.count("coefficients");
  read_sensor(records, channels);
  records.next("the absorbers").integers("Absorber_ID", {3}).integers("Maximum_Order", {3}).doubles("Alpha", {3, 3});
  records.next("the fits").integers("Order", {channels, 3}).integers("Predictor_Index", {channels, 3, 7});
  records.integers("Position_Index", {channels, 3});
  records.next("the coefficients").doubles("Tau_Coefficients", {values});
}

}  // namespace

bool is_crtm_binary(std::string_view start) {
  return start.starts_with(big_endian_start) || start.starts_with(little_endian_start);
}

// A file of another release or algorithm is left unread here, and `crtm_coefficients` refuses it.
CrtmFile parse_crtm_transmittances(std::string_view bytes, const std::string& origin) {
  Records records(bytes, origin);
  const double release = records.next("the release").integer("Release");
  const double algorithm = records.integers("Version").next("the algorithm").integer("Algorithm");
  const bool is_odps = release == 2 && algorithm == 2;
  if (is_odps || (release == 7 && algorithm == 1)) {
    is_odps ? read_odps(records) : read_odas(records);
    records.require_end();
  }
  return std::move(records.file);
}

CrtmFile parse_crtm_spectrum(std::string_view bytes, const std::string& origin) {
  Records records(bytes, origin);
  if (records.next("the release").integer("Release") != 8) return std::move(records.file);
  const std::size_t channels = records.integers("Version").next("the size").count("channels");
  records.next("the sensor").sensor().integers("Sensor_Type").integers("WMO_Ids", {2});
  const bool has_angles = records.next("the channels").bytes_in_record() == 84 * channels;
  records.integers("Sensor_Channel", {channels}).integers("Polarization", {channels});
  if (has_angles) records.doubles("Polarization_Angle", {channels});
  records.integers("Channel_Flag", {channels});
  for (const char* name : {"Frequency", "Wavenumber", "Planck_C1", "Planck_C2", "Band_C1", "Band_C2",
                           "Cosmic_Background_Radiance", "Solar_Irradiance"})
    records.doubles(name, {channels});
  do {
    records.next("the antenna's pattern or non-LTE").skip_record();
  } while (!records.at_end());
  return std::move(records.file);
}

}  // namespace geokos::rtm
