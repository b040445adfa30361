#include <poll.h>
#include <unistd.h>

#include <cstdlib>
#include <iostream>

#include "geokos/core/identity.hpp"
#include "geokos/driver.hpp"
#include "gpu_build.hpp"

namespace geokos::driver {
namespace {

Program running_program;

Command plan(const Options& options) {
  if (options.command == "run") return plan_run(options);
  if (options.command == "check") return plan_check(options);
  if (options.command == "compare") return plan_compare(options);
  if (options.command == "bench") return plan_bench(options);
  if (options.command == "plot") return plan_plot(options);
  if (options.command == "info") return plan_info(options);
  if (options.command == "describe") return plan_describe(options);
  if (const Tool* tool = find_tool(options.command)) return tool->plan(options);
  if (options.command == "init") {
    const Tool* tool = find_tool(options.scheme);
    return plan_printing(tool != nullptr ? tool->example_configuration()
                                         : find_scheme(options.scheme).example_configuration());
  }
  return plan_printing(options.help);
}

/// A scheme's name is also that of its table in a configuration.
void require_distinct_names() {
  std::vector<std::string> taken{"architecture", "check", "input", "output", "scheme"};
  for (const std::string& name : scheme_names()) {
    if (std::ranges::count(taken, name) > 0 || find_tool(name) != nullptr)
      fail("a scheme has the name '", name, "', which is taken; expected another");
    taken.push_back(name);
  }
}

/// Call inside a catch block. What fails after a signal fails because of it.
ExitCode report_error(bool should_print, bool after_signal) {
  Error error = current_error();
  if (after_signal && error.cause() != Error::Cause::interrupted)
    error = Error("interrupted; no file was changed", Error::Cause::interrupted);
  if (should_print) std::cerr << concat(program().name, ": ", error.what(), '\n');
  if (error.cause() == Error::Cause::interrupted) return ExitCode::interrupted;
  return error.cause() == Error::Cause::input ? ExitCode::bad_input : ExitCode::machine;
}

bool reader_has_gone() {
  pollfd output{STDOUT_FILENO, POLLOUT, 0};
  return poll(&output, 1, 0) > 0 && (output.revents & POLLERR) != 0;
}

/// A launcher lets each of its processes start MPI only once. Bad usage counts too, so that it gets one message.
bool needs_mpi(const std::vector<std::string>& arguments) {
  const auto has = [&](const char* flag) { return std::ranges::count(arguments, flag) > 0; };
  return arguments.size() > 1 && arguments[1] == "run" && !has("--no-mpi") && !has("--help") && !has("-h");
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

  std::optional<MpiSession> session;
  if (needs_mpi(arguments)) {
    io::start_hdf5();
    session.emplace();
  }
  const Ranks ranks = session ? session->ranks() : Ranks::apart();
  defer_interrupts();
  const GuardAgainstExit guard;
  try {
    share_cores(ranks);
    ranks.together([&] {
      if (refusal) std::rethrow_exception(refusal);
    });
    const ExitCode code = command.execute(ranks);
    ranks.together(finish_output);
    return code;
  } catch (...) {
    // A rank that gets a signal removes the shared unfinished file, and another may be the first to miss it.
    return report_error(ranks.is_first(), ranks.max(was_interrupted() ? 1 : 0) > 0);
  }
}

}  // namespace

const std::string_view version(identity, std::string_view(identity).find(' '));

const Program& program() { return running_program; }

std::vector<std::string> scheme_names() {
  std::vector<std::string> names;
  for (const Scheme& scheme : program().schemes) names.push_back(scheme.name);
  return names;
}

const Scheme& find_scheme(const std::string& name) {
  const auto found = std::ranges::find(program().schemes, name, &Scheme::name);
  if (found == program().schemes.end()) fail("unknown scheme '", name, "'", io::suggest(name, scheme_names()));
  return *found;
}

const Tool* find_tool(const std::string& name) {
  for (const Scheme& scheme : program().schemes) {
    if (const auto found = std::ranges::find(scheme.tools, name, &Tool::name); found != scheme.tools.end())
      return &*found;
  }
  return nullptr;
}

void finish_output() {
  // A reader that has gone, as `head` does, wanted no more.
  if (!std::cout.flush() && !reader_has_gone()) fail_machine("cannot write to standard output");
  ignore_interrupts();
}

Command plan_printing(std::string text) {
  return {.execute = [text = std::move(text)](const Ranks&) {
    std::cout << text;
    return ExitCode::done;
  }};
}

int run_program(Program program, int argc, char** argv) {
  running_program = std::move(program);
  // Inputs are only read, and nobody else knows an output's name until it is whole. Some file systems have no locks.
  setenv("HDF5_USE_FILE_LOCKING", "FALSE", 0);
  ExitCode code = ExitCode::done;
  try {
    require_distinct_names();
    const std::vector<std::string> arguments(argv, argv + argc);
    if (const auto answer = answer_probe(arguments)) return *answer;
    code = execute(arguments);
  } catch (...) {
    code = report_error(true, was_interrupted());
  }
  // After a failed write, HDF5's exit handler crashes on the file that it could not close.
  if (code == ExitCode::machine) std::_Exit(static_cast<int>(code));
  return static_cast<int>(code);
}

}  // namespace geokos::driver
