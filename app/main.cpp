#include <cstdlib>
#include <iostream>

#include "command.hpp"
#include "geokos/core/error.hpp"
#include "gpu_build.hpp"
#include "machine.hpp"
#include "pack_example.hpp"
#include "train_example.hpp"

namespace geokos::app {
namespace {

Command plan_printing(std::string text) {
  return {.execute = [text = std::move(text)](const Ranks&) {
    std::cout << text;
    return ExitCode::done;
  }};
}

Command plan(const Options& options) {
  if (options.command == "run") return plan_run(options);
  if (options.command == "check") return plan_check(options);
  if (options.command == "compare") return plan_compare(options);
  if (options.command == "bench") return plan_bench(options);
  if (options.command == "train") return plan_train(options);
  if (options.command == "pack") return plan_pack(options);
  if (options.command == "plot") return plan_plot(options);
  if (options.command == "info") return plan_info(options);
  if (options.command == "init" && options.scheme == "train") return plan_printing(std::string(train_example));
  if (options.command == "init" && options.scheme == "pack") return plan_printing(std::string(pack_example));
  if (options.command == "init") return plan_printing(std::string(find_scheme(options.scheme).example_configuration));
  return plan_printing(options.help);
}

ExitCode report_error(bool aloud) {
  const Error error = current_error();
  if (aloud) std::cerr << "geokos: " << error.what() << '\n';
  if (error.cause() == Error::Cause::interrupted) return ExitCode::interrupted;
  return error.cause() == Error::Cause::input ? ExitCode::bad_input : ExitCode::machine;
}

ExitCode execute(const std::vector<std::string>& arguments) {
  Command command;
  std::exception_ptr refusal;  // kept until the ranks can agree on one message
  try {
    command = plan(parse_options(arguments));
    continue_in_build_for(command.backend, arguments);
  } catch (...) {
    refusal = std::current_exception();
  }

  const MpiSession session;
  const Ranks& ranks = session.ranks();
  defer_interrupts();
  try {
    ranks.together([&] {
      if (refusal) std::rethrow_exception(refusal);
    });
    ExitCode code = command.uses_all_ranks ? command.execute(ranks) : ExitCode::done;
    ranks.together([&] {
      if (!command.uses_all_ranks && ranks.is_first()) code = command.execute(Ranks());
      if (!std::cout.flush()) fail_machine("cannot write to standard output");
    });
    return code;
  } catch (...) {
    return report_error(ranks.is_first());
  }
}

}  // namespace
}  // namespace geokos::app

int main(int argc, char** argv) {
  using namespace geokos::app;
  // Inputs are only read, and nobody else knows an output's name until it is whole. Some file systems have no locks.
  setenv("HDF5_USE_FILE_LOCKING", "FALSE", 0);
  ExitCode code = ExitCode::done;
  try {
    const std::vector<std::string> arguments(argv, argv + argc);
    if (const auto answer = answer_probe(arguments)) return *answer;
    code = execute(arguments);
  } catch (...) {
    code = report_error(true);
  }
  // After a failed write, HDF5's exit handler crashes on the file that it could not close.
  if (code == ExitCode::machine) std::_Exit(static_cast<int>(code));
  return static_cast<int>(code);
}
