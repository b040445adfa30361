#include "geokos/core/ranks.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <optional>

#include "geokos/core/error.hpp"

#ifdef GEOKOS_WITH_MPI
#include <mpi.h>
#if __has_include(<mpi-ext.h>)
#include <mpi-ext.h>
#endif
#endif

namespace geokos {
namespace {

/// Launchers of Open MPI, MPICH and Slurm set one of these if MPI can join their processes.
bool started_by_launcher() {
  constexpr std::array variables{"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "PMI_RANK", "PMIX_RANK"};
  return std::ranges::any_of(variables, [](const char* variable) { return std::getenv(variable) != nullptr; });
}

/// The first of the variables that is set, with its number. One launcher may run within another's job.
std::optional<std::pair<const char*, int>> first_set(std::initializer_list<const char*> variables) {
  for (const char* variable : variables) {
    if (const char* text = std::getenv(variable))
      return std::pair(variable, static_cast<int>(std::clamp(std::strtol(text, nullptr, 10), 0L, 1L << 30)));
  }
  return std::nullopt;
}

/// Each process would otherwise do the whole job, and write the same file.
void require_all_launched(int joined) {
  const auto launched = first_set({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"});
  if (!launched || launched->second <= joined) return;
  const std::string library = MpiSession::library();
  fail("the launcher started ", launched->second, " processes (", launched->first, "), but ",
       library.empty() ? "this program was built without MPI" : concat(library, " joined ", joined),
       "; expected that MPI's own launcher, such as its mpirun or srun --mpi=pmix, or --no-mpi for a job on each");
}

#ifdef GEOKOS_WITH_MPI
bool this_thread_may_call_mpi() {
  int level = MPI_THREAD_SINGLE, is_main = 0;
  MPI_Query_thread(&level);
  MPI_Is_thread_main(&is_main);
  return is_main != 0 || level >= MPI_THREAD_SERIALIZED;
}

bool mpi_has_ended() {
  int ended = 0;
  MPI_Finalized(&ended);
  return ended != 0;
}

void require_mpi_on_this_thread() {
  int started = 0;
  MPI_Initialized(&started);
  if (started == 0 || mpi_has_ended())
    fail("geokos::Ranks: MPI ", mpi_has_ended() ? "has ended" : "has not started",
         "; expected a call between MPI_Init and MPI_Finalize");
  if (!this_thread_may_call_mpi())
    fail(
        "geokos::Ranks: this is not the thread that started MPI; expected that thread, or MPI_THREAD_SERIALIZED or "
        "above. From Python, the back end 'serial' stays on the caller's thread");
}
#else
void require_mpi_on_this_thread() {}
#endif

}  // namespace

void Ranks::run_together(const std::function<void()>& work) const {
  if (size_ > 1) require_mpi_on_this_thread();
  std::optional<Error> error;
  try {
    work();
  } catch (...) {
    error = current_error();
  }
  const int failed_rank = static_cast<int>(min(error ? rank_ : size_));
  if (failed_rank == size_) return;
  const auto cause =
      static_cast<Error::Cause>(max(error && rank_ == failed_rank ? static_cast<int>(error->cause()) : 0));
  const std::string message = broadcast(error ? error->what() : "", failed_rank);
  throw Error(failed_rank == 0 ? message : concat("rank ", failed_rank, ": ", message), cause);
}

Ranks Ranks::apart() {
  Ranks alone;
  if (const auto rank = first_set({"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID"}))
    alone.rank_on_node_ = rank->second;
  if (const auto size = first_set({"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS"}))
    alone.size_on_node_ = std::max(size->second, 1);
  return alone;
}

#ifdef GEOKOS_WITH_MPI

Ranks::Ranks(int communicator) : communicator_(communicator) {
  require_mpi_on_this_thread();
  MPI_Comm all = MPI_Comm_f2c(communicator);
  if (all == MPI_COMM_NULL || all == MPI_Comm{})
    fail("geokos::Ranks: the communicator is ", communicator,
         "; expected the Fortran handle of one, from MPI_Comm_c2f");
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_rank(all, &rank_);
  MPI_Comm_size(all, &size_);
  MPI_Comm_split_type(all, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &node);
  MPI_Comm_rank(node, &rank_on_node_);
  MPI_Comm_size(node, &size_on_node_);
  MPI_Comm_free(&node);
}

double Ranks::sum(double value) const {
  if (size_ > 1) MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_SUM, MPI_Comm_f2c(communicator_));
  return value;
}

double Ranks::max(double value) const {
  if (size_ > 1) MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, MPI_Comm_f2c(communicator_));
  return value;
}

std::string Ranks::broadcast(std::string text, int from) const {
  if (size_ == 1) return text;
  int length = static_cast<int>(text.size());
  MPI_Bcast(&length, 1, MPI_INT, from, MPI_Comm_f2c(communicator_));
  text.resize(length);
  MPI_Bcast(text.data(), length, MPI_CHAR, from, MPI_Comm_f2c(communicator_));
  return text;
}

void Ranks::sum(std::span<double> values) const {
  // Each rank adds up one piece of a chunk. MPI_Allreduce promises no order.
  const std::size_t piece = std::min<std::size_t>(values.size(), 1 << 20) / size_ + 1;
  std::vector<double> chunk(size_ > 1 ? piece * size_ : 0);
  std::vector<double> parts(chunk.size());
  const auto count = static_cast<int>(piece);
  MPI_Comm all = size_ > 1 ? MPI_Comm_f2c(communicator_) : MPI_COMM_NULL;
  for (std::size_t first = 0; size_ > 1 && first < values.size(); first += chunk.size()) {
    const std::span<double> own = values.subspan(first, std::min(chunk.size(), values.size() - first));
    std::ranges::copy(own, chunk.begin());
    MPI_Alltoall(chunk.data(), count, MPI_DOUBLE, parts.data(), count, MPI_DOUBLE, all);
    for (std::size_t i = piece; i < parts.size(); ++i) parts[i % piece] += parts[i];
    MPI_Allgather(parts.data(), count, MPI_DOUBLE, chunk.data(), count, MPI_DOUBLE, all);
    std::copy_n(chunk.begin(), own.size(), own.begin());
  }
}

void Ranks::max(std::span<int> values) const {
  constexpr std::size_t most = 1 << 30;
  for (std::size_t first = 0; size_ > 1 && first < values.size(); first += most) {
    MPI_Allreduce(MPI_IN_PLACE, &values[first], static_cast<int>(std::min(most, values.size() - first)), MPI_INT,
                  MPI_MAX, MPI_Comm_f2c(communicator_));
  }
}

void Ranks::sum_on_node(std::span<int> values) const {
  if (size_ == 1) return;
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_Comm_f2c(communicator_), MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &node);
  MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_INT, MPI_SUM, node);
  MPI_Comm_free(&node);
}

std::vector<std::size_t> Ranks::all_gather(std::size_t value) const {
  std::vector<std::size_t> values(size_, value);
  if (size_ > 1)
    MPI_Allgather(&value, sizeof value, MPI_BYTE, values.data(), sizeof value, MPI_BYTE, MPI_Comm_f2c(communicator_));
  return values;
}

std::vector<double> Ranks::concatenate(std::span<const double> values) const {
  if (size_ == 1) return {values.begin(), values.end()};
  std::vector<int> counts, offsets{0};
  for (const std::size_t count : all_gather(values.size()))
    offsets.push_back(offsets.back() + counts.emplace_back(static_cast<int>(count)));
  std::vector<double> all(offsets.back());
  MPI_Allgatherv(values.data(), counts[rank_], MPI_DOUBLE, all.data(), counts.data(), offsets.data(), MPI_DOUBLE,
                 MPI_Comm_f2c(communicator_));
  return all;
}

void Ranks::all_to_all(const void* sent, const Pieces& sent_pieces, void* received,
                       const Pieces& received_pieces) const {
  MPI_Alltoallv(sent, sent_pieces.words.data(), sent_pieces.offsets.data(), MPI_UINT32_T, received,
                received_pieces.words.data(), received_pieces.offsets.data(), MPI_UINT32_T,
                MPI_Comm_f2c(communicator_));
}

bool Ranks::reads_device_memory([[maybe_unused]] Backend backend) {
#if defined(MPIX_GPU_SUPPORT_CUDA)  // MPICH, in some builds of which MPIX_Query_cuda_support asserts
  if (int supported = 0; backend == Backend::cuda)
    return MPIX_GPU_query_support(MPIX_GPU_SUPPORT_CUDA, &supported) == MPI_SUCCESS && supported != 0;
#elif defined(MPIX_CUDA_AWARE_SUPPORT)  // Open MPI
  if (backend == Backend::cuda) return MPIX_Query_cuda_support() != 0;
#endif
#if defined(MPIX_ROCM_AWARE_SUPPORT)  // Open MPI
  if (backend == Backend::hip) return MPIX_Query_rocm_support() != 0;
#endif
  return false;
}

DuplicatedRanks::DuplicatedRanks(const Ranks& original) : ranks_(original) {
  if (original.size() == 1) return;
  MPI_Comm duplicate = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_Comm_f2c(original.communicator()), &duplicate);
  ranks_.communicator_ = MPI_Comm_c2f(duplicate);
}

DuplicatedRanks::~DuplicatedRanks() {
  if (ranks_.size() == 1 || mpi_has_ended() || !this_thread_may_call_mpi()) return;
  MPI_Comm duplicate = MPI_Comm_f2c(ranks_.communicator());
  MPI_Comm_free(&duplicate);
}

MpiSession::MpiSession() : started_(started_by_launcher()) {
  if (started_) {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    ranks_ = Ranks(MPI_Comm_c2f(MPI_COMM_WORLD));
  }
  try {
    require_all_launched(ranks_.size());
  } catch (const Error&) {
    if (started_) MPI_Finalize();
    throw;
  }
}

MpiSession::~MpiSession() {
  if (started_) MPI_Finalize();
}

std::string MpiSession::library() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  const std::string version = text.data();
  return version.substr(0, version.find_first_of(",\n"));
}

#else

Ranks::Ranks(int /*communicator*/) { fail("geokos was built without MPI; configure it with GEOKOS_WITH_MPI=ON"); }
double Ranks::sum(double value) const { return value; }
double Ranks::max(double value) const { return value; }
std::string Ranks::broadcast(std::string text, int /*from*/) const { return text; }
void Ranks::sum(std::span<double> /*values*/) const {}
void Ranks::max(std::span<int> /*values*/) const {}
void Ranks::sum_on_node(std::span<int> /*values*/) const {}
std::vector<std::size_t> Ranks::all_gather(std::size_t value) const { return {value}; }
std::vector<double> Ranks::concatenate(std::span<const double> values) const { return {values.begin(), values.end()}; }
void Ranks::all_to_all(const void* /*sent*/, const Pieces& /*sent_pieces*/, void* /*received*/,
                       const Pieces& /*received_pieces*/) const {
  fail("geokos::Ranks::all_to_all: there is one rank; expected several");
}
bool Ranks::reads_device_memory(Backend /*backend*/) { return false; }
DuplicatedRanks::DuplicatedRanks(const Ranks& original) : ranks_(original) {}
DuplicatedRanks::~DuplicatedRanks() = default;

MpiSession::MpiSession() {
  require_all_launched(1);
  if (started_by_launcher()) fail("an MPI launcher started this program, but it was built without MPI");
}
MpiSession::~MpiSession() = default;
std::string MpiSession::library() { return ""; }

#endif

}  // namespace geokos
