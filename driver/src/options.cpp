#include "geokos/driver/options.hpp"

#include <CLI/CLI.hpp>

#include "geokos/core/error.hpp"
#include "geokos/driver/scheme.hpp"
#include "geokos/io/text.hpp"

namespace geokos::driver {
namespace {

std::string see_help() { return concat(" (see '", program().name, " --help')"); }

class Parser {
 public:
  Parser() {
    app_.set_version_flag("--version", concat("geokos ", version));
    app_.footer(
        "Exit codes: 0 done, 1 a difference was found, 2 bad usage or input, 3 some items failed,\n"
        "4 the machine failed, 130 interrupted.");
    app_.require_subcommand(0, 1);

    CLI::App* run = with_config(app_.add_subcommand("run", "Run a configuration"));
    add_architecture(run);
    run->add_option("--repeat", options_.repeat, "Run N times and report the best compute time")
        ->check(CLI::Range(1, 1'000'000));
    run->add_flag("--quiet", options_.quiet, "Print only warnings and errors");
    run->add_flag("--no-mpi")->description("Under a launcher, let each process run a job of its own");

    CLI::App* check =
        with_config(app_.add_subcommand("check", "Run a configuration on each back end and launch shape, and compare"));
    add_key(check, "--backends", "check.backends", "Back ends that must run, such as serial,cuda");
    add_key(check, "--reference", "check.reference", "Stored results to compare with");
    add_key(check, "--threads", "architecture.threads", "OpenMP threads");
    add_tolerance(check);
    CLI::Option* save = check->add_option("--save-reference", options_.saved_reference,
                                          "If all agree, store the results as a reference");
    check->add_option("--junit", options_.junit, "Write the report as JUnit XML too");
    for (CLI::App* command : {run, check})
      command->add_option("--item", options_.item, "Only this column, profile, system, station or tracer, from 0");
    save->excludes("--item");

    CLI::App* compare =
        app_.add_subcommand("compare", "Compare two result files, bit for bit unless given a tolerance");
    compare->add_option("A", options_.first_file)->required();
    compare->add_option("B", options_.second_file, "The file that relative differences refer to")->required();
    compare->add_option("--fields", options_.fields, "Only these, separated by commas")
        ->delimiter(',')
        ->allow_extra_args(false);
    add_tolerance(compare);

    CLI::App* bench = app_.add_subcommand("bench", "Time the kernels");
    bench->add_option("SCHEME", options_.scheme, "Default: all");
    add_architecture(bench);
    bench->add_option("--input", options_.input, "A file whose items are repeated, instead of the built-in case");
    bench->add_option("--only", options_.only_case, "Time only the case of this name");
    bench->add_option("--items", options_.items, "How many items")->check(CLI::Range(1, 2'000'000'000));
    bench->add_option("--repeat", options_.repeat, "Take the best of N runs")->check(CLI::Range(1, 1'000'000));

    for (const Scheme& scheme : program().schemes) {
      for (const Tool& tool : scheme.tools) {
        CLI::App* command = with_config(app_.add_subcommand(
            tool.name, concat(tool.help, "; '", program().name, " init ", tool.name, "' shows how")));
        if (tool.takes_backend) add_architecture(command);
        command->add_flag("--json", options_.json, "Print one JSON object");
      }
    }

    CLI::App* plot = app_.add_subcommand("plot", "Draw a result file, or its difference from another, with matplotlib");
    plot->add_option("FILE", options_.first_file)->required();
    plot->add_option("OTHER", options_.second_file, "The file to subtract");
    plot->add_option("-o,--output", options_.picture, "A .png, .pdf or .svg file; by default FILE's name with .png");
    plot->add_option("--item", options_.item, "The column, profile, system or tracer to draw, counted from 0");

    app_.add_subcommand("init", "Print a commented configuration that runs as it is")
        ->add_option("SCHEME", options_.scheme)
        ->required();
    app_.add_subcommand("describe", "Print a scheme's keys and fields, with their units, ranges and defaults")
        ->add_option("SCHEME", options_.scheme)
        ->required();
    CLI::App* info = app_.add_subcommand("info", "Print versions, back ends, SIMD width, devices and MPI");
    for (CLI::App* command : {run, check, compare, bench, info})
      command->add_flag("--json", options_.json, "Print one JSON object");
  }

  Options parse(const std::vector<std::string>& arguments) {
    std::vector<std::string> commands;
    for (const CLI::App* command : app_.get_subcommands({})) commands.push_back(command->get_name());
    if (arguments.size() < 2) fail("no command was given; expected ", io::list_alternatives(commands), see_help());
    if (!arguments[1].starts_with('-') && std::ranges::find(commands, arguments[1]) == commands.end()) {
      fail("unknown command '", arguments[1], "'", io::suggest(arguments[1], commands));
    }
    try {
      app_.parse(std::vector<std::string>(arguments.rbegin(), arguments.rend() - 1));
    } catch (const CLI::Success& request) {
      std::ostringstream text;
      app_.exit(request, text, text);
      options_.help = text.str();
      return options_;
    } catch (const CLI::ParseError& error) {
      fail(error.what(), see_help());
    }
    if (app_.get_subcommands().empty()) fail("no command was given", see_help());
    options_.command = app_.get_subcommands().front()->get_name();
    options_.settings.insert(options_.settings.end(), flags_.begin(), flags_.end());
    return options_;
  }

 private:
  CLI::App* with_config(CLI::App* command) {
    command->add_option("CONFIG", options_.config, "A TOML file; 'geokos init' prints one")->required();
    command->add_option("--set", options_.settings, "Override a key, such as architecture.batch=1024")
        ->type_name("KEY=VALUE")
        ->allow_extra_args(false);
    return command;
  }

  /// A flag that stands for a key, so that it is checked as the key is.
  CLI::Option* add_key(CLI::App* command, const std::string& flag, const std::string& key, const std::string& help) {
    return command->add_option_function<std::string>(
        flag, [this, key](const std::string& value) { flags_.push_back(key + "=" + value); }, help);
  }

  void add_architecture(CLI::App* command) {
    add_key(command, "--backend", "architecture.backend", "auto, serial, openmp, cuda, hip or sycl");
    add_key(command, "--threads", "architecture.threads", "OpenMP threads")->type_name("INT");
  }

  void add_tolerance(CLI::App* command) {
    const auto add_number = [&](const std::string& name, const std::string& help) {
      const auto keep = [this, name](double value) {
        flags_.push_back(concat("check.", name, "=", std::setprecision(17), value));
        flags_.emplace_back("check.bitwise=false");
      };
      return command->add_option_function<double>("--" + name, keep, help);
    };
    CLI::Option* relative = add_number("rtol", "Allow |a - b| <= atol + rtol |b|");
    CLI::Option* absolute = add_number("atol", "See --rtol");
    command
        ->add_flag_callback(
            "--bitwise", [this] { flags_.emplace_back("check.bitwise=true"); }, "Allow no difference at all")
        ->excludes(relative, absolute);
  }

  CLI::App app_{"geokos: the hot loops of Earth science, on any CPU or GPU", program().name};
  Options options_;
  std::vector<std::string> flags_;
};

}  // namespace

Options parse_options(const std::vector<std::string>& arguments) { return Parser().parse(arguments); }

}  // namespace geokos::driver
