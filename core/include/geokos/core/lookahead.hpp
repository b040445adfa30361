#pragma once

#include <algorithm>

#include "geokos/core/columns.hpp"

namespace geokos {

/// Prefetches the next run of columns a few cache lines at a time, from inside loops that only compute, so that the
/// processor never waits for memory. Hardware cannot do that for a stream in every level of every field.
template <class T, class Stored>
class Lookahead {
 public:
  /// Takes the fields that have levels.
  template <class... Structs>
  explicit Lookahead(const Structs&... structs) {
    (Structs::for_each(structs, [this](const auto& /*info*/, const auto& field) { this->add(field); }), ...);
  }

  void aim_at(std::size_t first_column) {
    offset_ = first_column * sizeof(Stored);
    row_ = 0;
  }
  void aim_after(const ColumnRun<T>& run) { aim_at(run.first + T::size); }

  /// One more level of each field.
  GEOKOS_INLINE void operator()() {
    if (row_ == rows_) return;
    for (int i = 0; i < count_; ++i)
      prefetch_pack<T::size * sizeof(Stored)>(fields_[i].first + row_ * fields_[i].stride + offset_);
    ++row_;
  }

  void finish() {
    while (row_ < rows_) (*this)();
  }

 private:
  struct Rows {
    std::uintptr_t first;
    std::size_t stride;
  };

  template <class View>
  void add(const View& field) {
    if (View::rank != 2 || field.data() == nullptr || count_ == most_fields) return;
    fields_[count_++] = {reinterpret_cast<std::uintptr_t>(field.data()), field.stride(1) * sizeof(*field.data())};
    rows_ = std::max(rows_, field.extent_int(1));
  }

  static constexpr int most_fields = 32;  // further ones are not prefetched
  Rows fields_[most_fields]{};
  int count_ = 0, rows_ = 0, row_ = 0;
  std::size_t offset_ = 0;
};

/// Stands in for a Lookahead on a GPU, which hides latency with other threads.
struct NoLookahead {
  GEOKOS_INLINE void operator()() const {}
};

}  // namespace geokos
