#pragma once
// Teams of threads with a barrier and memory of their own, for the `gpu` shape. On Kokkos 3.4, a host's threads must
// not launch them at the same time.

#include "geokos/core/launch.hpp"

namespace geokos {

/// The size of a team that runs in step. It sizes arrays, so it cannot be asked of the device.
#ifdef KOKKOS_ENABLE_HIP
inline constexpr int warp_size = 64;
#else
inline constexpr int warp_size = 32;
#endif

/// Of the memory that a team shares. CUDA grants 48 kB, and Kokkos takes a little of that.
inline constexpr std::size_t most_team_bytes = 47'000;

/// One thread's view of its team.
template <class Member>
class Team {
 public:
  static constexpr bool is_on_host = runs_on_host<typename Member::execution_space>;

  KOKKOS_INLINE_FUNCTION explicit Team(const Member& member) : member_(member) {}
  [[nodiscard]] KOKKOS_INLINE_FUNCTION int index() const { return member_.league_rank(); }
  [[nodiscard]] KOKKOS_INLINE_FUNCTION int rank() const { return member_.team_rank(); }
  [[nodiscard]] KOKKOS_INLINE_FUNCTION int size() const { return member_.team_size(); }
  KOKKOS_INLINE_FUNCTION void barrier() const { member_.team_barrier(); }

  /// body(n) for this thread's share of the numbers below `count`.
  template <class Body>
  GEOKOS_INLINE void each(int count, const Body& body) const {
    for (int n = rank(); n < count; n += size()) body(n);
  }

  /// The same, for a team that has a thread for each slot on a GPU. See PerSlot.
  template <class Body>
  GEOKOS_INLINE void each_slot(int slots, const Body& body) const {
    if (is_on_host) return each(slots, body);
    if (rank() < slots) body(rank());
  }

 private:
  const Member& member_;
};

/// What a thread keeps across barriers for each of its slots. On a GPU it has one, and the value stays in registers.
/// The host's teams are smaller, so there a thread has several.
template <class Team, class Value, int Slots>
class PerSlot {
 public:
  GEOKOS_INLINE Value& operator[](int slot) { return values_[Team::is_on_host ? slot : 0]; }

 private:
  Value values_[Team::is_on_host ? Slots : 1];
};

/// Lets a plain loop run a team's kernel.
struct TeamOfOne {
  KOKKOS_INLINE_FUNCTION static int index() { return 0; }
  KOKKOS_INLINE_FUNCTION static int rank() { return 0; }
  KOKKOS_INLINE_FUNCTION static int size() { return 1; }
  KOKKOS_INLINE_FUNCTION static void barrier() {}

  template <class Body>
  GEOKOS_INLINE static void each(int count, const Body& body) {
    for (int n = 0; n < count; ++n) body(n);
  }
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
  }
};

/// A member of a team of Serial's or of OpenMP's. See host_loop.hpp.
struct HostMember {
  using execution_space = Kokkos::DefaultHostExecutionSpace;
  int index, rank, size;
  const void* member;
  void (*barrier)(const void* member);

  [[nodiscard]] KOKKOS_INLINE_FUNCTION int league_rank() const { return index; }
  [[nodiscard]] KOKKOS_INLINE_FUNCTION int team_rank() const { return rank; }
  [[nodiscard]] KOKKOS_INLINE_FUNCTION int team_size() const { return size; }
  KOKKOS_INLINE_FUNCTION void team_barrier() const { barrier(member); }
};

template <class Shared, class Kernel>
struct HostTeamKernel {
  const Kernel& kernel;
  void operator()(const HostMember& member, void* shared) const {
    kernel(Team<HostMember>(member), *static_cast<Shared*>(shared));
  }
};

struct HostTeams {
  static constexpr int level = 1;  ///< of scratch; on the host, Kokkos 5 grants only 32 kB on level 0
  Borrowed<const HostMember&, void*> kernel;
  std::size_t shared_bytes;

  template <class Member>
  void operator()(const Member& member) const {
    const auto barrier = [](const void* own) { static_cast<const Member*>(own)->team_barrier(); };
    kernel({member.league_rank(), member.team_rank(), member.team_size(), &member, barrier},
           member.team_scratch(level).get_shmem(shared_bytes));
    member.team_barrier();  // the next team reuses the memory
  }
};

template <class Exec>
[[gnu::noinline]] void launch_on_host(const std::string& name, const Exec& exec, int teams, int size,
                                      const HostTeams& kernel) {
  Kokkos::TeamPolicy<Exec> policy(exec, teams, size);
  policy.set_scratch_size(HostTeams::level, Kokkos::PerTeam(static_cast<int>(kernel.shared_bytes)));
  checked_launch<Exec>(name.c_str(), [&] { Kokkos::parallel_for(name, policy, kernel); });
}

}  // namespace detail

/// kernel(team, shared) on each thread of each team. A team's threads see the same uninitialised `Shared`.
/// With `MostThreads`, CUDA's compiler leaves registers for `Resident` teams of that size on each multiprocessor.
template <class Shared, int MostThreads = 0, int Resident = 1, class Exec, class Kernel>
void for_each_team(const char* label, const Exec& exec, int teams, int size, const Kernel& kernel) {
  static_assert(sizeof(Shared) <= most_team_bytes && alignof(Shared) <= 8, "a host would grant more than a GPU does");
  if constexpr (runs_on_host<Exec>) {
    const detail::HostTeamKernel<Shared, Kernel> on_host{kernel};
    detail::launch_on_host(detail::lasting_name<Kernel>(label), exec, teams, size,
                           {decltype(detail::HostTeams::kernel)(on_host), sizeof(Shared)});
  } else {
    Kokkos::TeamPolicy<Exec, std::conditional_t<MostThreads == 0, TeamBound, ResidentTeams<MostThreads, Resident>>>
        policy(exec, teams, size);
    policy.set_scratch_size(0, Kokkos::PerTeam(static_cast<int>(sizeof(Shared))));
    detail::launch(label, policy, detail::TeamKernel<Shared, Kernel>{kernel});
  }
}

}  // namespace geokos
