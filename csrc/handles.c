/* The table of live tensor handles, and the table of the layouts that they have.
 * A key is  layout (15 bits) | generation (22) | slot (26). */

#define SLOT_BITS 26
#define SLOT_MASK ((1 << SLOT_BITS) - 1)
#define LAST_GENERATION ((1 << (TFB_LAYOUT_SHIFT - SLOT_BITS)) - 1)
#define MAX_LAYOUTS 32767
#define LAYOUT_BUCKETS 65536
#define LARGE_TENSOR (1 << 20) /* elements; work on more is worth giving up the GIL */

typedef struct {
  int dtype, rank;
  int64_t size;
  int64_t dims[];
} layout;

typedef struct {
  tfb_key key; /* 0 while the slot is free */
  TFE_TensorHandle* handle;
  layout* layout;
  int owners, generation, next_free;
  bool is_variable; /* as VarHandleOp made it, so that its device is also that of the resource */
} slot;

static layout* layouts[MAX_LAYOUTS + 1];
static uint16_t layout_buckets[LAYOUT_BUCKETS];
static int layout_count;
static slot* slots;
static int slot_count, slot_capacity, first_free = -1;
static int64_t live_tensors;
static bool forked, forked_during_call; /* if forked during a call, a lock of the runtime may stay held for ever */
static TF_Status* spare_status;

/* Takes the cached status, or makes one. A call needs its own, because other threads may run in the meantime. */
static TF_Status* take_status(void) {
  TF_Status* status = spare_status;
  spare_status = NULL;
  return status ? status : TF_NewStatus();
}

static tfb_key hand_over(TF_Status* status) { return -(tfb_key)(intptr_t)status; }

/* Returns `result` and keeps the status for the next call, or hands over a status that is not OK. */
static tfb_key finish(TF_Status* status, tfb_key result) {
  if (TF_GetCode(status) != TF_OK) return hand_over(status);
  if (spare_status) TF_DeleteStatus(status);
  else spare_status = status;
  return result;
}

static tfb_key fail(TF_Code code, const char* message) {
  TF_Status* status = take_status();
  TF_SetStatus(status, code, message);
  return hand_over(status);
}

static tfb_key fail_stale(void) { return fail(TF_INVALID_ARGUMENT, "The tensor has been freed."); }
static tfb_key fail_memory(void) { return fail(TF_RESOURCE_EXHAUSTED, "Out of memory for a tensor."); }

/* Finds or adds the layout. Its number is 0, and the caller owns it, when the table is full. */
static layout* intern_layout(int dtype, int rank, const int64_t* dims, int64_t* number) {
  uint64_t hash = (uint64_t)dtype;
  for (int i = 0; i < rank; i++) hash = (hash * 0x9E3779B1u + (uint64_t)dims[i] + 1) * 0x85EBCA77u;
  size_t bucket = (hash ^ hash >> 29) % LAYOUT_BUCKETS, bytes = rank * sizeof *dims;
  for (; (*number = layout_buckets[bucket]); bucket = (bucket + 1) % LAYOUT_BUCKETS) {
    layout* known = layouts[*number];
    if (known->dtype == dtype && known->rank == rank && (!rank || !memcmp(known->dims, dims, bytes)))
      return known;
  }
  layout* made = malloc(sizeof *made + bytes);
  if (!made) return NULL;
  uint64_t size = 1;
  for (int i = 0; i < rank; i++) size *= (uint64_t)(made->dims[i] = dims[i]);
  made->dtype = dtype, made->rank = rank, made->size = (int64_t)size;
  if (layout_count < MAX_LAYOUTS) layouts[*number = layout_buckets[bucket] = ++layout_count] = made;
  return made;
}

static bool ensure_free_slot(void) {
  if (first_free >= 0) return true;
  if (slot_count == slot_capacity) {
    int capacity = slot_capacity ? 2 * slot_capacity : 1024;
    slot* grown = capacity <= SLOT_MASK + 1 ? realloc(slots, capacity * sizeof *slots) : NULL;
    if (!grown) return false;
    slots = grown, slot_capacity = capacity;
  }
  slots[slot_count] = (slot){.next_free = -1};
  first_free = slot_count++;
  return true;
}

/* Takes ownership of `handle`, also when it fails. */
static tfb_key adopt_as(TFE_TensorHandle* handle, int dtype, int rank, const int64_t* dims) {
  int64_t number;
  layout* found = ensure_free_slot() ? intern_layout(dtype, rank, dims, &number) : NULL;
  if (!found) {
    TFE_DeleteTensorHandle(handle);
    return fail_memory();
  }
  int index = first_free;
  slot* entry = &slots[index];
  first_free = entry->next_free;
  entry->handle = handle, entry->layout = found, entry->owners = 1, entry->is_variable = false;
  live_tensors++;
  return entry->key = number << TFB_LAYOUT_SHIFT | (int64_t)++entry->generation << SLOT_BITS | index;
}

tfb_key tfb_adopt(TFE_TensorHandle* handle) {
  int64_t dims[TFB_MAX_RANK + 1];
  TF_Status* status = take_status();
  int rank = TFE_TensorHandleNumDims(handle, status);
  for (int i = 0; i < rank; i++) dims[i] = TFE_TensorHandleDim(handle, i, status);
  tfb_key failure = finish(status, 0);
  if (!failure) return adopt_as(handle, TFE_TensorHandleDataType(handle), rank, dims);
  TFE_DeleteTensorHandle(handle);
  return failure;
}

/* The result moves when the table grows: do not keep it across a release of the GIL. */
static slot* find(tfb_key key) {
  int index = key & SLOT_MASK;
  return key > 0 && index < slot_count && slots[index].key == key ? &slots[index] : NULL;
}

TFE_TensorHandle* tfb_handle(tfb_key key) {
  slot* entry = find(key);
  return entry ? entry->handle : NULL;
}

void tfb_retain(tfb_key key) {
  slot* entry = find(key);
  if (entry) entry->owners++;
}

void tfb_release(tfb_key key) {
  slot* entry = find(key);
  if (!entry || --entry->owners) return;
  TFE_TensorHandle* handle = entry->handle;
  /* The destructor of a resource or variant may wait for threads, which may need the GIL, and
   * which do not exist in a forked child. */
  bool may_wait = entry->layout->dtype == TF_RESOURCE || entry->layout->dtype == TF_VARIANT;
  bool large = entry->layout->size > LARGE_TENSOR;
  if (!(key >> TFB_LAYOUT_SHIFT)) free(entry->layout);
  entry->key = 0;
  if (entry->generation < LAST_GENERATION) entry->next_free = first_free, first_free = key & SLOT_MASK;
  live_tensors--;
  if (may_wait && forked) return;
  WITHOUT_GIL_IF(may_wait || large)
  TFE_DeleteTensorHandle(handle);
  END_WITHOUT_GIL
}

static PyObject* key_name;

static PyObject* release_own_key(PyObject* tensor, PyObject* unused) {
  (void)unused;
  PyObject* number = PyObject_GetAttr(tensor, key_name);
  tfb_key key = number ? PyLong_AsLong(number) : -1;
  Py_XDECREF(number);
  if (key < 0) PyErr_Clear(); /* never given a key: interrupted, or made by hand */
  else tfb_release(key);
  Py_RETURN_NONE;
}

/* Gives the class a __del__ in C. In one written in Python, signal handlers could run, and their KeyboardInterrupt
 * would be discarded. */
void tfb_release_keys_of(void* type) {
  static PyMethodDef definition = {"__del__", release_own_key, METH_NOARGS, NULL};
  key_name = PyUnicode_InternFromString("_key");
  PyObject* method = key_name ? PyDescr_NewMethod(type, &definition) : NULL;
  if (!method || PyObject_SetAttrString(type, "__del__", method) < 0) Py_FatalError("tfbind: cannot set __del__");
  Py_DECREF(method);
}

/* Returns the rank, or -1. If the key holds a layout's number, this works even after the tensor is freed. */
int tfb_describe(tfb_key key, int64_t* dtype_then_dims) {
  slot* entry = find(key);
  layout* found = entry ? entry->layout : key > 0 ? layouts[key >> TFB_LAYOUT_SHIFT] : NULL;
  if (!found) return -1;
  dtype_then_dims[0] = found->dtype;
  memcpy(dtype_then_dims + 1, found->dims, found->rank * sizeof *found->dims);
  return found->rank;
}

int64_t tfb_live_tensors(void) { return live_tensors; }
