#include "geokos/core/workspace.hpp"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

namespace geokos::detail {

#ifdef __SANITIZE_ADDRESS__
void poison(void* memory, std::size_t bytes) { __asan_poison_memory_region(memory, bytes); }
void unpoison(void* memory, std::size_t bytes) { __asan_unpoison_memory_region(memory, bytes); }
#else
void poison(void* /*memory*/, std::size_t /*bytes*/) {}
void unpoison(void* /*memory*/, std::size_t /*bytes*/) {}
#endif

}  // namespace geokos::detail
