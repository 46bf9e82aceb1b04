/* Refusing a tensor of almost 2**64 bytes.
 *
 * Before version 13, libstdc++'s aligned `new` rounds the size up, which then wraps around to a few bytes.
 * It grants those, and the kernel writes past them. Any op that is given a size can be made to ask. */

static void* new_aligned(size_t size, size_t alignment, const void* no_throw);
static redirection news = {"_ZnwmSt11align_val_tRKSt9nothrow_t", (void*)new_aligned};

static void* new_aligned(size_t size, size_t alignment, const void* no_throw) {
  __typeof__(new_aligned)* original = news.originals[0];
  return size > PTRDIFF_MAX ? NULL : original(size, alignment, no_throw);
}

static void guard_allocations(void) { redirect(&news); }
