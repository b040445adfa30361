#include "cuda_build.hpp"

#include <fcntl.h>
#include <omp.h>
#include <sched.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <filesystem>
#include <iostream>

#include "geokos/core/error.hpp"
#include "geokos/io/text.hpp"

namespace geokos::app {
namespace {

namespace fs = std::filesystem;

/// Beside this program once installed; in build/cuda in a checkout. Empty if there is none.
fs::path cuda_program() {
  if (const char* named = std::getenv("GEOKOS_CUDA_COMMAND")) return fs::exists(named) ? named : "";
  const fs::path folder = fs::read_symlink("/proc/self/exe").parent_path();
  for (const fs::path& candidate : {folder / "geokos-cuda", folder / "../../cuda/bin/geokos-cuda"}) {
    if (fs::exists(candidate)) return candidate.lexically_normal();
  }
  return {};
}

/// Asks as a child process, because without NVIDIA's driver the program may not even load.
Availability probe(const fs::path& program) {
  std::array<int, 2> pipe{};
  if (pipe2(pipe.data(), O_CLOEXEC) != 0) fail_machine("cannot start ", program.string(), ": ", std::strerror(errno));
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, pipe[1], STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, pipe[1], STDERR_FILENO);
  std::string path = program.string();
  std::string flag(cuda_probe_flag);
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
  answer = io::trim(answer.substr(0, answer.find('\n')));
  if (code == 0 || code == 2) return {code == 0, answer};
  return {false, concat(path, " cannot start, perhaps for want of NVIDIA's driver (", answer, ")")};
}

/// With OMP_PROC_BIND set, OpenMP has bound this thread to one core, and the next program would inherit only that.
void widen_affinity() {
  if (omp_get_num_places() == 0) return;
  cpu_set_t cores;
  CPU_ZERO(&cores);
  for (int place = 0; place < omp_get_num_places(); ++place) {
    std::vector<int> ids(omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, ids.data());
    for (const int id : ids) CPU_SET(id, &cores);
  }
  sched_setaffinity(0, sizeof cores, &cores);
}

Availability in_this_program(Backend backend) {
  const std::string reason = why_unavailable(backend);
  if (!reason.empty()) return {false, reason};
  return {true, backend == Backend::cuda ? describe_devices() : ""};
}

}  // namespace

int answer_cuda_probe() {
  const Availability cuda = in_this_program(Backend::cuda);
  std::cout << cuda.detail << '\n';
  return cuda.available ? 0 : 2;
}

Availability availability(Backend backend) {
  if (backend != Backend::cuda || build_info().with_cuda) return in_this_program(backend);
  static const Availability cuda =
      cuda_program().empty()
          ? Availability{false,
                         "the CUDA build, geokos-cuda, is missing; on a machine with an NVIDIA GPU, run 'make cuda'"}
          : probe(cuda_program());
  return cuda;
}

void require_available(Backend backend) {
  const Availability state = availability(backend);
  if (!state.available) fail("the back end '", name(backend), "' is not available: ", state.detail);
}

void continue_in_cuda_build(const std::vector<std::string>& arguments) {
  if (build_info().with_cuda) return;
  std::vector<std::string> words = arguments;
  words.front() = cuda_program().string();
  std::vector<char*> pointers(words.size() + 1, nullptr);
  for (std::size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();
  widen_affinity();
  execv(pointers.front(), pointers.data());
  fail_machine("cannot start ", words.front(), ": ", std::strerror(errno));
}

}  // namespace geokos::app
