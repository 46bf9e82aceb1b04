/* Two base classes, for what a method that is written in Python cannot do. */

static bool add_class(void* list, const char* name, PyType_Slot* methods) {
  PyType_Spec spec = {name, 0, 0, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, methods};
  PyObject* made = PyType_FromSpec(&spec);
  bool added = made && PyList_Append(list, made) == 0;
  Py_XDECREF(made);
  PyErr_Clear();
  return added;
}

/* The buffer protocol, which Python code can offer only from 3.12 on. The limited API declares this struct and
 * these numbers from 3.11 on, and they are the same in 3.10. */

typedef struct {
  void* data;
  PyObject* owner;
  Py_ssize_t size, item_size;
  int read_only, rank;
  const char* format;
  Py_ssize_t *shape, *strides, *suboffsets;
  void* internal;
} python_buffer;

enum { SLOT_GET_BUFFER = 1, SLOT_RELEASE_BUFFER = 2, BUFFER_MAX_RANK = 64 };
enum { WANTS_WRITING = 0x1, WANTS_FORMAT = 0x4, WANTS_SHAPE = 0x8, WANTS_STRIDES = 0x10, WANTS_FORTRAN = 0x40 };

typedef struct {
  TF_Tensor* tensor;
  Py_ssize_t shape_then_strides[];
} buffer_source;

static const char* buffer_format(int dtype) {
  switch (dtype) {
    case TF_BOOL: return "?";
    case TF_INT8: case TF_QINT8: return "b";
    case TF_UINT8: case TF_QUINT8: return "B";
    case TF_INT16: case TF_QINT16: return "h";
    case TF_UINT16: case TF_QUINT16: return "H";
    case TF_INT32: case TF_QINT32: return "i";
    case TF_UINT32: return "I";
    case TF_INT64: return sizeof(long) == 8 ? "l" : "q";
    case TF_UINT64: return sizeof(long) == 8 ? "L" : "Q";
    case TF_HALF: return "e";
    case TF_FLOAT: return "f";
    case TF_DOUBLE: return "d";
    case TF_COMPLEX64: return "Zf";
    case TF_COMPLEX128: return "Zd";
    default: return NULL;
  }
}

static int refuse_buffer(const char* reason) {
  PyErr_SetString(PyExc_BufferError, reason);
  return -1;
}

/* NumPy tries the buffer protocol first. On any error it discards the exception and falls back to __array__. So no
 * Python code may run in here: a KeyboardInterrupt raised in it would be lost. */
static int get_buffer(PyObject* self, python_buffer* view, int flags) {
  view->owner = NULL;
  PyObject* number = key_name ? PyObject_GetAttr(self, key_name) : NULL;
  if (!number) return refuse_buffer("This is no tensor.");
  slot* entry = find(PyLong_AsLongLong(number));
  Py_DECREF(number);
  if (!entry) return refuse_buffer("The tensor has been freed.");
  const layout* described = entry->layout;
  const char* format = buffer_format(described->dtype);
  int rank = described->rank, long_axes = 0;
  for (int i = 0; i < rank; i++) long_axes += described->dims[i] > 1;
  if (!format) return refuse_buffer("The buffer protocol has no format for this tensor's dtype. Use its numpy().");
  if (rank > BUFFER_MAX_RANK) return refuse_buffer("A buffer has at most 64 axes.");
  if (flags & WANTS_WRITING) return refuse_buffer("A tensor cannot be written to. Its numpy() is a copy that can.");
  if (flags & WANTS_FORTRAN && long_axes > 1 && described->size) return refuse_buffer("A tensor is in row-major order.");

  TF_Status* status = take_status();
  TF_Tensor* tensor = TFE_TensorHandleResolve(entry->handle, status);
  if (!tensor) refuse_buffer(TF_Message(status));
  TF_SetStatus(status, TF_OK, "");
  finish(status, 0);
  if (!tensor) return -1;
  buffer_source* source = malloc(sizeof *source + 2 * rank * sizeof(Py_ssize_t));
  if (!source) {
    TF_DeleteTensor(tensor);
    PyErr_NoMemory();
    return -1;
  }
  source->tensor = tensor;
  Py_ssize_t *shape = source->shape_then_strides, *strides = shape + rank;
  size_t item_size = TF_DataTypeSize(described->dtype), stride = item_size;
  for (int i = rank - 1; i >= 0; i--) {
    shape[i] = described->dims[i], strides[i] = stride;
    stride *= shape[i] ? shape[i] : 1;
  }
  Py_INCREF(self);
  *view = (python_buffer){
      .data = described->size ? TF_TensorData(tensor) : (void*)source, /* never NULL */
      .owner = self,
      .size = described->size * item_size,
      .item_size = item_size,
      .read_only = true,
      .rank = flags & WANTS_SHAPE ? rank : 1,
      .format = flags & WANTS_FORMAT ? format : NULL,
      .shape = flags & WANTS_SHAPE && rank ? shape : NULL,
      .strides = flags & WANTS_STRIDES && rank ? strides : NULL,
      .internal = source,
  };
  return 0;
}

static void release_buffer(PyObject* self, python_buffer* view) {
  (void)self;
  TF_DeleteTensor(((buffer_source*)view->internal)->tensor);
  free(view->internal);
}

bool tfb_buffer_class(void* list) {
  PyType_Slot methods[] = {{SLOT_GET_BUFFER, get_buffer}, {SLOT_RELEASE_BUFFER, release_buffer}, {0, NULL}};
  return add_class(list, "tfbind._native.bases.TensorBuffer", methods);
}

/* A context manager whose clean-up always runs. Python runs signal handlers on entering any Python function, so Ctrl-C
 * can end an __exit__ that is written in Python before its first line. */

static PyObject *enter_name, *leave_name;

/* Calls `_leave`, and preserves the pending exception. */
static PyObject* leave_after_error(PyObject* self) {
  PyObject *type, *value, *traceback;
  PyErr_Fetch(&type, &value, &traceback);
  Py_XDECREF(PyObject_CallMethodObjArgs(self, leave_name, NULL));
  PyErr_Restore(type, value, traceback);
  return NULL;
}

static PyObject* enter_scope(PyObject* self, PyObject* unused) {
  (void)unused;
  PyObject* result = PyObject_CallMethodObjArgs(self, enter_name, NULL);
  return result || PyErr_ExceptionMatches(PyExc_ValueError) ? result : leave_after_error(self);
}

static PyObject* exit_scope(PyObject* self, PyObject* exception) {
  (void)exception;
  PyObject* result = PyObject_CallMethodObjArgs(self, leave_name, NULL);
  return result ? result : leave_after_error(self);
}

bool tfb_scope_class(void* list) {
  static PyMethodDef definitions[] = {
      {"__enter__", enter_scope, METH_NOARGS, NULL}, {"__exit__", exit_scope, METH_VARARGS, NULL}, {NULL}};
  PyType_Slot methods[] = {{Py_tp_methods, definitions}, {0, NULL}};
  enter_name = PyUnicode_InternFromString("_enter"), leave_name = PyUnicode_InternFromString("_leave");
  return enter_name && leave_name && add_class(list, "tfbind._native.bases.Scope", methods);
}
