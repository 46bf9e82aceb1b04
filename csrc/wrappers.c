/* What we change in cffi's wrappers: when they give up the GIL. build_ffi.py checks that this takes effect. */

/* cffi gives up the GIL around every call, and getting it back from a busy thread costs 5 ms. So its wrappers of our
 * functions, named _cffi_f_tfb_*, keep the GIL. The TF_* calls still give it up. */
#undef Py_BEGIN_ALLOW_THREADS
#undef Py_END_ALLOW_THREADS
#define Py_BEGIN_ALLOW_THREADS WITHOUT_GIL_IF(__func__[sizeof "_cffi_f_" - 1] != 't')
#define Py_END_ALLOW_THREADS END_WITHOUT_GIL
#define WITHOUT_GIL_IF(condition) { PyThreadState* saved = (condition) ? (calls_under_way++, PyEval_SaveThread()) : NULL;
#define END_WITHOUT_GIL if (saved) PyEval_RestoreThread(saved), calls_under_way--; }
static int calls_under_way; /* the calls that have given up the GIL and not yet returned */
