#pragma once
// Named arrays with dimensions and attributes, wherever they live. All values pass as doubles, in C order.

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "geokos/io/units.hpp"

namespace geokos::io {

/// One axis of a variable.
struct Dimension {
  std::string name;  ///< empty in a plain HDF5 file
  std::size_t size = 0;
};

using Shape = std::vector<std::size_t>;
Shape shape_of(const std::vector<Dimension>& dimensions);
std::size_t element_count(const Shape& shape);
/// The place on each axis of the element with this number, in C order.
Shape unravel(std::size_t index, const Shape& shape);
/// "(256, 51)".
std::string format_shape(const Shape& shape);

/// "(column=256, level=51)", without the names that are empty.
std::string format_dimensions(const std::vector<Dimension>& dimensions);

/// The attributes of a variable or a dataset. Each is text or numbers.
class Attributes : public std::map<std::string, std::variant<std::string, std::vector<double>>, std::less<>> {
 public:
  using map::map;
  [[nodiscard]] std::optional<std::string> text(std::string_view name) const;
  /// Empty if the attribute is missing or is text.
  [[nodiscard]] std::vector<double> numbers(std::string_view name) const;
};

enum class Storage : std::uint8_t { float64, int32, compressed_float64 };

/// The description of an array in a dataset, without its values.
struct Variable {
  std::string name;
  std::vector<Dimension> dimensions;
  Attributes attributes{};
  Storage storage = Storage::float64;
  bool is_chunked = false;  ///< in an input, whose cache of chunks is then made to fit each box that is read
  bool is_single = false;   ///< in an input, if it is stored as 32-bit reals
  bool is_record = false;   ///< if its first dimension is unlimited; in a result, only a coordinate need say so
  int integer_bytes = 0;    ///< in an input, if it is stored as integers that are not packed

  [[nodiscard]] Shape shape() const { return shape_of(dimensions); }
  /// An attribute's text; empty if there is none.
  [[nodiscard]] std::string text(std::string_view attribute) const { return attributes.text(attribute).value_or(""); }
  /// Whether it is the coordinate of its one dimension.
  [[nodiscard]] bool is_axis() const { return dimensions.size() == 1 && dimensions[0].name == name; }
};

/// A result, with the attributes that each one has.
Variable described(std::string_view name, std::vector<Dimension> dimensions, std::string_view units,
                   std::string_view long_name, Storage storage = Storage::float64);
/// CF's attributes for a variable whose values count through these names.
void set_flags(Variable& variable, std::span<const std::string_view> names);

/// What a dataset holds, without the values.
struct Header {
  std::vector<Variable> variables;
  Attributes attributes;
  std::vector<std::string> left_out{};  ///< a file's variables that are not numbers

  [[nodiscard]] const Variable* find(std::string_view name) const;
};

/// Throws if a coordinate from `origin` has the name of a result.
void check_names_differ(const std::string& origin, const Header& results);

/// A block of an array.
struct Box {
  Shape start, count;
};

/// All of a variable at one `index` of its first axes.
inline Box box_at(const Variable& variable, const Shape& index) {
  Box box{index, variable.shape()};
  box.start.resize(box.count.size());
  for (std::size_t axis = 0; axis < index.size(); ++axis) box.count[axis] = 1;
  return box;
}

/// A dataset that can be read.
class Source {
 public:
  virtual ~Source() = default;
  /// For messages: a path, or "the built-in case 'global'".
  [[nodiscard]] virtual const std::string& origin() const = 0;
  [[nodiscard]] virtual const Header& header() const = 0;
  /// Values arrive unpacked, with NaN for missing ones, in the variable's own units.
  virtual void read(const Variable& variable, const Box& box, double* values) const = 0;

  /// What `read` rounds away from 64-bit integers, and otherwise zeros.
  virtual void read_remainders(const Variable& variable, const Box& box, double* remainders) const;

  /// Throws, with the size, if the memory does not suffice.
  [[nodiscard]] std::vector<double> read_all(const Variable& variable) const;
  /// From the variable's units, or else from `implied`. Throws if that cannot be done.
  [[nodiscard]] Conversion conversion_to(std::string_view units, const Variable& variable,
                                         std::string_view implied) const;
};

using Sources = std::vector<std::shared_ptr<const Source>>;

/// The variable `theirs`, which is to serve as our input `ours`. Throws, listing what there is, if it is missing.
const Variable& require_input(const Source& source, std::string_view ours, const std::string& theirs);

/// A dataset that can be written.
class Sink {
 public:
  virtual ~Sink() = default;
  virtual void write(const Variable& variable, const Box& box, const double* values) = 0;

  void write_all(const Variable& variable, const std::vector<double>& values);
};

/// A source whose values come from a function.
class GeneratedSource final : public Source {
 public:
  using Read = std::function<void(const Variable& variable, const Box& box, double* values)>;
  GeneratedSource(std::string origin, Header header, Read read)
      : origin_(std::move(origin)), header_(std::move(header)), read_(std::move(read)) {}

  [[nodiscard]] const std::string& origin() const override { return origin_; }
  [[nodiscard]] const Header& header() const override { return header_; }
  void read(const Variable& variable, const Box& box, double* values) const override { read_(variable, box, values); }

 private:
  std::string origin_;
  Header header_;
  Read read_;
};

/// A dataset in memory, which can be both written and read.
class MemoryDataset final : public Source, public Sink {
 public:
  /// Values are NaN until they are written.
  explicit MemoryDataset(std::string origin, Header header = {});
  void add(Variable variable, std::vector<double> values);

  [[nodiscard]] const std::string& origin() const override { return origin_; }
  [[nodiscard]] const Header& header() const override { return header_; }
  void read(const Variable& variable, const Box& box, double* values) const override;
  void write(const Variable& variable, const Box& box, const double* values) override;

 private:
  std::string origin_;
  Header header_;
  std::map<std::string, std::vector<double>> values_;
};

}  // namespace geokos::io
