#pragma once

namespace geokos {

/// The version, and a digest of the sources: "0.1.0 (sources 1a2b3c4d)". The library geokos_identity defines it.
extern const char* const identity;

}  // namespace geokos
