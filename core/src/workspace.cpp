#include "geokos/core/workspace.hpp"

#include <sys/mman.h>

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

void prefer_huge_pages([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t huge_page = 2 << 20;
  if (std::align(huge_page, huge_page, memory, bytes) != nullptr)
    madvise(memory, bytes / huge_page * huge_page, MADV_HUGEPAGE);
#endif
}

}  // namespace geokos::detail
