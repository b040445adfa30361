#pragma once
// STREAM's triad, a = b + 3 c, on arrays of its own.

#include "geokos/core/buffer.hpp"
#include "geokos/core/tasks.hpp"

namespace geokos::driver {

struct TriadKernel {
  static constexpr std::size_t block = 4096;
  double* a;
  const double *b, *c;

  template <class T>
  GEOKOS_INLINE void run(std::size_t first, std::size_t /*row*/) const {
    for (std::size_t i = first; i < first + (T::size == 1 ? 1 : block); i += T::size)
      fma(T::load(c + i), 3, T::load(b + i)).store(a + i);
  }
};

struct FillWithOnes {
  double* values;
  GEOKOS_INLINE void operator()(std::size_t i, std::size_t /*row*/) const { values[i] = 1; }
};

template <class Exec>
class Triad {
 public:
  Triad(const Tasks<Exec>& tasks, std::size_t least_length)
      : tasks_(tasks), length_((least_length / TriadKernel::block + 1) * TriadKernel::block), arrays_(3 * length_) {
    tasks.each("geokos::bench::fill", arrays_.size(), 1, FillWithOnes{arrays_.data()});
  }

  [[nodiscard]] std::size_t length() const { return length_; }

  void operator()() const {
    tasks_.template packs<NativePack<double>, TriadKernel::block>(
        "geokos::bench::triad", length_, 1,
        TriadKernel{arrays_.data(), arrays_.data() + length_, arrays_.data() + 2 * length_});
  }

 private:
  Tasks<Exec> tasks_;
  std::size_t length_;
  Buffer<double, Exec> arrays_;
};

}  // namespace geokos::driver
