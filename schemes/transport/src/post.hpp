#pragma once
// Records of numbers that go from rank to rank, in one message for each neighbour.

#include <numeric>

#include "geokos/core/dispatch.hpp"
#include "geokos/core/ranks.hpp"
#include "geokos/core/stream.hpp"
#include "geokos/transport/options.hpp"

namespace geokos::transport {

/// A rank at the other end of a record's way. Both ranks give the record the same key.
struct Address {
  int rank;
  std::size_t key;

  auto operator<=>(const Address&) const = default;
};

/// Where a record lies that has a part for each level. Within a message, the parts of one level lie together.
struct LevelledPlace {
  int first, level_stride;
};

/// One buffer holds the records for other ranks, those that stay on this one, and those that arrive.
class Post {
 public:
  Post(const Ranks& ranks, std::vector<Address> sent, std::vector<Address> received)
      : ranks_(ranks), sent_(std::move(sent)), received_(std::move(received)), out_(ranks), in_(ranks) {
    std::erase_if(received_, [&](const Address& from) { return from.rank == ranks.rank(); });
    for (std::vector<Address>* list : {&sent_, &received_}) std::ranges::sort(*list, {}, order());
    leaving_ = std::ranges::count_if(sent_, [&](const Address& to) { return to.rank != ranks.rank(); });
  }

  [[nodiscard]] std::size_t records() const { return sent_.size() + received_.size(); }
  [[nodiscard]] int place_of_sent(const Address& to) const { return place_in(sent_, to); }
  [[nodiscard]] int place_of_received(const Address& from) const {
    return from.rank == ranks_.rank() ? place_of_sent(from)
                                      : static_cast<int>(sent_.size()) + place_in(received_, from);
  }

  [[nodiscard]] LevelledPlace levelled(int place, int levels) const {
    const int before = place < std::ssize(sent_) ? 0 : static_cast<int>(sent_.size());
    const std::vector<Address>& list = before == 0 ? sent_ : received_;
    const int rank = list[place - before].rank;
    const int first = before + place_in(list, {rank, 0}), end = before + place_in(list, {rank, SIZE_MAX});
    return {first * levels + place - first, end - first};
  }

  /// Collective. It waits for the kernels that fill the buffer.
  template <class Exec>
  void deliver(const Exec& exec, void* buffer, std::size_t record_bytes, Traffic& traffic) {
    measure(std::span(sent_).first(leaving_), record_bytes, out_);
    measure(received_, record_bytes, in_);
    traffic.messages += std::ranges::count_if(out_.words, [](int words) { return words > 0; });
    traffic.bytes += leaving_ * record_bytes;
    std::byte* const arrivals = static_cast<std::byte*>(buffer) + sent_.size() * record_bytes;
    const bool is_staged = !runs_on_host<Exec> && !Ranks::reads_device_memory(backend_of<Exec>());
    if (is_staged) {
      outgoing_.resize(leaving_ * record_bytes);
      incoming_.resize(received_.size() * record_bytes);
      enqueue_copy(exec, outgoing_.data(), buffer, outgoing_.size());
    }
    compat::fence(exec, "geokos::transport::deliver");
    ranks_.all_to_all(is_staged ? outgoing_.data() : buffer, out_, is_staged ? incoming_.data() : arrivals, in_);
    if (!is_staged) return;
    enqueue_copy(exec, arrivals, incoming_.data(), incoming_.size());
    compat::fence(exec, "geokos::transport::deliver");
  }

 private:
  /// This rank comes last.
  struct Order {
    int own;
    std::pair<bool, Address> operator()(const Address& address) const { return {address.rank == own, address}; }
  };
  [[nodiscard]] Order order() const { return {ranks_.rank()}; }

  [[nodiscard]] int place_in(const std::vector<Address>& list, const Address& address) const {
    return static_cast<int>(std::ranges::lower_bound(list, order()(address), {}, order()) - list.begin());
  }

  static void measure(std::span<const Address> list, std::size_t record_bytes, Ranks::Pieces& pieces) {
    std::ranges::fill(pieces.words, 0);
    for (const Address& address : list)
      pieces.words[address.rank] += static_cast<int>(record_bytes / Ranks::Pieces::word_bytes);
    std::exclusive_scan(pieces.words.begin(), pieces.words.end(), pieces.offsets.begin(), 0);
  }

  Ranks ranks_;
  std::vector<Address> sent_, received_;
  std::size_t leaving_ = 0;
  Ranks::Pieces out_, in_;
  std::vector<std::byte> outgoing_, incoming_;
};

}  // namespace geokos::transport
