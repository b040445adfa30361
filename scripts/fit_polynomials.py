"""Prints the polynomial coefficients of core/math.hpp: Chebyshev fits in 60-digit arithmetic."""

from collections.abc import Callable

import mpmath as mp

mp.mp.dps = 60


def exp_remainder(r: mp.mpf) -> mp.mpf:
    """P in exp(r) = 1 + r + r^2 P(r)."""
    return mp.hyp1f1(1, 3, r) / 2


def atanh_remainder(z: mp.mpf) -> mp.mpf:
    """P in 2 atanh(s) = 2 s + s z P(z), with z = s^2."""
    return 2 * mp.hyp2f1(1, 1.5, 2.5, z) / 3


def atan_remainder(z: mp.mpf) -> mp.mpf:
    """P in atan(t) = t + t z P(z), with z = t^2."""
    return -mp.hyp2f1(1, 1.5, 2.5, -z) / 3


def show(name: str, function: Callable[[mp.mpf], mp.mpf], interval: list[mp.mpf], terms: int) -> None:
    coefficients, error = mp.chebyfit(function, interval, terms, error=True)
    print(f"{name}, error {mp.nstr(error, 2)}:", ", ".join(repr(float(c)) for c in reversed(coefficients)))


def main() -> None:
    reduced = [-mp.log(2) / 2, mp.log(2) / 2]
    squared = [mp.mpf(0), (3 - 2 * mp.sqrt(2)) ** 2]
    show("exp, double", exp_remainder, reduced, 10)
    show("exp, float", exp_remainder, reduced, 5)
    show("log, double", atanh_remainder, squared, 8)
    show("log, float", atanh_remainder, squared, 4)
    show("log_ratio", atanh_remainder, [mp.mpf(0), mp.mpf("0.201") ** 2], 8)
    show("atan_ratio", atan_remainder, [mp.mpf(0), mp.tan(mp.pi / 8) ** 2], 11)


if __name__ == "__main__":
    main()
