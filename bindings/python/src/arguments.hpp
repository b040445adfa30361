#pragma once
// Python's values as the C library's arguments, and its new arrays as NumPy's.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <stdexcept>
#include <vector>

#include "geokos.h"

namespace geokos::python {

namespace nb = nanobind;

struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

void import_numpy();

/// It keeps alive all that it points at.
class Arguments {
 public:
  Arguments() { list_.reserve(48); }
  Arguments(const Arguments&) = delete;
  Arguments& operator=(const Arguments&) = delete;
  ~Arguments();

  /// Numbers, text and arrays. None is left out, and what the library cannot read is copied as float64.
  void add_inputs(const nb::dict& values);
  /// Arrays that are written in place. None is ever copied.
  void add_outputs(const nb::dict& arrays);
  /// Outputs that the library is to allocate. Call it once.
  void add_new(const nb::tuple& names);

  /// After the call: hands the new arrays to NumPy.
  void take_new(nb::dict& results);

  [[nodiscard]] const geokos_argument* data() const { return list_.data(); }
  [[nodiscard]] std::size_t size() const { return list_.size(); }
  /// The GPU that the arrays say they are on; -1 if none does.
  [[nodiscard]] int device() const { return device_; }
  /// Those on which the arrays may still be written. A call must wait for them first.
  [[nodiscard]] const std::vector<void*>& streams() const { return streams_; }

 private:
  void add_input(const char* name, nb::handle value);
  bool add_array(const char* name, nb::handle value, bool is_written);
  bool add_numpy(const char* name, nb::handle value, bool is_written);
  bool add_dlpack(const char* name, nb::handle given, bool is_written);
  bool add_described(const char* name, nb::handle value, bool is_written);

  std::vector<geokos_argument> list_, new_arrays_;
  nb::tuple new_names_;
  std::vector<nb::object> objects_;
  std::vector<nb::ndarray<nb::ro>> tensors_;
  std::vector<void*> streams_;
  int device_ = -1;
};

}  // namespace geokos::python
