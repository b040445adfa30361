#include "geokos/core/fft.hpp"

#include <pthread.h>

#include <map>
#include <mutex>
#include <utility>

#ifdef GEOKOS_WITH_FFTW
#include <fftw3.h>

// FFTW exports this since 3.3.5. Its public wrapper, fftw_make_planner_thread_safe, is in a library of its own, and
// does nothing if the host links FFTW's library for OpenMP.
extern "C" void fftw_set_planner_hooks(void (*before)(), void (*after)());
#endif
#ifdef KOKKOS_ENABLE_CUDA
#include <cufft.h>

#include "geokos/core/shared_library.hpp"
#endif

namespace geokos {

std::size_t fast_fft_length(std::size_t at_least) {
  for (std::size_t length = std::max<std::size_t>(at_least + at_least % 2, 2);; length += 2) {
    std::size_t rest = length;
    for (const std::size_t prime : {2, 3, 5}) {
      while (rest % prime == 0) rest /= prime;
    }
    if (rest == 1) return length;
  }
}

#ifdef GEOKOS_WITH_FFTW
namespace {

/// Only executing a plan is safe on several threads, and the host shares FFTW's planner. So FFTW is made to take this
/// lock whoever plans, from the program's start. A fork waits for it too.
class PlannerLock {
 public:
  PlannerLock() noexcept {
    fftw_set_planner_hooks(take, give_back);
    pthread_atfork(take, give_back, give_back);
  }
  PlannerLock(const PlannerLock&) = delete;
  PlannerLock& operator=(const PlannerLock&) = delete;
  ~PlannerLock() { fftw_set_planner_hooks(nullptr, nullptr); }

 private:
  static void take() {
    mutex.lock();
    is_held = true;
  }
  static void give_back() {
    if (std::exchange(is_held, false)) mutex.unlock();  // a plan may have begun before this library was loaded
  }

  static inline std::mutex mutex;
  static inline thread_local bool is_held = false;
};
const PlannerLock planner_lock;

/// A measured plan would differ from run to run, and so would its rounding. An estimate would still take what the host
/// has measured, but not if it has a constraint that the host's plans lack.
constexpr unsigned planner_flags = FFTW_ESTIMATE | FFTW_CONSERVE_MEMORY;

}  // namespace

template <class Exec>
struct Fft<Exec>::Plans {
  static std::string why_unavailable() { return ""; }

  explicit Plans(const FftPlane& plane) : stride(plane.stride()) {
    const std::unique_ptr<double, void (*)(void*)> real(fftw_alloc_real(stride), fftw_free);
    if (!real) throw std::bad_alloc();
    auto* const spectrum = reinterpret_cast<fftw_complex*>(real.get());
    const auto nx = static_cast<int>(plane.nx);
    const auto ny = static_cast<int>(plane.ny);
    forward = fftw_plan_dft_r2c_2d(ny, nx, real.get(), spectrum, planner_flags);
    inverse = fftw_plan_dft_c2r_2d(ny, nx, spectrum, real.get(), planner_flags);
  }
  ~Plans() {
    fftw_destroy_plan(forward);
    fftw_destroy_plan(inverse);
  }

  void execute(const Tasks<Exec>& tasks, bool is_forward, double* planes, std::size_t count) const {
    tasks.on_host("geokos::fft", count, [&](std::size_t plane) {
      double* const real = planes + plane * stride;
      auto* const spectrum = reinterpret_cast<fftw_complex*>(real);
      is_forward ? fftw_execute_dft_r2c(forward, real, spectrum) : fftw_execute_dft_c2r(inverse, spectrum, real);
    });
  }

  std::size_t stride;
  fftw_plan forward, inverse;
};
#else
template <class Exec>
struct Fft<Exec>::Plans {
  static std::string why_unavailable() { return "geokos was built without FFTW (GEOKOS_WITH_FFTW)"; }
  explicit Plans(const FftPlane& /*plane*/) {}
  void execute(const Tasks<Exec>& /*tasks*/, bool /*is_forward*/, double* /*planes*/, std::size_t /*count*/) const {}
};
#endif

#ifdef KOKKOS_ENABLE_CUDA
#define GEOKOS_CUFFT(name, ...) check(library().function<decltype(name)>(#name)(__VA_ARGS__), #name)

template <>
struct Fft<Kokkos::Cuda>::Plans {
  static const SharedLibrary& library() {
    static const SharedLibrary cufft{concat("libcufft.so.", CUFFT_VER_MAJOR)};
    return cufft;
  }
  static std::string why_unavailable() { return library() ? "" : "the loader does not find " + library().name(); }
  static void check(cufftResult result, const char* function) {
    if (result != CUFFT_SUCCESS) fail_machine(function, " failed with code ", static_cast<int>(result));
  }

  explicit Plans(const FftPlane& shape) : plane(shape) {}
  ~Plans() {
    for (const auto& entry : handles) library().function<decltype(cufftDestroy)>("cufftDestroy")(entry.second);
  }

  cufftHandle make(bool is_forward, std::size_t count) const {
    const auto ny = static_cast<int>(plane.ny);
    const auto row = static_cast<int>(plane.row_stride());
    const auto stride = static_cast<int>(plane.stride());
    int size[]{ny, static_cast<int>(plane.nx)};
    int real[]{ny, row};
    int spectrum[]{ny, row / 2};
    cufftHandle handle{};
    if (is_forward) {
      GEOKOS_CUFFT(cufftPlanMany, &handle, 2, size, real, 1, stride, spectrum, 1, stride / 2, CUFFT_D2Z, count);
    } else {
      GEOKOS_CUFFT(cufftPlanMany, &handle, 2, size, spectrum, 1, stride / 2, real, 1, stride, CUFFT_Z2D, count);
    }
    return handle;
  }

  void execute(const Tasks<Kokkos::Cuda>& tasks, bool is_forward, double* planes, std::size_t count) {
    if (count == 0) return;
    const std::pair key(is_forward, count);
    if (!handles.contains(key)) handles.emplace(key, make(is_forward, count));
    const cufftHandle handle = handles.at(key);
    auto* const spectra = reinterpret_cast<cufftDoubleComplex*>(planes);
    GEOKOS_CUFFT(cufftSetStream, handle, tasks.exec().cuda_stream());
    is_forward ? GEOKOS_CUFFT(cufftExecD2Z, handle, planes, spectra)
               : GEOKOS_CUFFT(cufftExecZ2D, handle, spectra, planes);
  }

  FftPlane plane;
  std::map<std::pair<bool, std::size_t>, cufftHandle> handles;
};
#elif defined(GEOKOS_WITH_GPU)
template <>
struct Fft<gpu::Exec>::Plans {
  static std::string why_unavailable() {
    return concat("geokos has no FFT for the back end '", name(gpu::backend), "'");
  }
  explicit Plans(const FftPlane& /*plane*/) {}
  void execute(const Tasks<gpu::Exec>& /*tasks*/, bool /*is_forward*/, double* /*planes*/,
               std::size_t /*count*/) const {}
};
#endif

template <class Exec>
std::string Fft<Exec>::why_unavailable() {
  return Plans::why_unavailable();
}

template <class Exec>
Fft<Exec>::Fft(const FftPlane& plane) {
  if (const std::string reason = why_unavailable(); !reason.empty()) fail("geokos::Fft: ", reason);
  plans_ = std::make_unique<Plans>(plane);
}

template <class Exec>
Fft<Exec>::~Fft() = default;

template <class Exec>
void Fft<Exec>::forward(const Tasks<Exec>& tasks, double* planes, std::size_t count) const {
  plans_->execute(tasks, true, planes, count);
}

template <class Exec>
void Fft<Exec>::inverse(const Tasks<Exec>& tasks, double* planes, std::size_t count) const {
  plans_->execute(tasks, false, planes, count);
}

#define GEOKOS_INSTANTIATE(Exec) template class Fft<Exec>;
GEOKOS_FOR_EACH_BACKEND(GEOKOS_INSTANTIATE)

}  // namespace geokos
