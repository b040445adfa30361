#pragma once
// Teams of threads with a barrier and memory of their own, for the `gpu` shape. On Kokkos 3.4, a host's threads must
// not launch them at the same time.

#include "geokos/core/launch.hpp"

namespace geokos {

/// One thread's view of its team.
template <class Member>
class Team {
 public:
  KOKKOS_INLINE_FUNCTION explicit Team(const Member& member) : member_(member) {}
  [[nodiscard]] KOKKOS_INLINE_FUNCTION int index() const { return member_.league_rank(); }
  [[nodiscard]] KOKKOS_INLINE_FUNCTION int rank() const { return member_.team_rank(); }
  [[nodiscard]] KOKKOS_INLINE_FUNCTION int size() const { return member_.team_size(); }
  KOKKOS_INLINE_FUNCTION void barrier() const { member_.team_barrier(); }

 private:
  const Member& member_;
};

/// Lets a plain loop run a team's kernel.
struct TeamOfOne {
  KOKKOS_INLINE_FUNCTION static int index() { return 0; }
  KOKKOS_INLINE_FUNCTION static int rank() { return 0; }
  KOKKOS_INLINE_FUNCTION static int size() { return 1; }
  KOKKOS_INLINE_FUNCTION static void barrier() {}
};

/// The size wanted, but on the host no more than the threads that there are, or than a warp has.
template <class Exec>
int team_size(const Exec& exec, int wanted) {
  return runs_on_host<Exec> ? std::min({wanted, static_cast<int>(exec.concurrency()), 32}) : wanted;
}

namespace detail {
template <class Shared, class Kernel>
struct TeamKernel {
  Kernel kernel;

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member) const {
    kernel(Team<Member>(member), *static_cast<Shared*>(member.team_scratch(0).get_shmem(sizeof(Shared))));
    if constexpr (runs_on_host<typename Member::execution_space>) member.team_barrier();  // the next team reuses it
  }
};
}  // namespace detail

/// kernel(team, shared) on each thread of each team. A team's threads see the same uninitialised `Shared`.
template <class Shared, class Exec, class Kernel>
void for_each_team(const char* label, const Exec& exec, int teams, int size, const Kernel& kernel) {
  static_assert(sizeof(Shared) <= 40'000 && alignof(Shared) <= 8, "a host would grant more than a GPU does");
  Kokkos::TeamPolicy<Exec, TeamBound> policy(exec, teams, size);
  policy.set_scratch_size(0, Kokkos::PerTeam(static_cast<int>(sizeof(Shared))));
  detail::launch(label, policy, detail::TeamKernel<Shared, Kernel>{kernel});
}

}  // namespace geokos
