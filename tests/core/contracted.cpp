// Linked with a copy of core/src/contraction.cpp that is compiled to contract, which must be noticed.

#include <iostream>

#include "geokos/core/backend.hpp"

int main() {
  if (const std::string reason = geokos::why_unavailable(geokos::Backend::serial); !reason.empty()) {
    std::cerr << reason << '\n';
    return 77;
  }
  const geokos::Runtime runtime(1);
}
