/* Opening the library. build_ffi.py defines SYMBOLS. */

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void* library;

static void* checked(void* memory) {
  if (!memory) Py_FatalError("tfbind: no memory left for a few bytes");
  return memory;
}

/* Caps the threads that the calling thread's kernels may use. It is C++, so it may be absent. */
static void (*set_max_parallelism)(int);

/* Returns NULL, or the reason why the library at `path` cannot be used. */
const char* tfb_load(const char* path) {
  static const struct { const char* name; void** slot; } symbols[] = {SYMBOLS};
  static char reason[200];
  /* LOCAL lets PyTorch and JAX share the process. Without NODELETE, exit crashes. */
  void* opened = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  if (!opened) return dlerror();
  for (size_t i = 0; i < sizeof symbols / sizeof *symbols; i++) {
    *symbols[i].slot = dlsym(opened, symbols[i].name);
    if (!*symbols[i].slot) {
      snprintf(reason, sizeof reason, "too old or not TensorFlow: it has no %s", symbols[i].name);
      return reason;
    }
  }
  library = opened;
  guard_allocations(library);
  avoid_rewriting(library);
  set_max_parallelism = (void (*)(int))tfb_symbol("_ZN10tensorflow26SetPerThreadMaxParallelismEi");
  return NULL;
}

void* tfb_symbol(const char* name) { return library ? dlsym(library, name) : NULL; }

bool tfb_caps_threads(void) { return set_max_parallelism; }
