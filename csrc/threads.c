/* An op that chooses the threads for the ops after it, in a function that runs on the calling thread. The rounding of a
 * sum depends on how it is split, so a replayed op must get the same threads as when it runs eagerly. */

#include <stdatomic.h>

static atomic_int thread_kernels;

static void* create_thread_kernel(TF_OpKernelConstruction* construction) {
  int64_t* serial = checked(calloc(1, sizeof *serial));
  TF_Status* status = TF_NewStatus();
  TF_OpKernelConstruction_GetAttrInt64(construction, "serial", serial, status);
  TF_DeleteStatus(status);
  thread_kernels++;
  return serial;
}

static void choose_threads(void* serial, TF_OpKernelContext* unused) {
  if (works_for_us && set_max_parallelism) set_max_parallelism(*(int64_t*)serial ? 1 : ALL_THREADS);
}

static void delete_thread_kernel(void* serial) {
  thread_kernels--;
  free(serial);
}

void tfb_define_thread_op(const char* name, TF_Status* status) {
  TF_OpDefinitionBuilder* op = TF_NewOpDefinitionBuilder(name);
  TF_OpDefinitionBuilderAddAttr(op, "serial: int");
  TF_OpDefinitionBuilderSetIsStateful(op, true);
  TF_RegisterOpDefinition(op, status);
  if (TF_GetCode(status) != TF_OK) return;
  TF_RegisterKernelBuilder(
      name, TF_NewKernelBuilder(name, "CPU", create_thread_kernel, choose_threads, delete_thread_kernel), status);
}

int tfb_thread_kernels(void) { return thread_kernels; }
