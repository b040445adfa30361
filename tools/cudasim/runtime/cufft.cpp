// cuFFT's real transforms of planes in double precision. They round differently from NVIDIA's.

#include <cufft.h>

#include <complex>
#include <cstring>
#include <numbers>

#include "api.hpp"
#include "counters.hpp"
#include "memory.hpp"

using namespace sim;

namespace {

using Complex = std::complex<double>;

struct Layout {
  std::size_t row, stride, plane;  // in its own elements

  [[nodiscard]] std::size_t at(std::size_t batch, std::size_t y, std::size_t x) const {
    return batch * plane + (y * row + x) * stride;
  }
};

struct Plan {
  std::size_t ny, nx, batches;
  bool forward;
  Layout real, spectrum;
  cudaStream_t stream;
};

auto& plans = *new std::map<cufftHandle, Plan>;
cufftHandle plans_made = 0;

class Transform {
 public:
  Transform(std::size_t length, bool forward) : roots_(length), result_(length) {
    for (std::size_t k = 0; k < length; ++k)
      roots_[k] = std::polar(1.0L, (forward ? -2 : 2) * std::numbers::pi_v<long double> * k / length);
  }

  void operator()(Complex* values, std::size_t stride) {
    split(values, stride, result_.data(), roots_.size());
    for (std::size_t k = 0; k < roots_.size(); ++k) values[k * stride] = result_[k];
  }

 private:
  /// Cooley and Tukey's, by the smallest factor.
  void split(const Complex* in, std::size_t stride, Complex* out, std::size_t length) {  // NOLINT(misc-no-recursion)
    if (length == 1) {
      *out = *in;
      return;
    }
    std::size_t factor = 2;
    while (length % factor != 0) ++factor;
    const std::size_t part = length / factor, step = roots_.size() / length;
    for (std::size_t j = 0; j < factor; ++j) split(in + j * stride, stride * factor, out + j * part, part);
    terms_.resize(factor);
    for (std::size_t k = 0; k < part; ++k) {
      for (std::size_t j = 0; j < factor; ++j) terms_[j] = out[j * part + k];
      for (std::size_t n = k; n < length; n += part) {
        out[n] = terms_[0];
        for (std::size_t j = 1; j < factor; ++j) out[n] += terms_[j] * roots_[j * n % length * step];
      }
    }
  }

  std::vector<Complex> roots_, result_, terms_;
};

void transform_forward(const Plan& plan, std::size_t batch, const double* real, Complex* spectrum) {
  const std::size_t nx = plan.nx, ny = plan.ny, half = nx / 2 + 1;
  Transform along_x(nx, true), along_y(ny, true);
  std::vector<Complex> plane(ny * half), row(nx);
  for (std::size_t y = 0; y < ny; ++y) {
    for (std::size_t x = 0; x < nx; ++x) row[x] = real[plan.real.at(batch, y, x)];
    along_x(row.data(), 1);
    std::copy_n(row.begin(), half, &plane[y * half]);
  }
  for (std::size_t x = 0; x < half; ++x) along_y(&plane[x], half);
  for (std::size_t n = 0; n < plane.size(); ++n) spectrum[plan.spectrum.at(batch, n / half, n % half)] = plane[n];
}

void transform_back(const Plan& plan, std::size_t batch, double* real, Complex* spectrum) {
  const std::size_t nx = plan.nx, ny = plan.ny, half = nx / 2 + 1;
  Transform along_x(nx, false), along_y(ny, false);
  std::vector<Complex> plane(ny * half), row(nx);
  for (std::size_t n = 0; n < plane.size(); ++n) {  // the inverse may destroy its input, and the padding of rows
    Complex& value = spectrum[plan.spectrum.at(batch, n / half, n % half)];
    plane[n] = value;
    std::memset(static_cast<void*>(&value), settings().poison, sizeof value);
  }
  for (std::size_t x = 0; x < half; ++x) along_y(&plane[x], half);
  for (std::size_t y = 0; y < ny; ++y) {
    for (std::size_t x = 0; x < nx; ++x) row[x] = x < half ? plane[y * half + x] : std::conj(plane[y * half + nx - x]);
    along_x(row.data(), 1);
    for (std::size_t x = 0; x < nx; ++x) real[plan.real.at(batch, y, x)] = row[x].real();
  }
}

void transform(const Plan& plan, double* real, Complex* spectrum) {
  for (std::size_t batch = 0; batch < plan.batches; ++batch)
    plan.forward ? transform_forward(plan, batch, real, spectrum) : transform_back(plan, batch, real, spectrum);
}

cufftResult refuse(const Call& call, cufftResult result, const std::string& why) {
  report(Check::api, text(call.name, " fails: ", why, host_stack()));
  return result;
}

cufftResult execute(const Call& call, cufftHandle handle, bool forward, void* real, void* spectrum) {
  if (!plans.contains(handle) || plans[handle].forward != forward)
    return refuse(call, CUFFT_INVALID_PLAN, "no such plan");
  const Plan plan = plans[handle];
  Stream* const stream = find_stream(plan.stream);
  if (stream == nullptr) return refuse(call, CUFFT_EXEC_FAILED, "the stream does not exist");
  struct Array {
    u64 address, size;
    [[nodiscard]] u8* bytes() const { return near(address)->bytes + (address - near(address)->address); }
  };
  const Array reals{reinterpret_cast<u64>(real), 8 * (plan.real.at(plan.batches - 1, plan.ny - 1, plan.nx - 1) + 1)};
  const Array spectra{reinterpret_cast<u64>(spectrum),
                      16 * (plan.spectrum.at(plan.batches - 1, plan.ny - 1, plan.nx / 2) + 1)};
  for (const auto& [address, size] : {reals, spectra}) {
    if (address % 16 != 0 || near(address) == nullptr || !near(address)->holds(address, size)) {
      return refuse(call, CUFFT_INVALID_VALUE, text(size, " bytes, aligned to 16, are needed at ", describe(address)));
    }
  }
  if (real == spectrum && (plan.real.row != 2 * plan.spectrum.row || plan.real.plane != 2 * plan.spectrum.plane)) {
    return refuse(call, CUFFT_INVALID_VALUE, "in place, the real and the complex rows must coincide");
  }
  report(Check::hazard, "cuFFT's results depend on the card and the library's version, and these are not its own");
  count_host("cufft_points", plan.nx * plan.ny * plan.batches);
  enqueue(*stream, call.name, [=, name = call.name] {
    touch(reals.address, reals.size, !forward, name);
    touch(spectra.address, spectra.size, true, name);
    transform(plan, reinterpret_cast<double*>(reals.bytes()), reinterpret_cast<Complex*>(spectra.bytes()));
  });
  return CUFFT_SUCCESS;
}

}  // namespace

cufftResult cufftPlanMany(cufftHandle* handle, int rank, int* n, int* in_extents, int in_stride, int in_plane,
                          int* out_extents, int out_stride, int out_plane, cufftType type, int batches) {
  const Call call(__func__);
  if (rank != 2 || (type != CUFFT_D2Z && type != CUFFT_Z2D) || in_extents == nullptr || out_extents == nullptr) {
    fault("unsupported", "of cuFFT, the simulator has only D2Z and Z2D of rank 2, with the layout given");
  }
  if (std::min({n[0], n[1], batches, in_stride, out_stride, in_plane, out_plane}) < 1)
    return refuse(call, CUFFT_INVALID_SIZE, "a size is not positive");
  const auto size = [](int value) { return static_cast<std::size_t>(value); };
  const Layout in{size(in_extents[1]), size(in_stride), size(in_plane)},
      out{size(out_extents[1]), size(out_stride), size(out_plane)};
  const bool forward = type == CUFFT_D2Z;
  const Plan plan{size(n[0]), size(n[1]), size(batches), forward, forward ? in : out, forward ? out : in, nullptr};
  if (plan.real.row < plan.nx || plan.spectrum.row < plan.nx / 2 + 1)
    return refuse(call, CUFFT_INVALID_VALUE, "the rows are too short");
  plans[*handle = ++plans_made] = plan;
  return CUFFT_SUCCESS;
}

cufftResult cufftSetStream(cufftHandle handle, cudaStream_t stream) {
  const Call call(__func__);
  if (!plans.contains(handle)) return refuse(call, CUFFT_INVALID_PLAN, "no such plan");
  plans[handle].stream = stream;
  return CUFFT_SUCCESS;
}

cufftResult cufftExecD2Z(cufftHandle handle, cufftDoubleReal* real, cufftDoubleComplex* spectrum) {
  return execute(Call(__func__), handle, true, real, spectrum);
}

cufftResult cufftExecZ2D(cufftHandle handle, cufftDoubleComplex* spectrum, cufftDoubleReal* real) {
  return execute(Call(__func__), handle, false, real, spectrum);
}

cufftResult cufftDestroy(cufftHandle handle) {
  const Call call(__func__);
  return plans.erase(handle) == 1 ? CUFFT_SUCCESS : refuse(call, CUFFT_INVALID_PLAN, "no such plan");
}
