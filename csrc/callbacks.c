/* The op that calls Python. Its kernel only writes a request to a pipe, which Python's own threads read. So the
 * runtime's threads never enter an interpreter that is shutting down, and wait for Python only in the fallback
 * described at `closure`. */

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <unistd.h>

static atomic_int request_pipe = -1;
static atomic_int open_requests;

static void* create_callback_kernel(TF_OpKernelConstruction* construction) {
  int64_t* token = checked(calloc(1, sizeof *token));
  TF_Status* status = TF_NewStatus();
  TF_OpKernelConstruction_GetAttrInt64(construction, "token", token, status);
  TF_DeleteStatus(status);
  return token;
}

/* `done` is a std::function. Older libraries leave it on the stack of the kernel's caller, where it would be gone
 * before Python answers. If it is libstdc++'s, it is moved to the heap. If not, the kernel waits for the answer. */
typedef struct closure {
  void* state[2];
  bool (*manage)(struct closure*, struct closure*, int action);
  void* invoke;
} closure;
enum { DESTROY_CLOSURE = 3 };
static bool closures_are_known;

/* Whether `done` is on the stack, and so must be moved. The first request decides this for all later ones. */
static tfb_ending ending_for(const void* done) {
  static atomic_int known = -1;
  pthread_attr_t thread;
  void* stack;
  size_t size;
  if (known >= 0) return known;
  if (pthread_getattr_np(pthread_self(), &thread)) return TFB_WAKE_KERNEL;
  pthread_attr_getstack(&thread, &stack, &size);
  pthread_attr_destroy(&thread);
  return known = (uintptr_t)done - (uintptr_t)stack < size ? TFB_RUN_MOVED_DONE : TFB_RUN_DONE;
}

static void answer(const tfb_request* request, int code, const char* message) {
  if (code != TF_OK) {
    TF_Status* status = TF_NewStatus();
    TF_SetStatus(status, code, message);
    TF_OpKernelContext_Failure(request->context, status);
    TF_DeleteStatus(status);
  }
  open_requests--;
  if (request->ending == TFB_WAKE_KERNEL) return (void)sem_post(request->done);
  TF_RunAsyncOpKernelDoneCallback(request->done);
  if (request->ending != TFB_RUN_MOVED_DONE) return;
  closure* done = (closure*)request->done;
  done->manage(done, done, DESTROY_CLOSURE);
  free(done);
}

int tfb_input_count(const tfb_request* request) { return TF_NumInputs(request->context); }

tfb_key tfb_input(const tfb_request* request, int64_t index) {
  TF_Tensor* tensor;
  TF_Status* status = take_status();
  TF_GetInput(request->context, index, &tensor, status);
  tfb_key failure = finish(status, 0);
  if (failure) return failure;
  int64_t dims[TFB_MAX_RANK + 1];
  int rank = TF_NumDims(tensor);
  for (int i = 0; i < rank; i++) dims[i] = TF_Dim(tensor, i);
  return adopt_tensor(tensor, TF_TensorType(tensor), rank, dims);
}

/* The caller keeps the tensors of `keys` alive. The rest of the op's graph may run inside this call. */
void tfb_answer(const tfb_request* request, const void* keys, int64_t count, int code, const char* message) {
  TF_Status* status = take_status();
  TF_SetStatus(status, code, message);
  for (int i = 0; i < count && TF_GetCode(status) == TF_OK; i++) {
    TF_Tensor* tensor = TFE_TensorHandleResolve(tfb_handle(((const tfb_key*)keys)[i]), status);
    if (tensor) TF_SetOutput(request->context, i, tensor, status), TF_DeleteTensor(tensor);
  }
  WITHOUT_GIL_IF(true)
  answer(request, TF_GetCode(status), TF_Message(status));
  END_WITHOUT_GIL
  TF_SetStatus(status, TF_OK, "");
  finish(status, 0);
}

static void request_callback(void* token, TF_OpKernelContext* kernel_context, TF_AsyncOpKernelDoneCallback* done) {
  tfb_request request = {*(int64_t*)token, kernel_context, done, closures_are_known ? ending_for(done) : TFB_WAKE_KERNEL};
  sem_t answered;
  if (request.ending == TFB_WAKE_KERNEL) {
    sem_init(request.done = &answered, 0, 0);
  } else if (request.ending == TFB_RUN_MOVED_DONE) {
    request.done = memcpy(checked(malloc(sizeof(closure))), done, sizeof(closure));
    *(closure*)done = (closure){0};
  }
  ssize_t written;
  open_requests++;
  do written = write(request_pipe, &request, sizeof request);
  while (written < 0 && errno == EINTR);
  if (written != sizeof request) answer(&request, TF_CANCELLED, "Python is shutting down.");
  if (request.ending != TFB_WAKE_KERNEL) return;
  while (sem_wait(&answered)) {}
  sem_destroy(&answered);
  TF_RunAsyncOpKernelDoneCallback(done);
}

static void unknown_shapes(TF_ShapeInferenceContext* inference, TF_Status* status) {
  TF_ShapeInferenceContextSetUnknownShape(inference, status);
}

void tfb_define_callback_op(const char* name, bool stateful, bool has_libstdcxx, TF_Status* status) {
  closures_are_known = has_libstdcxx;
  TF_OpDefinitionBuilder* op = TF_NewOpDefinitionBuilder(name);
  TF_OpDefinitionBuilderAddInput(op, "input: Tin");
  TF_OpDefinitionBuilderAddOutput(op, "output: Tout");
  TF_OpDefinitionBuilderAddAttr(op, "token: int");
  TF_OpDefinitionBuilderAddAttr(op, "Tin: list(type) >= 0");
  TF_OpDefinitionBuilderAddAttr(op, "Tout: list(type) >= 0");
  TF_OpDefinitionBuilderSetIsStateful(op, stateful);
  TF_OpDefinitionBuilderSetShapeInferenceFunction(op, unknown_shapes);
  TF_RegisterOpDefinition(op, status);
  if (TF_GetCode(status) != TF_OK) return;
  TF_RegisterKernelBuilder(name, TF_NewAsyncKernelBuilder(name, "CPU", create_callback_kernel, request_callback, free),
                           status);
}

/* With -1, every later request is cancelled. Returns how many requests have not been answered. */
int tfb_send_requests_to(int pipe) {
  request_pipe = pipe;
  return open_requests;
}
