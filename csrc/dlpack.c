/* DLPack capsules, whose deleters may run on any thread, with or without the GIL, and at exit. */

static const char* const UNUSED[] = {"dltensor", "dltensor_versioned"};
static const char* const USED[] = {"used_dltensor", "used_dltensor_versioned"};

static void delete_managed(void* managed, bool versioned) {
  DLManagedTensor* old = managed;
  DLManagedTensorVersioned* new = managed;
  if (versioned && new->deleter) new->deleter(new);
  if (!versioned && old->deleter) old->deleter(old);
}

void* tfb_dlpack_peek(void* capsule, bool versioned) {
  const char* name = UNUSED[versioned];
  return PyCapsule_IsValid(capsule, name) ? PyCapsule_GetPointer(capsule, name) : NULL;
}

/* Exporting. What the consumer holds is a TF_Tensor, which is freed without Python. */

typedef struct {
  union { DLManagedTensor old; DLManagedTensorVersioned new; };
  TF_Tensor* tensor;
  int64_t shape_then_strides[];
} export;

static int64_t live_exports;

static void delete_export(export* made) {
  TF_DeleteTensor(made->tensor);
  free(made);
  __atomic_sub_fetch(&live_exports, 1, __ATOMIC_RELAXED);
}
static void delete_old(DLManagedTensor* managed) { delete_export(managed->manager_ctx); }
static void delete_new(DLManagedTensorVersioned* managed) { delete_export(managed->manager_ctx); }

static void delete_if_unused(PyObject* capsule) {
  for (int versioned = 0; versioned < 2; versioned++) {
    void* managed = tfb_dlpack_peek(capsule, versioned);
    if (managed) delete_managed(managed, versioned);
  }
}

tfb_key tfb_dlpack_export(tfb_key key, int code, bool versioned, uint64_t flags, void* list) {
  TFE_TensorHandle* handle = tfb_handle(key);
  if (!handle) return fail_stale();
  TF_Status* status = take_status();
  TF_Tensor* tensor = TFE_TensorHandleResolve(handle, status);
  tfb_key failure = finish(status, 0);
  if (failure) return failure;
  int rank = TF_NumDims(tensor);
  export* made = malloc(sizeof *made + 2 * rank * sizeof(int64_t));
  if (!made) {
    TF_DeleteTensor(tensor);
    return fail_memory();
  }
  __atomic_add_fetch(&live_exports, 1, __ATOMIC_RELAXED);
  made->tensor = tensor;
  int64_t *shape = made->shape_then_strides, *strides = shape + rank;
  uint64_t stride = 1;
  for (int i = rank - 1; i >= 0; i--) {
    shape[i] = TF_Dim(tensor, i), strides[i] = (int64_t)stride;
    stride *= shape[i] ? shape[i] : 1;
  }
  DLDataType dtype = {code, 8 * TF_DataTypeSize(TF_TensorType(tensor)), 1};
  DLTensor view = {TF_TensorData(tensor), {TFB_DL_CPU, 0}, rank, dtype, shape, strides, 0};
  if (versioned) made->new = (DLManagedTensorVersioned){1, 0, made, delete_new, flags, view};
  else made->old = (DLManagedTensor){view, made, delete_old};
  PyObject* capsule = PyCapsule_New(made, UNUSED[versioned], delete_if_unused);
  if (!capsule) delete_export(made);
  bool given = capsule && PyList_Append(list, capsule) == 0;
  Py_XDECREF(capsule);
  if (given) return 0;
  PyErr_Clear();
  return fail_memory();
}

int64_t tfb_live_exports(void) { return __atomic_load_n(&live_exports, __ATOMIC_RELAXED); }

void tfb_dlpack_discard(void* capsule, bool versioned) {
  void* managed = tfb_dlpack_peek(capsule, versioned);
  if (!managed) return;
  PyCapsule_SetName(capsule, USED[versioned]);
  delete_managed(managed, versioned);
}
