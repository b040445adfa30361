#pragma once

#include <sched.h>

#include <atomic>
#include <thread>
#include <vector>

namespace geokos::test {

/// Calls work(i) on `count` threads that start together, bound to the cores in turn so that races show.
template <class Work>
void run_at_once(unsigned count, const Work& work) {
  cpu_set_t allowed;
  sched_getaffinity(0, sizeof allowed, &allowed);
  std::vector<int> cores;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &allowed)) cores.push_back(core);
  }
  std::atomic<unsigned> ready = 0;
  std::vector<std::thread> threads;
  threads.reserve(count);
  for (unsigned i = 0; i < count; ++i) {
    threads.emplace_back([&, i] {
      cpu_set_t own;
      CPU_ZERO(&own);
      CPU_SET(cores[i % cores.size()], &own);
      sched_setaffinity(0, sizeof own, &own);
      for (++ready; ready < count;) std::this_thread::yield();
      work(i);
    });
  }
  for (std::thread& thread : threads) thread.join();
}

}  // namespace geokos::test
