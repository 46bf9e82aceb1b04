/* Refusing a tensor of almost 2**64 bytes.
 *
 * Before version 13, libstdc++'s aligned `new` rounds the size up, which then wraps around to a few bytes.
 * It grants those, and the kernel writes past them. Any op that is given a size can be made to ask. */

#include <dlfcn.h>

static void* (*original_new)(size_t size, size_t alignment, const void* no_throw);

static void* new_aligned(size_t size, size_t alignment, const void* no_throw) {
  return size > PTRDIFF_MAX ? NULL : original_new(size, alignment, no_throw);
}

static redirection aligned_news = {"_ZnwmSt11align_val_tRKSt9nothrow_t", (void*)new_aligned};

/* The original is looked up as the loader would. A slot may hold a stub, which would bind it anew. */
static void guard_allocations(void* library) {
  if (!original_new) original_new = dlsym(RTLD_DEFAULT, aligned_news.symbol);
  if (!original_new) original_new = dlsym(library, aligned_news.symbol);
  if (original_new) redirect(&aligned_news);
}

bool tfb_guards_allocations(void) { return aligned_news.count; }
