#include "one_item.hpp"

#include "geokos/io/strided.hpp"

namespace geokos::driver {
namespace {

/// Passes on the part of each write that lies within a block of its variable.
class BlockSink final : public io::Sink {
 public:
  BlockSink(io::Sink& sink, const io::Header& header, std::function<io::Box(const std::string&)> block_of)
      : sink_(sink), header_(header), block_of_(std::move(block_of)) {}

  void write(const io::Variable& variable, const io::Box& box, const double* values) override {
    io::Box part = block_of_(variable.name);
    const io::Shape strides = io::c_order_strides(box.count);
    for (std::size_t axis = 0; axis < strides.size(); ++axis) {
      const std::size_t first = std::max(box.start[axis], part.start[axis]);
      const std::size_t end = std::min(box.start[axis] + box.count[axis], part.start[axis] + part.count[axis]);
      if (first >= end) return;
      values += (first - box.start[axis]) * strides[axis];
      part.start[axis] = first - part.start[axis];
      part.count[axis] = end - first;
    }
    std::vector<double> kept(io::element_count(part.count));
    io::copy_strided(part.count, values, strides, kept.data(), io::c_order_strides(part.count));
    sink_.write(*header_.find(variable.name), part, kept.data());
  }

 private:
  io::Sink& sink_;
  const io::Header& header_;
  std::function<io::Box(const std::string&)> block_of_;
};

}  // namespace

std::optional<std::vector<io::Dimension>> axes_of_status(const io::Header& results) {
  const io::Variable* status = results.find("status");
  return status != nullptr ? std::optional(status->dimensions) : std::nullopt;
}

OneItem::OneItem(std::unique_ptr<Job> whole, const Scheme& scheme, std::int64_t item)
    : whole_(std::move(whole)), item_(static_cast<std::size_t>(item)) {
  const auto axes = scheme.item_axes(whole_->results());
  if (!axes) fail("--item: these results have no axis of items; expected another output.layout");
  items_ = io::element_count(io::shape_of(*axes));
  if (item_ >= items_) fail("--item is ", item, "; expected one of the ", items_, " items, counted from 0");
  const io::Shape indices = io::unravel(item_, io::shape_of(*axes));
  for (std::size_t axis = 0; axis < indices.size(); ++axis) place_[(*axes)[axis].name] = indices[axis];
  results_ = cut(whole_->results());
}

io::Box OneItem::block_of(const std::string& name) const {
  io::Box block;
  for (const io::Dimension& axis : whole_->results().find(name)->dimensions) {
    block.start.push_back(place_.contains(axis.name) ? place_.at(axis.name) : 0);
    block.count.push_back(place_.contains(axis.name) ? 1 : axis.size);
  }
  return block;
}

io::Header OneItem::cut(io::Header header) const {
  for (io::Variable& variable : header.variables) {
    const io::Variable* ours = whole_->results().find(variable.name);
    if (ours == nullptr || ours->shape() != variable.shape()) continue;
    const io::Shape count = block_of(variable.name).count;
    for (std::size_t axis = 0; axis < count.size(); ++axis) variable.dimensions[axis].size = count[axis];
  }
  for (auto& [name, value] : header.attributes) {
    const std::string text = header.attributes.text(name).value_or("");
    if (const auto names = io::split(text, ","); name.ends_with("_names") && names.size() == items_)
      value = std::string(names[item_]);
  }
  return header;
}

void OneItem::add_results(const std::vector<std::string>& names) {
  whole_->add_results(names);
  results_ = cut(whole_->results());
}

Timings OneItem::run(const Execution& execution, const Ranks& ranks, io::Sink* sink) {
  Execution alone = execution;
  alone.only_item = item_;
  if (sink == nullptr) return whole_->run(alone, ranks, nullptr);
  BlockSink block(*sink, results_, [this](const std::string& name) { return block_of(name); });
  return whole_->run(alone, ranks, &block);
}

// The job's own summary would count the other items.
Report OneItem::report(const Ranks& ranks) const {
  Report report = whole_->report(ranks);
  report.summary = concat(report.summary.substr(0, report.summary.find('\n')), "\nitem ", item_, " alone, of ",
                          format_count(items_), '\n');
  report.items = 1;
  report.findings.clear();
  return report;
}

std::shared_ptr<const io::Source> OneItem::part_of(const std::shared_ptr<const io::Source>& stored) const {
  const auto read = [this, stored](const io::Variable& variable, io::Box box, double* values) {
    const io::Variable& whole = *stored->header().find(variable.name);
    if (whole.shape() != variable.shape())
      std::ranges::transform(box.start, block_of(variable.name).start, box.start.begin(), std::plus<>());
    stored->read(whole, box, values);
  };
  return std::make_shared<io::GeneratedSource>(stored->origin(), cut(stored->header()), read);
}

}  // namespace geokos::driver
