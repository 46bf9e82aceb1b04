/* Reading nested Python lists, and making Python's bytes.
 *
 * Only plain values are read here: rectangular lists and tuples of one kind of built-in scalar. Python chooses the
 * dtype, converts all other values and reports errors. No Python code runs meanwhile, so no list can change. */

#include <float.h>
#include <math.h>

const char* PyUnicode_AsUTF8AndSize(PyObject* text, Py_ssize_t* size); /* in the stable ABI since 3.10 */

typedef struct {
  char* next;
  int dtype;
  PyTypeObject* kin; /* a type of NumPy's scalars that counts as plain too */
} filling;

static inline bool read_string(const char* text, size_t size, filling* target) {
  TF_StringInit((TF_TString*)target->next);
  TF_StringCopy((TF_TString*)target->next, text, size);
  target->next += sizeof(TF_TString);
  return true;
}

static inline bool read_text(PyObject* leaf, filling* target) {
  char* text = NULL;
  Py_ssize_t size;
  if (PyUnicode_CheckExact(leaf) || PyUnicode_Check(leaf)) text = (char*)PyUnicode_AsUTF8AndSize(leaf, &size);
  else if (PyBytes_Check(leaf)) PyBytes_AsStringAndSize(leaf, &text, &size);
  return text && read_string(text, size, target);
}

#define PUT(type, value) (*(type*)target->next = (value), target->next += sizeof(type), true)

/* False, perhaps with an exception set, unless the leaf is plain and in the range of the dtype. */
static inline __attribute__((always_inline)) bool read_leaf(PyObject* leaf, filling* target) {
  int dtype = target->dtype, overflow = 0;
  if (dtype == TF_STRING) return read_text(leaf, target);
  if (dtype == TF_BOOL) return PyBool_Check(leaf) && PUT(bool, leaf == Py_True);
  bool is_kin = Py_TYPE(leaf) == target->kin;
  if (dtype == TF_INT32 || dtype == TF_INT64) {
    if (!PyLong_CheckExact(leaf) && !is_kin) return false;
    int64_t whole = PyLong_AsLongLongAndOverflow(leaf, &overflow);
    if (overflow || (whole == -1 && PyErr_Occurred())) return false;
    return dtype == TF_INT64 ? PUT(int64_t, whole) : whole == (int32_t)whole && PUT(int32_t, whole);
  }
  double number;
  if (PyFloat_CheckExact(leaf) || is_kin) number = PyFloat_AsDouble(leaf);
  else if (PyLong_CheckExact(leaf)) number = (double)PyLong_AsLongLongAndOverflow(leaf, &overflow);
  else return false;
  if (overflow || (number == -1 && PyErr_Occurred())) return false;
  if (dtype == TF_DOUBLE) return PUT(double, number);
  return !(fabs(number) > FLT_MAX && isfinite(number)) && PUT(float, number);
}

static bool read_leaves(PyObject* value, const int64_t* dims, int rank, filling* target) {
  if (!rank) return read_leaf(value, target);
  bool is_list = PyList_CheckExact(value);
  if ((!is_list && !PyTuple_CheckExact(value)) || Py_SIZE(value) != *dims) return false;
  PyObject* (*item)(PyObject*, Py_ssize_t) = is_list ? PyList_GetItem : PyTuple_GetItem;
  Py_ssize_t at = 0, size = *dims;
  if (rank > 1) {
    while (at < size && read_leaves(item(value, at), dims + 1, rank - 1, target)) at++;
    return at == size;
  }
  filling row = *target; /* a copy stays in registers */
  while (at < size && read_leaf(item(value, at), &row)) at++;
  *target = row;
  return at == size;
}

/* TF_AllocateTensor would never free the strings that are too long to be stored inline. */
static void free_strings(void* data, size_t size, void* unused) {
  (void)unused;
  for (size_t i = 0; i < size / sizeof(TF_TString); i++) TF_StringDealloc((TF_TString*)data + i);
  free(data);
}

/* Takes `data`, which has been filled up to `end`. */
static tfb_key adopt_strings(bool is_read, char* data, char* end, const int64_t* dims, int rank) {
  if (is_read) {
    TF_Tensor* tensor = TF_NewTensor(TF_STRING, dims, rank, data, end - data, free_strings, NULL);
    return adopt_tensor(tensor, TF_STRING, rank, dims);
  }
  PyErr_Clear(); /* the error from a str that cannot be encoded as UTF-8 */
  free_strings(data, end - data, NULL);
  return TFB_NOT_PLAIN;
}

static char* allocate_strings(int64_t count) {
  void* data;
  if (posix_memalign(&data, 64, count * sizeof(TF_TString) + 1)) return NULL;
  prefer_huge_pages(data, count * sizeof(TF_TString));
  return data;
}

tfb_key tfb_from_nested(tfb_address value, tfb_address kin, int64_t dtype, const void* dims, int64_t rank, int64_t count) {
  size_t size = count * TF_DataTypeSize(dtype);
  TF_Tensor* tensor = dtype == TF_STRING ? NULL : TF_AllocateTensor(dtype, dims, rank, size);
  char* data = dtype == TF_STRING ? allocate_strings(count) : tensor ? TF_TensorData(tensor) : NULL;
  if (data) prefer_huge_pages(data, size);
  filling target = {data, dtype, (PyTypeObject*)kin};
  bool is_read = data && read_leaves((PyObject*)value, dims, rank, &target);
  if (dtype == TF_STRING) return adopt_strings(is_read, data, target.next, dims, rank);
  if (is_read) return adopt_tensor(tensor, dtype, rank, dims);
  PyErr_Clear();
  if (tensor) TF_DeleteTensor(tensor);
  return TFB_NOT_PLAIN;
}

/* An item of NumPy's kind S or U is padded with zeros. */
static bool read_padded(const char* item, size_t size, size_t unit, filling* target) {
  while (size && !item[size - 1]) size--;
  if (unit == 1) return read_string(item, size, target);
  PyObject* text = PyUnicode_FromWideChar((const wchar_t*)item, (size + unit - 1) / unit);
  bool is_read = text && read_text(text, target);
  Py_XDECREF(text);
  return is_read;
}

_Static_assert(sizeof(wchar_t) == 4, "NumPy's text has four bytes for each character");

tfb_key tfb_from_strings(const char* items, int kind, int64_t item_size, const void* dims, int64_t rank, int64_t count) {
  char* data = allocate_strings(count);
  if (!data) return fail_memory();
  filling target = {data};
  bool is_read = true;
  for (; count-- && is_read; items += item_size) {
    if (kind != 'O') is_read = read_padded(items, item_size, kind == 'S' ? 1 : 4, &target);
    else is_read = *(PyObject**)items && read_text(*(PyObject**)items, &target);
  }
  return adopt_strings(is_read, data, target.next, dims, rank);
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
