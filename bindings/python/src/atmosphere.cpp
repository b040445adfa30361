#include "atmosphere.hpp"

#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <cstring>

#include "geokos/io/atmosphere.hpp"
#include "geokos/io/coordinates.hpp"

namespace geokos::python {
namespace {

namespace nb = nanobind;

using Attributes = std::map<std::string, std::variant<std::string, std::vector<double>>>;
/// The name, the dimensions, their sizes, the attributes, and whether it holds 32-bit reals.
using Variable = std::tuple<std::string, std::vector<std::string>, io::Shape, Attributes, bool>;

io::Sources source_of(const std::vector<Variable>& variables, const Attributes& attributes, const nb::callable& read) {
  io::Header header{{}, {attributes.begin(), attributes.end()}};
  for (const auto& [name, dimensions, shape, own, is_single] : variables) {
    io::Variable& variable = header.variables.emplace_back(io::Variable{name, {}, {own.begin(), own.end()}});
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
      variable.dimensions.push_back({dimensions[axis], shape[axis]});
    variable.is_single = is_single;
  }
  const auto read_box = [read](const io::Variable& variable, const io::Box& box, double* values) {
    const auto bytes = nb::cast<nb::bytes>(read(variable.name, box.start, box.count));
    if (bytes.size() != sizeof(double) * io::element_count(box.count)) fail(variable.name, " was not read whole");
    std::memcpy(values, bytes.c_str(), bytes.size());
  };
  io::supply_units_of_levels(io::GeneratedSource("the Dataset", header, read_box), header);
  return {std::make_shared<io::GeneratedSource>("the Dataset", header, read_box)};
}

struct Atmosphere {
  Atmosphere(const std::vector<Variable>& variables, const Attributes& attributes, const nb::callable& read,
             const std::map<std::string, double>& constants)
      : air(source_of(variables, attributes, read), {{}, {constants.begin(), constants.end()}, {}}, "column") {}

  /// Returns the units in which it is then read; empty if it is not there.
  std::string provide(const std::string& name, const std::string& units, int extent, bool is_required) {
    const FieldInfo row{*texts.insert(name).first, *texts.insert(units).first, "", static_cast<Extent>(extent)};
    if (is_required) air.require(row);
    const atmosphere::Quantity* known = atmosphere::find_quantity(name);
    return !air.provide(row) ? "" : known != nullptr ? std::string(known->units) : units;
  }

  /// Doubles as (level, column), or if `filled` as (column, level).
  [[nodiscard]] nb::object read(std::string_view name, bool filled) const {
    const Grid grid{air.files.axes.layers.items(), air.files.axes.level().size};
    const std::size_t bytes = sizeof(double) * grid.columns * grid.rows(air.extent_of(name));
    nb::object buffer = nb::steal(PyByteArray_FromStringAndSize(nullptr, static_cast<Py_ssize_t>(bytes)));
    if (!buffer.is_valid()) throw nb::python_error();
    auto* const values = reinterpret_cast<double*>(PyByteArray_AsString(buffer.ptr()));
    filled ? air.read_filled(name, {0, grid.columns}, values)
           : air.read(name, {0, grid.columns}, values, {1, {grid.columns}});
    return buffer;
  }

  std::set<std::string> texts;  ///< that the rows refer to
  io::Atmosphere air;
};

}  // namespace

void bind_atmosphere(nb::module_& module) {
  nb::class_<Atmosphere>(module, "Atmosphere")
      .def(nb::init<const std::vector<Variable>&, const Attributes&, const nb::callable&,
                    const std::map<std::string, double>&>())
      .def("provide", &Atmosphere::provide)
      .def("read", &Atmosphere::read)
      .def("watch_the_ground",
           [](Atmosphere& self, bool always) {
             always ? self.air.watch_the_ground() : self.air.watch_the_ground_of_pressure_levels();
           })
      .def("watch_the_sea", [](Atmosphere& self) { self.air.watch_the_sea(); })
      .def("has", [](const Atmosphere& self, std::string_view name) { return self.air.has(name); })
      .def("follows", [](const Atmosphere& self, std::string_view name,
                         std::string_view from) { return self.air.follows(name, from); })
      .def("axes",
           [](const Atmosphere& self) {
             const io::ColumnAxes& axes = self.air.files.axes;
             std::vector<std::string> names(axes.layers.dimensions.size());
             std::ranges::transform(axes.layers.dimensions, names.begin(), &io::Dimension::name);
             return std::tuple(names, axes.level().name, axes.interface_name);
           })
      .def("warnings",
           [](const Atmosphere& self) {
             std::vector<std::string> all = self.air.warnings();
             std::ranges::copy(self.air.warnings_of_values(), std::back_inserter(all));
             return all;
           })
      .def_prop_ro("derived", [](const Atmosphere& self) { return self.air.derived; })
      .def_prop_ro("is_ground_first", [](const Atmosphere& self) { return self.air.order == LevelOrder::ground_first; })
      .def_prop_ro("is_model_output", [](const Atmosphere& self) { return self.air.is_model_output; })
      .def_prop_ro("has_levels_below_ground",
                   [](const Atmosphere& self) { return self.air.has_levels_below_ground(); });
}

}  // namespace geokos::python
