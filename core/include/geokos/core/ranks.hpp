#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "geokos/core/backend.hpp"
#include "geokos/core/batch_plan.hpp"

namespace geokos {

/// The processes that share a job of independent items. Without MPI, or without a launcher, there is one.
/// Every method but the accessors and `share` is collective.
class Ranks {
 public:
  /// This process alone; needs no MPI.
  Ranks() = default;
  /// The ranks of a communicator, given as its Fortran handle (`MPI_Comm_c2f`), so that this header needs no mpi.h.
  /// It and `together` throw on a thread on which MPI's level of threads forbids calls.
  explicit Ranks(int communicator);
  /// This process alone, but with the place on its node that a launcher's variables give it; needs no MPI.
  static Ranks apart();

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] int rank_on_node() const { return rank_on_node_; }
  [[nodiscard]] int size_on_node() const { return size_on_node_; }
  [[nodiscard]] int communicator() const { return communicator_; }
  [[nodiscard]] bool is_first() const { return rank_ == 0; }

  [[nodiscard]] ItemRange share(std::size_t items) const { return ItemRange{0, items}.piece(rank_, size_); }

  /// Runs `work`, which must not wait for a rank that may have thrown. If it throws on any rank, all ranks throw the
  /// lowest such rank's error.
  template <class Work>
  void together(const Work& work) const {
    run_together(std::cref(work));  // a reference is small enough not to allocate
  }

  [[nodiscard]] double sum(double value) const;
  [[nodiscard]] double max(double value) const;
  [[nodiscard]] double min(double value) const { return -max(-value); }
  /// The given rank's text, on all ranks.
  [[nodiscard]] std::string broadcast(std::string text, int from) const;
  /// Element by element, in place. The sum runs through the ranks in order, and all get the same bits.
  void sum(std::span<double> values) const;
  void max(std::span<int> values) const;
  /// Over the ranks that share this one's memory.
  void sum_on_node(std::span<int> values) const;
  [[nodiscard]] std::vector<std::size_t> all_gather(std::size_t value) const;
  /// All ranks' values, one rank after another. Their counts may differ.
  [[nodiscard]] std::vector<double> concatenate(std::span<const double> values) const;

  /// The piece of a buffer that goes to, or comes from, each rank.
  struct Pieces {
    static constexpr std::size_t word_bytes = 4;
    explicit Pieces(const Ranks& ranks) : words(ranks.size()), offsets(ranks.size()) {}
    std::vector<int> words, offsets;
  };
  /// Needs more than one rank.
  void all_to_all(const void* sent, const Pieces& sent_pieces, void* received, const Pieces& received_pieces) const;

  /// Whether MPI says that it can take a GPU's addresses. Not collective.
  static bool reads_device_memory(Backend backend = Backend::cuda);

 private:
  friend class DuplicatedRanks;
  void run_together(const std::function<void()>& work) const;

  int communicator_ = 0;
  int rank_ = 0, size_ = 1, rank_on_node_ = 0, size_on_node_ = 1;
};

/// The same ranks on a communicator of their own, whose messages cannot meet the host model's.
class DuplicatedRanks {
 public:
  explicit DuplicatedRanks(const Ranks& original);
  ~DuplicatedRanks();
  DuplicatedRanks(const DuplicatedRanks&) = delete;
  DuplicatedRanks& operator=(const DuplicatedRanks&) = delete;

  [[nodiscard]] const Ranks& ranks() const { return ranks_; }

 private:
  Ranks ranks_;
};

/// Starts and ends MPI for a program, but only if a launcher started it: MPI_Init alone costs 0.3 s.
/// Throws if the launcher started more processes than MPI joins.
class MpiSession {
 public:
  MpiSession();
  ~MpiSession();
  MpiSession(const MpiSession&) = delete;
  MpiSession& operator=(const MpiSession&) = delete;

  [[nodiscard]] const Ranks& ranks() const { return ranks_; }

  /// The MPI library's name and version; empty in a build without MPI.
  static std::string library();

 private:
  Ranks ranks_;
  bool started_ = false;
};

}  // namespace geokos
