#pragma once

#include <functional>
#include <iostream>

#include "geokos/core/ranks.hpp"
#include "options.hpp"
#include "reports.hpp"

namespace geokos::app {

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
  bool uses_all_ranks = false;        ///< otherwise the first rank alone executes it
};

Command plan_run(const Options& options);
Command plan_check(const Options& options);
Command plan_compare(const Options& options);
Command plan_bench(const Options& options);
Command plan_train(const Options& options);
Command plan_pack(const Options& options);
Command plan_plot(const Options& options);
Command plan_info(const Options& options);

void print(const auto& record, bool json) { std::cout << (json ? as_json(record) : as_text(record)); }

}  // namespace geokos::app
