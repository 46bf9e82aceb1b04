/* Opening the library, and the policy on the GIL. build_ffi.py defines SYMBOLS. */

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* cffi gives up the GIL around every call. Beside a busy thread that costs 5 ms a time, so its
 * wrappers of our functions, named _cffi_f_tfb_*, keep it. The TF_* calls still give it up. */
#undef Py_BEGIN_ALLOW_THREADS
#undef Py_END_ALLOW_THREADS
#define Py_BEGIN_ALLOW_THREADS WITHOUT_GIL_IF(__func__[sizeof "_cffi_f_" - 1] != 't')
#define Py_END_ALLOW_THREADS END_WITHOUT_GIL
#define WITHOUT_GIL_IF(condition) { PyThreadState* saved = (condition) ? (calls_under_way++, PyEval_SaveThread()) : NULL;
#define END_WITHOUT_GIL if (saved) PyEval_RestoreThread(saved), calls_under_way--; }
static int calls_under_way; /* without the GIL */

/* cffi's own conversion to 64 bits goes through a byte array, and every key passes this way. */
#if LONG_MAX == INT64_MAX
#undef _cffi_to_c_i64
#define _cffi_to_c_i64 PyLong_AsLong
#endif

static void* library;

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
  guard_allocations();
  set_max_parallelism = (void (*)(int))tfb_symbol("_ZN10tensorflow26SetPerThreadMaxParallelismEi");
  return NULL;
}

void* tfb_symbol(const char* name) { return library ? dlsym(library, name) : NULL; }
