#include "gpu_build.hpp"

#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <filesystem>
#include <iostream>
#include <map>

#include "geokos/driver.hpp"

namespace geokos::driver {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view identity_prefix = "geokos ";

bool is_geokos() { return program().name == "geokos"; }

/// The variable that names the program for a GPU: GEOKOS_CUDA_COMMAND, or for another program MY_PHYSICS_CUDA_COMMAND.
std::string variable_of(Backend backend) { return variable_for(backend, "COMMAND", program().name); }

std::string how_to_build(Backend backend) {
  return is_geokos() ? concat("'make ", name(backend), "'") : concat("its build against geokos for ", name(backend));
}

/// Beside this program once installed; else in a build folder with the back end's name. Empty if there is none.
fs::path program_for(Backend backend) {
  if (const char* named = std::getenv(variable_of(backend).c_str())) return fs::exists(named) ? named : "";
  const fs::path folder = fs::read_symlink("/proc/self/exe").parent_path();
  const std::string file = concat(program().name, "-", name(backend));
  for (const fs::path& candidate :
       {folder / file, folder / name(backend) / file, folder / "../.." / name(backend) / "bin" / file}) {
    if (fs::exists(candidate)) return candidate.lexically_normal();
  }
  return {};
}

std::string probe_flag(Backend backend) { return concat("--probe-", name(backend)); }

/// Asks as a child process, because without the GPU's driver the program may not even load.
Availability probe(Backend backend) {
  const fs::path file = program_for(backend);
  const std::string variable = variable_of(backend);
  if (const char* named = std::getenv(variable.c_str()); named != nullptr && file.empty())
    return {false, concat(variable, " is '", named, "', which does not exist")};
  if (file.empty()) {
    return {false, concat("the program ", program().name, "-", name(backend), " is missing; on a machine with ",
                          gpu_backend(backend).hardware, ", run ", how_to_build(backend))};
  }
  std::array<int, 2> pipe{};
  if (pipe2(pipe.data(), O_CLOEXEC) != 0) fail_machine("cannot start ", file.string(), ": ", std::strerror(errno));
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, pipe[1], STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, pipe[1], STDERR_FILENO);
  std::string path = file.string();
  std::string flag = probe_flag(backend);
  const std::array<char*, 3> arguments{path.data(), flag.data(), nullptr};
  pid_t child = 0;
  const int error = posix_spawn(&child, path.c_str(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(pipe[1]);

  std::string answer;
  std::array<char, 256> buffer{};
  for (ssize_t count = 0; (count = read(pipe[0], buffer.data(), buffer.size())) > 0;)
    answer.append(buffer.data(), count);
  close(pipe[0]);
  if (error != 0) return {false, concat(path, " cannot start: ", std::strerror(error))};
  int status = 0;
  waitpid(child, &status, 0);
  const int code = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  // A driver may print warnings first, so the answer is the last two lines. The first release gave no identity.
  std::vector<std::string> lines{""};
  std::istringstream text(answer);
  for (std::string line; std::getline(text, line);) lines.emplace_back(io::trim(line));
  if (code != 0 && code != 2)
    return {false, concat(path, " cannot start, perhaps for want of the GPU's driver (", lines.back(), ")")};
  std::string theirs = "an earlier one";
  if (lines.back().starts_with(identity_prefix)) {
    theirs = lines.back().substr(identity_prefix.size());
    lines.pop_back();
  }
  if (code == 2 || theirs == program().identity) return {code == 0, lines.back()};
  return {false,
          concat(path, " is of another version, ", theirs, "; expected ", program().identity, ". Run ",
                 how_to_build(backend), " again"),
          true};
}

Availability in_this_program(Backend backend) {
  const std::string reason = why_unavailable(backend);
  if (!reason.empty()) return {false, reason};
  return {true, is_gpu(backend) ? describe_devices() : ""};
}

}  // namespace

std::optional<int> answer_probe(const std::vector<std::string>& arguments) {
  for (const GpuBackend& gpu : gpu_backends) {
    if (arguments.size() != 2 || arguments[1] != probe_flag(gpu.backend)) continue;
    const Availability state = in_this_program(gpu.backend);
    std::cout << state.detail << '\n' << identity_prefix << program().identity << '\n';
    return state.available ? 0 : 2;
  }
  return std::nullopt;
}

Availability availability(Backend backend) {
  if (!is_gpu(backend) || build_info().gpu) return in_this_program(backend);
  static std::map<Backend, Availability> probed;
  if (!probed.contains(backend)) probed.emplace(backend, probe(backend));
  return probed.at(backend);
}

std::optional<Backend> available_gpu() {
  for (const GpuBackend& gpu : gpu_backends) {
    const Availability state = availability(gpu.backend);
    if (state.available) return gpu.backend;
    if (state.is_stale) warn(concat("the back end '", name(gpu.backend), "' is not used: ", state.detail));
  }
  return std::nullopt;
}

void require_available(Backend backend) {
  const Availability state = availability(backend);
  if (!state.available) fail("the back end '", name(backend), "' is not available: ", state.detail);
}

void continue_in_build_for(Backend backend, const std::vector<std::string>& arguments) {
  if (!is_gpu(backend) || build_info().gpu) return;
  std::vector<std::string> words = arguments;
  words.front() = program_for(backend).string();
  std::vector<char*> pointers(words.size() + 1, nullptr);
  for (std::size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();
  const cpu_set_t cores = own_cores();
  sched_setaffinity(0, sizeof cores, &cores);
  execv(pointers.front(), pointers.data());
  fail_machine("cannot start ", words.front(), ": ", std::strerror(errno));
}

}  // namespace geokos::driver
