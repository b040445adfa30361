#pragma once
// The way of equations to the ranks that solve them, and of their unknowns back.
// Each local step runs inside Ranks::together, so that no rank enters an exchange which another has abandoned.

#include "exchange.hpp"
#include "geokos/core/stream.hpp"
#include "geokos/core/workspace.hpp"
#include "partition.hpp"

namespace geokos::tdma {

/// Pinned buffers on the host, for an MPI that cannot read the kernels' memory; or null.
template <class Real>
struct HostBuffers {
  Real *cut = nullptr, *whole = nullptr;
};

/// The unknowns come back to where the equations left from.
template <class Exec, class Real>
class RoundTrip {
 public:
  /// What is sent: the rows of this many systems, over all ranks.
  struct Load {
    std::size_t systems;
    int parts;
    bool with_matrix = true;
  };

  RoundTrip(const Exec& exec, const Ranks& ranks, Exchange& route, const Load& load, const HostBuffers<Real>& staged,
            typename Workspace<Exec>::Frame& frame)
      : exec_(exec),
        ranks_(ranks),
        route_(route),
        load_(load),
        staged_(staged),
        cut_(frame.template take<Real*>(label, route.cut_size() * Exchange::most_numbers).data()),
        whole_(frame.template take<Real*>(label, route.whole_size() * Exchange::most_numbers).data()),
        solution_(frame.template take<Real*>(label, 2 * route.whole_size()).data()),
        residual_(frame.template take<Real*>(label, 2 * route.slots()).data()),
        status_(frame.template take<Status*>(label, route.slots()).data()) {}

  static std::size_t bytes(const Exchange& route) {
    return footprint<Real>(route.cut_size() * Exchange::most_numbers) +
           footprint<Real>(route.whole_size() * Exchange::most_numbers) + footprint<Real>(2 * route.whole_size()) +
           footprint<Real>(2 * route.slots()) + footprint<Status>(route.slots());
  }

  [[nodiscard]] SendBuffers<Real> equations() const { return send_buffers(numbers()); }
  [[nodiscard]] SendBuffers<Real> unknowns() const { return send_buffers(load_.parts); }

  /// The matrices of the systems that a rank solves, as they lie after an exchange of rows with this many numbers.
  [[nodiscard]] Coefficients<Real> matrix_in(const Real* whole, int numbers) const {
    const auto band = [&](Index k) { return Lines<const Real>{whole + k * slots(), {1, numbers * slots(), 0}}; };
    return {band(0), band(1), band(2)};
  }

  /// pack() fills `equations`, and use(systems) runs where they arrive.
  void send(Traffic& traffic, const auto& pack, const auto& use) {
    step([&] {
      pack();
      stage(staged_.cut, cut_, route_.cut_size() * numbers());
    });
    route_.collect(load_.systems, numbers(), is_staged() ? staged_.cut : cut_, is_staged() ? staged_.whole : whole_,
                   traffic);
    step([&] {
      if (route_.share(load_.systems) == 0) return;
      stage(whole_, staged_.whole, route_.whole_size() * numbers());
      use(arrived());
      stage(staged_.whole, solution_, route_.whole_size() * load_.parts);
    });
  }

  /// unpack() finds the solutions in `unknowns`.
  void bring_back(Traffic& traffic, const auto& unpack) {
    route_.give_back(load_.systems, load_.parts, is_staged() ? staged_.whole : solution_,
                     is_staged() ? staged_.cut : cut_, traffic);
    step([&] {
      stage(cut_, staged_.cut, route_.cut_size() * load_.parts);
      unpack();
    });
  }

 private:
  static constexpr const char* label = "geokos::tdma::DistributedPlan::solve";

  [[nodiscard]] bool is_staged() const { return staged_.whole != nullptr; }
  [[nodiscard]] Index slots() const { return static_cast<Index>(route_.slots()); }
  [[nodiscard]] int numbers() const { return (load_.with_matrix ? 3 : 0) + load_.parts; }
  [[nodiscard]] SendBuffers<Real> send_buffers(int numbers) const {
    return {cut_, slots(), static_cast<int>(route_.own_rows()), numbers};
  }

  [[nodiscard]] Systems<Real> arrived() const {
    const Batch batch{static_cast<Index>(route_.share(load_.systems)), 1, static_cast<int>(route_.all_rows())};
    return {{batch,
             {whole_ + (numbers() - load_.parts) * slots(), {1, numbers() * slots(), 0}},
             {solution_, {1, load_.parts * slots(), 0}},
             {status_, {1, 0, 0}},
             false,
             false,
             {residual_, {1, 0, 0}},
             load_.parts == 2 ? slots() : 0},
            matrix_in(whole_, numbers())};
  }

  void stage(Real* to, const Real* from, std::size_t count) const {
    if (is_staged()) enqueue_copy(exec_, to, from, count * sizeof(Real));
  }

  void step(const auto& work) const {
    ranks_.together([&] {
      work();
      compat::fence(exec_, label);
    });
  }

  const Exec& exec_;
  const Ranks& ranks_;
  Exchange& route_;
  Load load_;
  HostBuffers<Real> staged_;
  Real *cut_, *whole_, *solution_, *residual_;
  Status* status_;
};

}  // namespace geokos::tdma
