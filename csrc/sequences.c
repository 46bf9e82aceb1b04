/* Reading nested Python lists, and making Python's bytes.
 *
 * Only plain values are read here: rectangular lists and tuples of one kind of built-in scalar. Python chooses
 * the dtype, does all other values and words the errors. No Python code runs meanwhile, so no list can change. */

#include <float.h>
#include <math.h>

const char* PyUnicode_AsUTF8AndSize(PyObject* text, Py_ssize_t* size); /* in the stable ABI since 3.10 */

typedef struct {
  char* next;
  bool wide; /* whether a value needs more than 32 bits */
} filling;

typedef bool (*leaf_reader)(PyObject* leaf, filling* target);

static inline bool read_leaves(PyObject* value, const int64_t* dims, int rank, leaf_reader read, filling* target) {
  if (!rank) return read(value, target);
  bool is_list = PyList_CheckExact(value);
  if ((!is_list && !PyTuple_CheckExact(value)) || Py_SIZE(value) != *dims) return false;
  for (Py_ssize_t i = 0; i < *dims; i++) {
    PyObject* item = is_list ? PyList_GetItem(value, i) : PyTuple_GetItem(value, i);
    if (!(rank == 1 ? read(item, target) : read_leaves(item, dims + 1, rank - 1, read, target))) return false;
  }
  return true;
}

static bool read_bool(PyObject* leaf, filling* target) {
  *target->next++ = leaf == Py_True;
  return PyBool_Check(leaf);
}

static bool read_integer(PyObject* leaf, filling* target) {
  int overflow;
  if (!PyLong_CheckExact(leaf)) return false;
  int64_t number = *(int64_t*)target->next = PyLong_AsLongLongAndOverflow(leaf, &overflow);
  target->next += sizeof number;
  target->wide |= number != (int32_t)number;
  return !overflow;
}

static bool read_float(PyObject* leaf, filling* target) {
  int overflow = 0;
  double number;
  if (PyFloat_CheckExact(leaf)) number = PyFloat_AsDouble(leaf);
  else if (PyLong_CheckExact(leaf)) number = (double)PyLong_AsLongLongAndOverflow(leaf, &overflow);
  else return false;
  *(double*)target->next = number;
  target->next += sizeof number;
  target->wide |= !(fabs(number) <= FLT_MAX);
  return !overflow;
}

tfb_reading tfb_read_numbers(tfb_address value, const void* dims, int64_t rank, int64_t dtype, void* data) {
  filling target = {data, false};
  leaf_reader read = dtype == TF_BOOL ? read_bool : dtype == TF_INT64 ? read_integer : read_float;
  if (!read_leaves((PyObject*)value, dims, rank, read, &target)) return TFB_NOT_PLAIN;
  return target.wide ? TFB_WIDE : TFB_NARROW;
}

static bool read_string(PyObject* leaf, filling* target) {
  char* text = NULL;
  Py_ssize_t size;
  if (PyUnicode_CheckExact(leaf)) text = (char*)PyUnicode_AsUTF8AndSize(leaf, &size);
  else if (PyBytes_Check(leaf)) PyBytes_AsStringAndSize(leaf, &text, &size);
  if (!text) return false;
  TF_StringInit((TF_TString*)target->next);
  TF_StringCopy((TF_TString*)target->next, text, size);
  target->next += sizeof(TF_TString);
  return true;
}

/* TF_AllocateTensor would never free the strings that are too long to be stored inline. */
static void free_strings(void* data, size_t size, void* unused) {
  (void)unused;
  for (size_t i = 0; i < size / sizeof(TF_TString); i++) TF_StringDealloc((TF_TString*)data + i);
  free(data);
}

tfb_key tfb_from_strings(tfb_address value, bool is_flat, const void* dims, int64_t rank, int64_t count) {
  void* data;
  size_t size = count * sizeof(TF_TString);
  if (posix_memalign(&data, 64, size ? size : 1)) return fail_memory();
  filling target = {data, false};
  if (!read_leaves((PyObject*)value, is_flat ? &count : dims, is_flat ? 1 : rank, read_string, &target)) {
    PyErr_Clear(); /* of a str that UTF-8 cannot hold */
    free_strings(data, target.next - (char*)data, NULL);
    return TFB_NOT_PLAIN;
  }
  TF_Tensor* tensor = TF_NewTensor(TF_STRING, dims, rank, data, size, free_strings, NULL);
  return adopt_tensor(tensor, TF_STRING, rank, dims);
}

tfb_key tfb_read_strings(tfb_key key, void* objects, int64_t count) {
  TFE_TensorHandle* handle = tfb_handle(key);
  if (!handle) return fail_stale();
  TF_Status* status = take_status();
  TF_Tensor* tensor = TFE_TensorHandleResolve(handle, status);
  if (!tensor) return finish(status, 0);
  const TF_TString* item = TF_TensorData(tensor);
  for (PyObject** place = objects; count--; place++, item++) {
    PyObject* made = PyBytes_FromStringAndSize(TF_StringGetDataPointer(item), TF_StringGetSize(item));
    if (!made) {
      PyErr_Clear();
      TF_SetStatus(status, TF_RESOURCE_EXHAUSTED, "Out of memory for the strings of a tensor.");
      break;
    }
    Py_XDECREF(*place);
    *place = made;
  }
  TF_DeleteTensor(tensor);
  return finish(status, 0);
}
