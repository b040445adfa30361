// Variables seen along other axes than they are stored on.

#include <algorithm>
#include <numeric>

#include "geokos/io/cf.hpp"
#include "geokos/io/coordinates.hpp"
#include "geokos/io/strided.hpp"

namespace geokos::io {
namespace {

/// What becomes of a stored axis.
struct AxisView {
  std::string name;
  Shape indices{};  ///< the stored index of each of its own; empty if they are the same
  bool is_dropped = false;
};

/// A file in which one variable and its coordinates are seen through AxisViews.
class ViewedSource final : public Source {
 public:
  ViewedSource(const Stored& stored, const std::vector<AxisView>& axes)
      : inner_(stored.source), header_(stored.source->header()) {
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      const Variable* coordinate = coordinate_of(*inner_, stored.variable->dimensions[axis]);
      if (coordinate != nullptr && !axes[axis].is_dropped) show(*coordinate, axes[axis].name, {axes[axis]});
    }
    show(*stored.variable, stored.variable->name, axes);
  }

  [[nodiscard]] const std::string& origin() const override { return inner_->origin(); }
  [[nodiscard]] const Header& header() const override { return header_; }

  void read(const Variable& variable, const Box& box, double* values) const override {
    const auto shown = shown_.find(variable.name);
    if (shown == shown_.end()) {
      inner_->read(variable, box, values);
    } else if (element_count(box.count) > 0) {
      gather(*shown->second.first, shown->second.second, box, values);
    }
  }

 private:
  void show(const Variable& stored, const std::string& name, const std::vector<AxisView>& axes) {
    Variable seen = stored;
    seen.name = name;
    seen.dimensions.clear();
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      const auto& [axis_name, indices, is_dropped] = axes[axis];
      if (!is_dropped) seen.dimensions.push_back({axis_name, indices.empty() ? stored.shape()[axis] : indices.size()});
      if (!indices.empty()) seen.attributes.erase("bounds");  // they keep the stored order
    }
    std::erase_if(header_.variables, [&](const Variable& other) { return other.name == name; });
    header_.variables.push_back(std::move(seen));
    shown_[name] = {&stored, axes};
  }

  /// Reads the stored box that spans the one wanted, and picks from it.
  void gather(const Variable& stored, const std::vector<AxisView>& axes, const Box& box, double* values) const {
    std::vector<Shape> wanted;
    Box span;
    bool is_whole_span = true;
    for (std::size_t seen = 0; const AxisView& axis : axes) {
      Shape& indices = wanted.emplace_back(axis.is_dropped ? 1 : box.count[seen]);
      std::iota(indices.begin(), indices.end(), axis.is_dropped ? 0 : box.start[seen++]);
      for (std::size_t& index : indices) index = axis.indices.empty() ? index : axis.indices[index];
      const auto [first, last] = std::ranges::minmax(indices);
      span.start.push_back(first);
      span.count.push_back(last - first + 1);
      is_whole_span &= std::ranges::is_sorted(indices) && indices.size() == span.count.back();
    }
    if (is_whole_span) {
      inner_->read(stored, span, values);
      return;
    }
    std::vector<double> spanned(element_count(span.count));
    inner_->read(stored, span, spanned.data());
    const Shape strides = c_order_strides(span.count);
    Shape rows{0};
    for (std::size_t axis = 0; axis + 1 < axes.size(); ++axis) {
      Shape longer;
      for (const std::size_t row : rows) {
        for (const std::size_t index : wanted[axis]) longer.push_back(row + (index - span.start[axis]) * strides[axis]);
      }
      rows = std::move(longer);
    }
    for (const std::size_t row : rows) {
      for (const std::size_t index : wanted.back()) *values++ = spanned[row + index - span.start.back()];
    }
  }

  std::shared_ptr<const Source> inner_;
  Header header_;
  std::map<std::string, std::pair<const Variable*, std::vector<AxisView>>> shown_;
};

std::vector<AxisView> unchanged_axes(const Variable& variable) {
  std::vector<AxisView> axes;
  axes.reserve(variable.dimensions.size());
  for (const Dimension& dimension : variable.dimensions) axes.push_back({dimension.name});
  return axes;
}

Stored viewed(const Stored& stored, const std::vector<AxisView>& axes) {
  const auto is_same = [](const AxisView& axis, const Dimension& dimension) {
    return axis.name == dimension.name && axis.indices.empty() && !axis.is_dropped;
  };
  if (std::ranges::equal(axes, stored.variable->dimensions, is_same)) return stored;
  const auto source = std::make_shared<ViewedSource>(stored, axes);
  return {source, &source->header().variables.back()};
}

/// Pairs the axes of one variable with those of another, by name, then by direction, then by size.
class Alignment {
 public:
  Alignment(const Stored& stored, const Stored& like, std::vector<std::string>* warnings)
      : axes(unchanged_axes(*stored.variable)),
        stored_(stored),
        like_(like),
        warnings_(warnings),
        is_paired_(axes.size()),
        free_(like.variable->dimensions) {
    std::erase_if(free_, [](const Dimension& dimension) { return dimension.name.empty(); });
    pair_where([](const Dimension& theirs, const Dimension& ours) { return theirs.name == ours.name; });
    pair_where([&](const Dimension& theirs, const Dimension& ours) {
      const Direction direction = direction_of(*stored.source, theirs);
      return direction != Direction::unknown && direction == direction_of(*like.source, ours);
    });
    pair_where(
        [](const Dimension& theirs, const Dimension& ours) { return theirs.size == ours.size && ours.size > 1; });
  }

  std::vector<AxisView> axes;

 private:
  void pair_where(const auto& is_match) {
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      const Dimension& theirs = stored_.variable->dimensions[axis];
      if (is_paired_[axis] || theirs.name.empty()) continue;
      const auto ours = std::ranges::find_if(free_, [&](const Dimension& one) { return is_match(theirs, one); });
      if (ours == free_.end()) continue;
      pair(axes[axis], theirs, *ours);
      is_paired_[axis] = true;
      free_.erase(ours);
    }
  }

  void pair(AxisView& axis, const Dimension& theirs, const Dimension& ours) const {
    if (theirs.name == ours.name && stored_.source == like_.source) return;
    const Variable *their_values = coordinate_of(*stored_.source, theirs),
                   *our_values = coordinate_of(*like_.source, ours);
    const Direction direction = direction_of(*stored_.source, theirs),
                    our_direction = direction_of(*like_.source, ours);
    const bool has_values = their_values != nullptr && our_values != nullptr;
    const auto refuse = [&] {
      stored_.refuse(" has another ", theirs.name, " than ", like_.variable->name,
                     stored_.source->origin() == like_.source->origin() ? "" : " in " + like_.source->origin(),
                     "; expected each value of its ", ours.name);
    };
    if (direction != our_direction && direction != Direction::unknown && our_direction != Direction::unknown) refuse();
    // Interfaces, and the lone level of a field at the ground, are no selection of the levels.
    if (direction == Direction::vertical && (theirs.size == ours.size + 1 || (theirs.size == 1 && ours.size > 1)))
      return;
    if (has_values) {
      const std::optional<Shape> indices = places_among(*like_.source, *our_values, *stored_.source, *their_values);
      if (!indices) refuse();
      if (theirs.size != ours.size || !std::ranges::is_sorted(*indices)) axis.indices = *indices;
    } else if (theirs.size != ours.size) {
      return;
    } else if (theirs.name != ours.name && ours.size > 1 && warnings_ != nullptr) {
      warnings_->push_back(concat(stored_.source->origin(), ": ", stored_.variable->name, "'s axis ", theirs.name,
                                  " is taken for ", like_.variable->name, "'s ", ours.name,
                                  " by its size alone; give both a coordinate, or one name"));
    }
    axis.name = ours.name;
  }

  const Stored &stored_, &like_;
  std::vector<std::string>* warnings_;
  std::vector<bool> is_paired_;
  std::vector<Dimension> free_;
};

}  // namespace

Stored picked(const Stored& stored, std::size_t axis, std::size_t index) {
  std::vector<AxisView> axes = unchanged_axes(*stored.variable);
  axes.at(axis) = {"", {index}, true};
  return viewed(stored, axes);
}

Stored squeezed(const Stored& stored, std::size_t rank) {
  std::vector<AxisView> axes = unchanged_axes(*stored.variable);
  for (std::size_t axis = 0, left = axes.size(); axis < axes.size() && left > rank; ++axis) {
    if (stored.variable->dimensions[axis].size != 1) continue;
    axes[axis].is_dropped = true;
    --left;
  }
  return viewed(stored, axes);
}

Stored aligned(const Stored& stored, const Stored& like, std::vector<std::string>* warnings) {
  return viewed(stored, Alignment(stored, like, warnings).axes);
}

}  // namespace geokos::io
