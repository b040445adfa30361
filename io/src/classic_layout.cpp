// The grammar is that of the netCDF User Guide's "File Format Specifications", and of PnetCDF's for CDF-5.

#include <algorithm>
#include <array>
#include <cmath>
#include <istream>
#include <vector>

#include "array_file.hpp"
#include "geokos/core/error.hpp"

namespace geokos::io {
namespace {

double padded_to_four(double bytes) { return 4 * std::ceil(bytes / 4); }

class ClassicHeader {
 public:
  explicit ClassicHeader(std::istream& file) : file_(file), version_(integer(4) & 0xffU) {}

  double file_bytes() {
    const std::uint64_t stated_records = count();
    const bool is_streamed = stated_records == (version_ == 5 ? ~std::uint64_t{0} : 0xffffffffU);
    const double records = is_streamed ? 0 : static_cast<double>(stated_records);
    for (std::uint64_t n = list(); n > 0; --n) {
      skip_name();
      dimensions_.push_back(static_cast<double>(count()));
    }
    skip_attributes();
    std::vector<Extent> variables;
    for (std::uint64_t n = list(); n > 0; --n) variables.push_back(variable());

    const bool pads_records = std::ranges::count(variables, true, &Extent::is_record) > 1;
    double record_bytes = 0, end = 0;
    for (const Extent& one : variables) {
      if (one.is_record) record_bytes += pads_records ? padded_to_four(one.bytes) : one.bytes;
    }
    for (const Extent& one : variables) {
      if (one.is_record && records == 0) continue;
      end = std::max(end, one.begin + (one.is_record ? (records - 1) * record_bytes : 0) + one.bytes);
    }
    return end;
  }

 private:
  struct Extent {
    double begin = 0, bytes = 1;  ///< of one record, if it has records
    bool is_record = false;
  };

  std::uint64_t integer(int bytes) {
    std::uint64_t value = 0;
    for (int n = 0; n < bytes; ++n) value = value << 8U | static_cast<std::uint8_t>(file_.get());
    if (!file_) fail("the file is truncated: it ends within its header");
    return value;
  }

  std::uint64_t count() { return integer(version_ == 5 ? 8 : 4); }

  /// The length of a list, after its tag.
  std::uint64_t list() {
    integer(4);
    return count();
  }

  double type_bytes() {
    constexpr std::array<double, 12> sizes{0, 1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8};
    const std::uint64_t type = integer(4);
    if (type >= sizes.size()) fail("the file is damaged: its header has the unknown type ", type);
    return sizes.at(type);
  }

  void skip(double bytes) { file_.ignore(static_cast<std::streamsize>(std::min(padded_to_four(bytes), 1e18))); }
  void skip_name() { skip(static_cast<double>(count())); }

  void skip_attributes() {
    for (std::uint64_t n = list(); n > 0; --n) {
      skip_name();
      const double size = type_bytes();
      skip(size * static_cast<double>(count()));
    }
  }

  Extent variable() {
    skip_name();
    Extent extent;
    for (std::uint64_t rank = count(); rank > 0; --rank) {
      const std::uint64_t id = count();
      if (id >= dimensions_.size()) fail("the file is damaged: its header has the unknown dimension ", id);
      extent.is_record |= dimensions_[id] == 0;
      extent.bytes *= std::max(dimensions_[id], 1.0);
    }
    skip_attributes();
    extent.bytes *= type_bytes();
    count();  // the size again, which overflows in large files
    extent.begin = static_cast<double>(integer(version_ == 1 ? 4 : 8));
    return extent;
  }

  std::istream& file_;
  std::uint64_t version_;
  std::vector<double> dimensions_;  ///< 0 for that of the records
};

}  // namespace

double classic_file_bytes(std::istream& file) { return ClassicHeader(file).file_bytes(); }

}  // namespace geokos::io
