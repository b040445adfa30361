// A scheme with all that the example lacks: scratch, interfaces, tracers, integers, and inputs that geokos does not
// know.
#pragma once

#include <geokos/scheme.hpp>

struct Probe {
  static constexpr std::string_view name = "probe";

  // clang-format off
  GEOKOS_KEYS(Keys,
    (int, power, 1, "1", "of the load", 1, 3),
    (int, slip, 0, "1", "a mistake to make", 0, 3),
    (bool, doubles, false, "", "whether the tracers are doubled"));

  GEOKOS_FIELDS(Fields,
    (input, temperature, layers, "K", "air temperature"),
    (input, dust, layers, "kg m-2", "dust in the layer", .lowest = 0),
    (input, offset, column, "hPa", "a number to add", .optional = true),
    (input, tracer_mixing_ratio, tracer_layers, "kg kg-1", "tracers", .optional = true),
    (output, share_above, interfaces, "1", "share of the dust that lies above"),
    (output, load, column, "1", "all dust to the power, plus the offset"),
    (output, coldest_level, column, "1", "the coldest layer", .level_index = true),
    (output, is_freezing, column, "1", "whether the lowest layer freezes", .trigger = true),
    (output, tracer_copy, tracer_layers, "kg kg-1", "the tracers", .optional = true));
  // clang-format on

  template <class T>
  struct Scratch {
    geokos::Profile<T> above;
  };

  template <class T, class Exec>
  KOKKOS_FUNCTION static void compute(const Keys& keys, const Fields<Exec>& f, const geokos::ColumnRun<T>& run,
                                      int levels, const Scratch<T>& scratch) {
    T coldest = HUGE_VAL, coldest_level = -1;
    scratch.above[0] = 0;
    for (int k = 0; k < levels; ++k) {
      scratch.above[k + 1] = scratch.above[k] + run.load(f.dust, k);
      const T temperature = run.load(f.temperature, k);
      coldest_level = select(temperature < coldest, k, coldest_level);
      coldest = min(temperature, coldest);
      for (int tracer = 0; tracer < f.tracer_mixing_ratio.extent_int(2); ++tracer)
        run.store((keys.doubles ? 2 : 1) * run.load(f.tracer_mixing_ratio, k, tracer), f.tracer_copy, k, tracer);
    }
    for (int k = 0; k <= levels; ++k) run.store(scratch.above[k] / scratch.above[levels], f.share_above, k);

    if (keys.slip == 1) run.store(0, f.share_above, levels + 1);
    if (keys.slip == 2) run.store(run.load(f.offset), f.load);
    if (keys.slip == 3) scratch.above[-1] = 0;

    T load = 1;
    for (int n = 0; n < keys.power; ++n) load *= scratch.above[levels];
    run.store(load + run.load_or(0, f.offset), f.load);
    run.store(coldest_level, f.coldest_level);
    run.store(select(run.load(f.temperature, levels - 1) < 273.15, 1, 0), f.is_freezing);
  }
};

/// It has no keys, and inputs that the built-in case lacks.
struct Burden {
  static constexpr std::string_view name = "burden";

  GEOKOS_KEYS(Keys);

  // clang-format off
  GEOKOS_FIELDS(Fields,
    (input, pressure, layers, "hPa", "pressure in the layer"),
    (input, soot, tracer_layers, "g kg-1", "kinds of soot", .lowest = 0, .highest = 4),
    (input, weight, layers, "1", "a factor"),
    (output, product, column, "1", "the last soot in the lowest layer, times its pressure and weight"));
  // clang-format on

  template <class T, class Exec>
  KOKKOS_FUNCTION static void compute(const Keys& /*keys*/, const Fields<Exec>& f, const geokos::ColumnRun<T>& run,
                                      int levels) {
    const int k = levels - 1;
    run.store(run.load(f.soot, k, f.soot.extent_int(2) - 1) * run.load(f.pressure, k) * run.load(f.weight, k),
              f.product);
  }
};
