#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

/// The module `tgauge._core`. python/tgauge/_core.pyi describes it.
namespace tgauge::binding {

namespace nb = nanobind;

void bind_building(nb::module_& module);
void bind_judging(nb::module_& module);

}  // namespace tgauge::binding
