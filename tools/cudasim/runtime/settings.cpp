#include "settings.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <sstream>

#include "report.hpp"

namespace sim {
namespace {

std::string variable(const char* name, const char* otherwise = "") {
  const char* const value = std::getenv(name);
  return value != nullptr && *value != 0 ? value : otherwise;
}

[[noreturn]] void refuse(const char* name, const char* expected) {
  std::fprintf(stderr, "cudasim: %s is '%s'; expected %s\n", name, variable(name).c_str(), expected);
  _exit(fault_exit_code);
}

std::size_t number(const char* name, const char* otherwise) {
  const std::string text = variable(name, otherwise);
  char* end = nullptr;
  const std::size_t value = std::strtoull(text.c_str(), &end, 0);
  if (*end != 0) refuse(name, "a whole number");
  return value;
}

std::string path(const char* name) {
  std::string text = variable(name);
  if (const auto at = text.find("%p"); at != std::string::npos) text.replace(at, 2, std::to_string(getpid()));
  return text;
}

void set_severity(Settings& into, const char* name, Severity severity) {
  std::istringstream list(variable(name));
  for (std::string word; std::getline(list, word, ',');) {
    const auto* const found = std::ranges::find(check_names, word);
    if (found == check_names.end()) refuse(name, "some of api,race,barrier,division,uninitialised,hazard,teardown");
    into.severities[found - check_names.begin()] = severity;
  }
}

Settings read() {
  using enum Severity;
  Settings found{};
  found.severities = {fail, fail, fail, fail, warn, warn, warn};
  set_severity(found, "CUDASIM_FAIL", fail);
  set_severity(found, "CUDASIM_WARN", warn);
  set_severity(found, "CUDASIM_IGNORE", ignore);
  const std::string order = variable("CUDASIM_ORDER", "forward");
  if (order != "forward" && order != "reverse" && order != "shuffle")
    refuse("CUDASIM_ORDER", "forward, reverse or shuffle");
  found.order = order == "forward" ? Order::forward : order == "reverse" ? Order::reverse : Order::shuffle;
  const std::string timed = variable("CUDASIM_TIMED");
  if (!timed.empty() && timed != "count" && timed != "survey") refuse("CUDASIM_TIMED", "count or survey");
  found.timed = timed.empty() ? Timed::ignore : timed == "count" ? Timed::count : Timed::survey;
  found.multiprocessors = number("CUDASIM_MULTIPROCESSORS", "132");
  found.seed = number("CUDASIM_SEED", "1");
  found.eager = number("CUDASIM_EAGER", "0") != 0;
  found.verbose = number("CUDASIM_VERBOSE", "0") != 0;
  found.poison = number("CUDASIM_POISON", "0xff");
  found.memory_bytes = number("CUDASIM_MEMORY_MB", "81920") << 20;
  found.devices = number("CUDASIM_DEVICES", "1");
  found.launched = path("CUDASIM_LAUNCHED");
  found.counters = path("CUDASIM_COUNTERS");
  found.log = path("CUDASIM_LOG");
  found.refused = variable("CUDASIM_REFUSE");
  return found;
}

}  // namespace

const Settings& settings() {
  static const Settings& all = *new Settings(read());
  return all;
}

}  // namespace sim
