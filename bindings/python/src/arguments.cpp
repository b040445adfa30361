// NumPy's own interface takes a tenth of the time of DLPack's, which counts in a call with thirty arrays.

#include "arguments.hpp"

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include <nanobind/stl/complex.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <numpy/arrayobject.h>

#include <algorithm>
#include <array>
#include <complex>
#include <string>
#include <utility>

#include "geokos/core/backend.hpp"

namespace geokos::python {
namespace {

using Sizes = std::array<std::int64_t, GEOKOS_MAX_RANK>;

struct Element {
  int type, numpy_type, bytes;
  std::string_view name;
  nb::dlpack::dtype dlpack;
};

const std::array<Element, 5> elements{{
    {GEOKOS_FLOAT64, NPY_FLOAT64, 8, "float64", nb::dtype<double>()},
    {GEOKOS_FLOAT32, NPY_FLOAT32, 4, "float32", nb::dtype<float>()},
    {GEOKOS_INT32, NPY_INT32, 4, "int32", nb::dtype<std::int32_t>()},
    {GEOKOS_COMPLEX128, NPY_COMPLEX128, 16, "complex128", nb::dtype<std::complex<double>>()},
    {GEOKOS_COMPLEX64, NPY_COMPLEX64, 8, "complex64", nb::dtype<std::complex<float>>()},
}};

/// Null if the library knows no such element.
template <class Value>
const Element* element_with(Value Element::* member, const std::type_identity_t<Value>& value) {
  const auto* const found = std::ranges::find_if(elements, [&](const Element& each) { return each.*member == value; });
  return found == elements.end() ? nullptr : found;
}

const char* name_of(nb::handle key) {
  Py_ssize_t length = 0;
  const char* const name = PyUnicode_AsUTF8AndSize(key.ptr(), &length);
  if (name == nullptr) throw nb::python_error();
  if (length >= GEOKOS_NAME_SIZE) throw InputError("unknown argument '" + std::string(name) + "'");
  return name;
}

bool is_number(PyObject* value) {
  return PyFloat_Check(value) || PyLong_Check(value) || PyArray_IsScalar(value, Floating) ||
         (PyArray_IsScalar(value, Integer) && !PyArray_IsScalar(value, Timedelta)) || PyArray_IsScalar(value, Bool);
}

void free_capsule(PyObject* capsule) { std::free(PyCapsule_GetPointer(capsule, nullptr)); }

nb::object checked(PyObject* made) {
  if (made == nullptr) throw nb::python_error();
  return nb::steal(made);
}

nb::object python_helper(const char* name) { return nb::module_::import_("geokos._arrays").attr(name); }

/// The back end in whose GPU a DLPack device is; null for any other.
const GpuBackend* gpu_of(int device_type) {
  const auto* const found = std::ranges::find_if(gpu_backends, [&](const GpuBackend& gpu) {
    return device_type == gpu.dlpack_device || device_type == gpu.dlpack_managed;
  });
  return found == gpu_backends.end() ? nullptr : found;
}

bool is_host_memory(int device_type) {
  return device_type == nb::device::cpu::value ||
         std::ranges::count(gpu_backends, device_type, &GpuBackend::dlpack_pinned) > 0;
}

/// An array on a GPU is told our stream, so that its library makes that stream wait for what is still being written.
nb::object with_our_stream(nb::handle value) {
  const GpuBackend* const gpu = nb::hasattr(value, "__dlpack_device__")
                                    ? gpu_of(nb::cast<int>(nb::int_(nb::object(value.attr("__dlpack_device__")()[0]))))
                                    : nullptr;
  return gpu != nullptr && gpu->default_stream ? python_helper("OnStream")(value, *gpu->default_stream)
                                               : nb::borrow(value);
}

}  // namespace

void import_numpy() {
  if (_import_array() < 0) throw nb::python_error();
}

Arguments::~Arguments() {
  for (const geokos_argument& array : new_arrays_) std::free(array.data);
}

bool Arguments::add_numpy(const char* name, nb::handle value, bool is_written) {
  auto* const array = reinterpret_cast<PyArrayObject*>(value.ptr());
  const Element* const element = element_with(&Element::numpy_type, PyArray_TYPE(array));
  const bool has_mask = !PyArray_CheckExact(value.ptr()) && nb::hasattr(value, "mask");
  if (element == nullptr || has_mask || !PyArray_ISALIGNED(array) || !PyArray_ISNOTSWAPPED(array)) return false;
  Sizes extents{}, strides{};
  for (int axis = 0; axis < std::min<int>(PyArray_NDIM(array), GEOKOS_MAX_RANK); ++axis) {
    extents.at(axis) = PyArray_DIM(array, axis);
    strides.at(axis) = PyArray_STRIDE(array, axis) / element->bytes;
    if (extents.at(axis) > 1 && PyArray_STRIDE(array, axis) % element->bytes != 0) return false;
  }
  list_.push_back(
      geokos_array(name, element->type, PyArray_DATA(array), PyArray_NDIM(array), extents.data(), strides.data()));
  list_.back().read_only = is_written && PyArray_ISWRITEABLE(array) ? 0 : 1;
  objects_.push_back(nb::borrow(value));
  return true;
}

bool Arguments::add_dlpack(const char* name, nb::handle given, bool is_written) {
  const nb::object value = with_our_stream(given);
  nb::ndarray<nb::ro> tensor;
  nb::ndarray<> writable;
  if (!(is_written ? nb::try_cast(value, writable, false) : nb::try_cast(value, tensor, false))) return false;
  if (is_written) tensor = nb::ndarray<nb::ro>(writable);
  const Element* const element = element_with(&Element::dlpack, tensor.dtype());
  const GpuBackend* const gpu = gpu_of(tensor.device_type());
  const bool on_gpu = gpu != nullptr;
  if (element == nullptr || !(on_gpu || is_host_memory(tensor.device_type()))) return false;
  if (on_gpu && gpu->default_stream && tensor.device_type() == gpu->dlpack_device) device_ = tensor.device_id();
  list_.push_back(geokos_array(name, element->type, tensor.data(), static_cast<int>(tensor.ndim()), tensor.shape_ptr(),
                               tensor.stride_ptr()));
  list_.back().memory = on_gpu ? GEOKOS_DEVICE : GEOKOS_HOST;
  list_.back().read_only = is_written ? 0 : 1;
  tensors_.push_back(std::move(tensor));
  return true;
}

bool Arguments::add_described(const char* name, nb::handle value, bool is_written) {
  const nb::object array = python_helper("described_on_gpu")(name, value);
  if (array.is_none()) return false;
  const auto extents = nb::cast<std::vector<std::int64_t>>(array.attr("shape"));
  const auto strides = nb::cast<std::vector<std::int64_t>>(array.attr("strides"));
  const auto element = nb::cast<std::string>(array.attr("element"));
  const int type = element_with(&Element::name, element)->type;
  void* const data = PyLong_AsVoidPtr(array.attr("address").ptr());
  list_.push_back(geokos_on_device(
      geokos_array(name, type, data, static_cast<int>(extents.size()), extents.data(), strides.data())));
  list_.back().read_only = is_written && !nb::cast<bool>(array.attr("is_read_only")) ? 0 : 1;
  if (void* const stream = PyLong_AsVoidPtr(array.attr("stream").ptr())) streams_.push_back(stream);
  objects_.push_back(nb::borrow(value));
  return true;
}

bool Arguments::add_array(const char* name, nb::handle value, bool is_written) {
  if (PyArray_Check(value.ptr())) return add_numpy(name, value, is_written);
  return nb::hasattr(value, "__dlpack__") ? add_dlpack(name, value, is_written)
                                          : add_described(name, value, is_written);
}

void Arguments::add_input(const char* name, nb::handle value) {  // NOLINT(misc-no-recursion): once, on a copy
  if (value.is_none()) return;
  if (is_number(value.ptr())) {
    const double number = PyFloat_AsDouble(value.ptr());
    if (PyErr_Occurred() != nullptr) throw nb::python_error();
    list_.push_back(geokos_number(name, number));
  } else if (PyUnicode_Check(value.ptr())) {
    const nb::bytes text(checked(PyUnicode_EncodeFSDefault(value.ptr())));
    list_.push_back(geokos_vector(name, GEOKOS_TEXT, text.c_str(), static_cast<std::int64_t>(text.size())));
    objects_.push_back(text);
  } else if (PyArray_IsZeroDim(value.ptr()) || !add_array(name, value, false)) {
    add_input(name, python_helper("readable")(name, value));
  }
}

void Arguments::add_inputs(const nb::dict& values) {
  objects_.reserve(values.size());
  for (const auto [key, value] : values) add_input(name_of(key), value);
}

void Arguments::add_outputs(const nb::dict& arrays) {
  for (const auto [key, value] : arrays) {
    if (add_array(name_of(key), value, true)) continue;
    throw InputError(
        std::string("the output ") + name_of(key) + " is of type " + nb::inst_name(value).c_str() +
        (nb::hasattr(value, "dtype") ? std::string(" with ") + nb::str(nb::handle(nb::getattr(value, "dtype"))).c_str()
                                     : "") +
        "; expected a writable NumPy or DLPack array of float64, float32 or int32, aligned and without a mask");
  }
}

void Arguments::add_new(const nb::tuple& names) {
  new_names_ = names;
  new_arrays_.resize(names.size());
  for (std::size_t n = 0; n < names.size(); ++n) list_.push_back(geokos_new_array(name_of(names[n]), &new_arrays_[n]));
}

void Arguments::take_new(nb::dict& results) {
  for (std::size_t n = 0; n < new_arrays_.size(); ++n) {
    geokos_argument& made = new_arrays_[n];
    if (made.data == nullptr) throw InputError(std::string(name_of(new_names_[n])) + " is no result of this call");
    const Element& element = *element_with(&Element::type, made.type);
    std::array<npy_intp, GEOKOS_MAX_RANK> extents{}, strides{};
    for (int axis = 0; axis < made.rank; ++axis) {
      extents.at(axis) = made.extents[axis];
      strides.at(axis) = made.strides[axis] * element.bytes;
    }
    nb::object owner = checked(PyCapsule_New(made.data, nullptr, free_capsule));
    void* const data = std::exchange(made.data, nullptr);
    const nb::object array = checked(PyArray_New(&PyArray_Type, made.rank, extents.data(), element.numpy_type,
                                                 strides.data(), data, 0, NPY_ARRAY_WRITEABLE, nullptr));
    PyArray_SetBaseObject(reinterpret_cast<PyArrayObject*>(array.ptr()), owner.release().ptr());
    results[new_names_[n]] = array;
  }
}

}  // namespace geokos::python
