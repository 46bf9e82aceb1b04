/* The memory of tensors: huge pages for large ones, and a refusal of sizes near 2**64 bytes.
 *
 * Before version 13, libstdc++'s aligned `new` rounds such a size up, which wraps around to a few bytes. The allocation
 * succeeds, and the kernel writes past its end. Any op that takes a size can trigger this. */

#include <dlfcn.h>

#define HUGE_PAGE ((uintptr_t)2 << 20)

static void* (*original_new)(size_t size, size_t alignment, const void* no_throw);

static void* new_aligned(size_t size, size_t alignment, const void* no_throw) {
  char* start = size > PTRDIFF_MAX ? NULL : original_new(size, alignment, no_throw);
  if (start && size >= 2 * HUGE_PAGE) { /* faulting in small pages takes several times as long as a cheap op */
    uintptr_t first = ((uintptr_t)start + HUGE_PAGE - 1) & -HUGE_PAGE, end = ((uintptr_t)start + size) & -HUGE_PAGE;
    madvise((void*)first, end - first, MADV_HUGEPAGE);
  }
  return start;
}

static redirection aligned_news = {"_ZnwmSt11align_val_tRKSt9nothrow_t", (void*)new_aligned};

/* Look the original up as the loader would. An import slot may still hold a lazy-binding stub, and calling that would
 * overwrite our redirection. */
static void guard_allocations(void* library) {
  if (!original_new) original_new = dlsym(RTLD_DEFAULT, aligned_news.symbol);
  if (!original_new) original_new = dlsym(library, aligned_news.symbol);
  if (original_new) redirect(&aligned_news);
  /* glibc keeps freed memory up to twice the largest block that it has seen freed, of at most 32 MB. Freeing one large
   * block raises that threshold, so that temporaries are not returned to the system and faulted in again at each
   * step. */
  void* volatile largest = malloc(31 << 20);
  free(largest);
}

bool tfb_guards_allocations(void) { return aligned_news.count; }
