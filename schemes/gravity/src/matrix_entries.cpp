#include "matrix_entries.hpp"

#include "choice.hpp"
#include "node_field.hpp"
#include "nodes.hpp"
#include "third_terms.hpp"

namespace geokos::gravity {
namespace {

/// How a datum follows from a prism's terms, or from its third terms.
struct Recipe {
  double factors[3][term::count]{};  ///< for each of a cell's values
  Set terms{};                       ///< those with a factor
  Set sums{};                        ///< the datum is undefined where one of these is
  bool is_third = false;

  template <class T>
  [[nodiscard]] GEOKOS_INLINE T combine(int part, const Terms<T>& values) const {
    T entry = 0;
    GEOKOS_UNROLL for (int t = 0; t < term::count; ++t) {
      if (terms.has(t)) entry = fma(factors[part][t], values[t], entry);
    }
    return entry;
  }
  [[nodiscard]] GEOKOS_INLINE bool is_undefined(const Contact& contact) const {
    return (contact.undefined.bits & sums.bits) != 0;
  }
};

Recipe recipe_for(Component component, const Point& along, bool is_directed, const Unknowns& unknowns) {
  Recipe recipe;
  const auto add = [&](int term, int channel, double factor) {
    for (std::size_t part = 0; part < unknowns.per_cell(); ++part)
      recipe.factors[part][term] += channel == 0 ? factor : factor * unknowns.magnetizations[part].at(channel - 1);
    recipe.terms.add(term);
  };
  recipe.is_third = is_magnetic_gradient(component);
  for (int axis = 0; recipe.is_third && axis < 3; ++axis)
    add(gradient_term(gradient_of(component), axis), 1 + axis, nanotesla);
  const Combination combination = combination_for(component, along);
  for (int n = 0; n < combination.count; ++n)
    add(sum::term_of(combination.sums[n]), sum::channel(combination.sums[n]), combination.factors[n]);
  recipe.sums = is_magnetic(component) && !is_directed ? Set{1U << sum::magnetic(0, 0)} : recipe.terms;
  return recipe;
}

struct MatrixLayout {
  Cells cells;
  const int* cell_at;  ///< for each of the `width` columns of a cell's first value; the padding repeats the last
  std::size_t width;
  int per_cell;
  Stations stations;
  const Recipe* recipes;  ///< for each row
  int components;
  Set terms;  ///< those of all recipes but the third
  Table<float> entries;
};

/// A pack holds cells.
struct FillFromPrisms : MatrixLayout {
  bool has_third;
  std::size_t first_column = 0;

  template <class T>
  GEOKOS_OUTLINE void run(std::size_t place, std::size_t /*row*/) const {
    const std::size_t first = first_column + place;
    const Box<T> box = gather<T, 6>(T::size, [&](int lane) { return cells[cell_at[first + lane]]; });
    PrismField<T> field(box);
    Terms<T> second{}, third{};
    for (std::size_t station = 0; station < stations.count; ++station) {
      const Vector<T> at = broadcast<T>(stations[station]);
      bool touches = terms.bits != 0 && field(at, terms, second);
      if (has_third) touches = third_terms(box, at, third);
      for (std::size_t row = station; row < components * stations.count; row += stations.count) {
        const Recipe& recipe = recipes[row];
        for (int part = 0; part < per_cell; ++part) {
          T entry = recipe.is_third ? recipe.combine(part, third) : recipe.combine(part, second);
          for (int lane = 0; touches && lane < T::size; ++lane) {
            if (recipe.is_undefined(Contact(cells[cell_at[first + lane]], stations[station]))) entry.set(lane, NAN);
          }
          double values[T::size];
          select(field.exists(), entry, 0).store(values);
          float* const stored = &entries(part * width + first, row);
          for (int lane = 0; lane < T::size; ++lane) stored[lane] = static_cast<float>(values[lane]);
        }
      }
    }
  }
};

/// A mesh's cells share their corners (nodes.hpp). A few stations at a time get their values at all nodes.
struct FillAtNodes : MatrixLayout {
  Stations nodes;
  Table<double> values;  ///< (node, part and component and station)
  std::size_t first_station = 0;

  template <class T>
  GEOKOS_OUTLINE void run(std::size_t first, std::size_t n) const {
    const std::size_t station = first_station + n;
    Terms<T> found{};
    NodeField<T>{nodes.load<T>(first)}(broadcast<T>(stations[station]), terms, found);
    for (int c = 0; c < components; ++c) {
      for (int part = 0; part < per_cell; ++part)
        recipes[c * stations.count + station]
            .combine(part, found)
            .store(&values(first, (n * components + c) * per_cell + part));
    }
  }
};

struct FillFromNodes {
  const int* node_at;  ///< each column's lowest corner
  MeshSize size;
  const double* values;
  float* entries;

  GEOKOS_INLINE void operator()(std::size_t column, std::size_t /*row*/) const {
    const double* const lowest = values + node_at[column];
    entries[column] =
        static_cast<float>(third_difference([&](int i, int j, int k) { return lowest[size.node(i, j, k)]; }));
  }
};

/// What a Touch adds to an entry.
struct EntryCorrection {
  std::size_t place;
  float added;
};
struct CorrectEntries {
  const EntryCorrection* corrections;
  float* entries;
  GEOKOS_INLINE void operator()(std::size_t n, std::size_t /*row*/) const {
    entries[corrections[n].place] += corrections[n].added;
  }
};

std::vector<EntryCorrection> corrections_for(const std::vector<Touch>& touches, const MatrixLayout& layout,
                                             const std::vector<int>& cell_at, const std::vector<Recipe>& recipes) {
  std::vector<EntryCorrection> corrections;
  for (const Touch& touch : touches) {
    const auto [first, end] = std::ranges::equal_range(cell_at, static_cast<int>(touch.cell));
    for (std::size_t row = touch.station; first != end && row < recipes.size(); row += layout.stations.count) {
      for (int part = 0; part < layout.per_cell; ++part) {
        const int face = touch.contact.low_face;
        const double added = recipes[row].is_undefined(touch.contact) ? NAN
                             : face < 0                               ? 0
                                        : full_angle * recipes[row].factors[part][term::diagonal(face)];
        corrections.push_back({row * layout.entries.leading + part * layout.width + (first - cell_at.begin()),
                               static_cast<float>(added)});
      }
    }
  }
  return corrections;
}

template <class Exec>
void fill_from_nodes(const Tasks<Exec>& tasks, const Mesh& mesh, const MatrixLayout& layout,
                     const std::vector<int>& cell_at, const Request& request) {
  const MeshSize size(mesh);
  std::vector<Point> nodes;
  for (const double z : mesh.z_edges) {
    for (const double y : mesh.y_edges) {
      for (const double x : mesh.x_edges) nodes.push_back({x, y, z});
    }
  }
  std::vector<int> node_at(cell_at.size());
  std::ranges::transform(cell_at, node_at.begin(), [&](int cell) {
    return static_cast<int>(size.node(cell % size.nx, cell / size.nx % size.ny, cell / size.nx / size.ny));
  });
  Uploads<Exec> uploads;
  const std::size_t leading = padded(nodes.size()), each = std::size_t{1} * layout.components * layout.per_cell,
                    stations = layout.stations.count;
  const std::size_t at_once = std::min(1 + 4 * tasks.items_to_fill() / leading, stations);
  const Buffer<double, Exec> values(leading * each * at_once);
  FillAtNodes at_nodes{layout, Stations::upload(tasks.exec(), nodes, uploads), {values.data(), leading}};
  const int* const corners = uploads.add(tasks.exec(), node_at);
  for (; at_nodes.first_station < stations; at_nodes.first_station += at_once) {
    request.checkpoint();
    const std::size_t count = std::min(at_once, stations - at_nodes.first_station);
    tasks.template packs<Lanes>("geokos::gravity::fill_at_nodes", nodes.size(), count, at_nodes);
    for (std::size_t n = 0; n < count * each; ++n) {
      const std::size_t row = n % each / layout.per_cell * stations + at_nodes.first_station + n / each;
      tasks.each("geokos::gravity::fill_from_nodes", layout.width, 1,
                 FillFromNodes{corners, size, &at_nodes.values(0, n),
                               &layout.entries(n % layout.per_cell * layout.width, row)});
    }
  }
  compat::fence(tasks.exec(), "geokos::gravity::fill_from_nodes");
}

}  // namespace

template <class Exec>
void fill_matrix(const Tasks<Exec>& tasks, const Model& model, std::span<const Point> stations,
                 const Unknowns& unknowns, const Request& request, std::vector<int> cell_at,
                 const Table<float>& entries) {
  const Exec& exec = tasks.exec();
  const std::size_t width = entries.leading / unknowns.per_cell();
  cell_at.resize(width, int{cell_at.back()});
  std::vector<Recipe> recipes;
  Set terms;
  for (const Component component : request.components) {
    const bool directed = is_directed(component, request);
    for (std::size_t s = 0; s < stations.size(); ++s) {
      recipes.push_back(
          recipe_for(component, directed ? request.directions[s] : request.main_field, directed, unknowns));
      if (!recipes.back().is_third) terms.bits |= recipes.back().terms.bits;
    }
  }
  Uploads<Exec> uploads;
  const MatrixLayout layout{Cells::upload(exec, model, uploads),
                            uploads.add(exec, cell_at),
                            width,
                            static_cast<int>(unknowns.per_cell()),
                            Stations::upload(exec, stations, uploads),
                            uploads.add(exec, recipes),
                            static_cast<int>(request.components.size()),
                            terms,
                            entries};
  const bool has_third = std::ranges::any_of(request.components, is_magnetic_gradient);
  if (const auto* mesh = std::get_if<Mesh>(&model);
      mesh != nullptr && !has_third && MeshSize(*mesh).nodes() < 2 * width) {
    fill_from_nodes(tasks, *mesh, layout, cell_at, request);
    const std::vector<EntryCorrection> corrections =
        corrections_for(find_touches(model, stations, terms), layout, cell_at, recipes);
    tasks.each("geokos::gravity::correct_entries", corrections.size(), 1,
               CorrectEntries{uploads.add(exec, corrections), entries.data});
  } else {
    const std::size_t at_once = Lanes::size * (1 + tasks.items_to_fill() / Lanes::size);
    for (FillFromPrisms fill{layout, has_third}; fill.first_column < width; fill.first_column += at_once) {
      request.checkpoint();
      tasks.template packs<Lanes>("geokos::gravity::fill_from_prisms", std::min(at_once, width - fill.first_column), 1,
                                  fill);
    }
  }
  compat::fence(exec, "geokos::gravity::fill_matrix");
}

#define GEOKOS_INSTANTIATE_FILL(Exec)                                                                                  \
  template void fill_matrix(const Tasks<Exec>&, const Model&, std::span<const Point>, const Unknowns&, const Request&, \
                            std::vector<int>, const Table<float>&);
GEOKOS_FOR_EACH_BACKEND(GEOKOS_INSTANTIATE_FILL)

}  // namespace geokos::gravity
