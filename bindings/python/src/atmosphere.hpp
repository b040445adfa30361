#pragma once

#include <nanobind/nanobind.h>

namespace geokos::python {

/// Adds geokos._core.Atmosphere: the command's reader of the atmosphere, over a Dataset in place of a file.
void bind_atmosphere(nanobind::module_& module);

}  // namespace geokos::python
