// The operations that belong to no scheme.
#include "geokos/c/call.hpp"
#include "geokos/io/atmosphere.hpp"
#include "geokos/io/text.hpp"

namespace geokos::c {
namespace {

/// value * scale + offset is in the units `to`, as the command converts a file's.
template <class Exec>
void convert_units(Call<Exec>& call) {
  const auto from = call.arguments.text("from");
  const auto to = call.arguments.text("to");
  if (!from || !to) fail(from ? "to" : "from", " is missing");
  const auto scale = as_strided<double>(call.operands.output({"scale", GEOKOS_FLOAT64, Fit::host}, {}));
  const auto offset = as_strided<double>(call.operands.output({"offset", GEOKOS_FLOAT64, Fit::host}, {}));
  call.arguments.refuse_unknown();
  const auto conversion = io::conversion(*from, *to);
  if (!conversion) fail("the units are ", io::quote(*from), "; expected ", io::convertible_units(*to));
  scale(0) = conversion->scale;
  offset(0) = conversion->offset;
}

/// For arrays that another library is still writing on a stream of its own.
template <class Exec>
void wait_for_stream(Call<Exec>& call) {
  void* const stream = call.arguments.address("stream");
  call.arguments.refuse_unknown();
  if (runs_on_host<Exec>) fail("the back end is '", name(call.session.settings.backend), "'; expected that of a GPU");
  guest::wait_for_stream(stream);
}

/// The quantities that `fields` names, from the others that are given, as the command derives them for a file.
template <class Exec>
void complete_atmosphere(Call<Exec>& call) {
  const std::vector<std::string_view> wanted = io::split(call.arguments.text("fields").value_or(""), ", ");
  if (wanted.empty()) fail("fields is missing; expected the names of the outputs, such as 'height,interface_height'");
  const auto given = std::make_shared<io::MemoryDataset>("the arguments");
  io::InputKeys keys;
  for (const atmosphere::Quantity& each : atmosphere::quantities()) {
    const Argument* argument = std::ranges::count(wanted, each.name) > 0 ? nullptr : call.arguments.find(each.name);
    if (argument != nullptr && argument->type == GEOKOS_NUMBER) keys.constants.emplace(each.name, argument->number);
    if (argument == nullptr || argument->type == GEOKOS_NUMBER) continue;
    const Region array = Region::of(*argument);
    array.require_rank(each.extent == Extent::column ? 1 : 2);
    std::vector<io::Dimension> axes{{"column", array.shape.extents[0]}};
    if (array.shape.rank > 1)
      axes.push_back({each.extent == Extent::interfaces ? "interface" : "level", array.shape.extents[1]});
    given->add({std::string(each.name), axes, {{"units", std::string(each.units)}}},
               gather<double>(array, Order::last_axis));
  }

  io::Atmosphere air({given}, keys, "column");
  const Grid grid{air.files.axes.layers.items(), air.files.axes.level().size};
  std::vector<std::optional<Region>> outputs;
  for (const std::string_view name : wanted) {
    air.require(atmosphere::quantity(name).name);
    const Extent extent = air.extent_of(name);
    outputs.push_back(
        call.operands.output({name, GEOKOS_FLOAT64, Fit::host},
                             Shape::of_rank(extent == Extent::column ? 1 : 2, {grid.columns, grid.rows(extent)})));
  }
  call.arguments.refuse_unknown();
  if (!air.assumed.empty()) fail("nothing given implies ", air.assumed[0].substr(0, air.assumed[0].find(' ')));
  for (std::size_t n = 0; n < wanted.size(); ++n)
    scatter(outputs[n], air.read_rows(wanted[n], {0, grid.columns}).values);
}

}  // namespace

Operations general_operations() {
  return {{"atmosphere_complete", GEOKOS_ON_ANY_BACKEND(complete_atmosphere)},
          {"convert_units", GEOKOS_ON_ANY_BACKEND(convert_units)},
          {"wait_for_stream", GEOKOS_ON_ANY_BACKEND(wait_for_stream)}};
}

}  // namespace geokos::c
