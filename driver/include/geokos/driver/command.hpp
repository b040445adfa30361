#pragma once

#include <functional>

#include "geokos/core/ranks.hpp"
#include "geokos/driver/options.hpp"

namespace geokos::driver {

enum class ExitCode : std::uint8_t {
  done = 0,
  different = 1,
  bad_input = 2,
  some_items_failed = 3,
  machine = 4,
  interrupted = 130
};

/// A command whose configuration has been checked. Neither MPI nor Kokkos has started, so a GPU's build can take over.
struct Command {
  std::function<ExitCode(const Ranks&)> execute;
  Backend backend = Backend::serial;  ///< one that the program must have
  bool uses_all_ranks = false;        ///< otherwise MPI is not started, and each process executes it alone
};

Command plan_run(const Options& options);
Command plan_check(const Options& options);
Command plan_compare(const Options& options);
Command plan_bench(const Options& options);
Command plan_describe(const Options& options);
Command plan_plot(const Options& options);
Command plan_info(const Options& options);

/// Ends a command's output, before it gives its files their names. After this, a signal no longer stops the program.
void finish_output();

/// A command that only prints this text.
Command plan_printing(std::string text);

}  // namespace geokos::driver
