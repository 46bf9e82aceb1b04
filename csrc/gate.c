/* The gate's way for an eager op: from Python's tensors to the runtime, into the logs of the active tapes, and
 * back to new tensors. All else is handed to _dispatch/gate.py. These are Python functions, not cffi's, so
 * that no Python runs between a handle's birth and its owner's. */

#include <time.h>

static PyObject *thread_state, *eager_tensor, *build_op, *recover_op, *recover_run, *checked_key;
static PyObject *graph_name, *logs_name, *address_name, *structure_name;

static PyObject* observer; /* a profiler's function of a plan and two times, or NULL */

static int64_t nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

/* Passes on the result of an op that began at `start`, after telling the observer. */
static PyObject* observed(PyObject* result, PyObject* plan, int64_t start) {
  if (!start || !result || !observer) return result;
  PyObject* function = Py_NewRef(observer);
  PyObject* answer = PyObject_CallFunction(function, "OLL", plan, (long long)start, (long long)nanoseconds());
  if (!answer) Py_CLEAR(result);
  Py_XDECREF(answer);
  Py_DECREF(function);
  return result;
}

static PyObject* gate_observe(PyObject* unused, PyObject* function) {
  PyObject* before = observer;
  observer = function == Py_None ? NULL : Py_NewRef(function);
  Py_XDECREF(before);
  return Py_NewRef(Py_None);
}

static tfb_key apply(tfb_plan* plan, const tfb_key* inputs, int count, tfb_key* outputs, tfb_log** logs) {
  if (!logs) return TFB_ASK;
  for (tfb_log** log = logs; *log && plan->outputs; log++)
    if (judge(*log, plan, inputs, count) == ASK) return TFB_ASK;
  tfb_key first = run_any(plan, inputs, count, outputs);
  for (tfb_log** log = logs; first > 0 && *log; log++) {
    if (tfb_log_op(*log, plan, inputs, count, outputs)) continue;
    for (int i = 0; i < plan->outputs; i++) tfb_release(outputs[i]);
    return fail(TF_RESOURCE_EXHAUSTED, "The tape has no room for this op, or was changed while it ran.");
  }
  return first;
}

/* An attribute that is an int of at least 0, or else -1 with an exception set. */
static int64_t number_in(PyObject* owner, PyObject* name) {
  PyObject* found = PyObject_GetAttr(owner, name);
  int64_t number = found ? PyLong_AsLong(found) : -1;
  Py_XDECREF(found);
  return number;
}

/* The key of an eager tensor, or else 0. */
static tfb_key key_of(PyObject* value) {
  tfb_key key = (PyObject*)Py_TYPE(value) == eager_tensor ? number_in(value, key_name) : 0;
  if (key < 0) PyErr_Clear();
  return key < 0 ? 0 : key;
}

/* Takes ownership of the key, also when it fails. */
static PyObject* owner_of(tfb_key key) {
  PyObject* number = key >> TFB_LAYOUT_SHIFT ? PyLong_FromLong(key) : PyObject_CallFunction(checked_key, "l", key);
  PyObject* tensor = number ? PyType_GenericAlloc((PyTypeObject*)eager_tensor, 0) : NULL;
  if (tensor && PyObject_SetAttr(tensor, key_name, number) < 0) Py_CLEAR(tensor);
  if (!tensor) tfb_release(key);
  Py_XDECREF(number);
  return tensor;
}

static PyObject* owners_of(const tfb_key* keys, int count) {
  PyObject* tensors = PyList_New(count);
  for (int i = 0; i < count; i++) {
    PyObject* tensor = tensors ? owner_of(keys[i]) : (tfb_release(keys[i]), NULL);
    if (tensor) PyList_SetItem(tensors, i, tensor);
    else Py_CLEAR(tensors);
  }
  return tensors;
}

/* Gives the list of outputs, or if `bare` the only one. NULL means `*failure`, or an exception if that is 0. */
static PyObject* call_plan(tfb_plan* plan, PyObject* inputs, tfb_log** logs, bool bare, tfb_key* failure) {
  PyObject *given = PySequence_Tuple(inputs), *result = NULL;
  if (!given) return NULL;
  Py_ssize_t count = PyTuple_Size(given), total = count + plan->bound_count;
  tfb_key few[2 * ON_STACK];
  tfb_key* keys = total + plan->outputs <= 2 * ON_STACK ? few : malloc((total + plan->outputs) * sizeof *keys);
  if (!keys) *failure = fail_memory();
  for (Py_ssize_t i = 0; i < count && !*failure; i++) {
    PyObject* item = PyTuple_GetItem(given, i);
    if (!(keys[i] = PyLong_CheckExact(item) ? PyLong_AsLong(item) : key_of(item))) *failure = TFB_NOT_EAGER;
  }
  if (!*failure) {
    for (int i = 0; i < plan->bound_count; i++) keys[count + i] = plan->bound[i];
    tfb_key first = apply(plan, keys, total, keys + total, logs);
    if (first < 0) *failure = first;
    else result = bare ? owner_of(first) : owners_of(keys + total, plan->outputs - plan->dropped);
  }
  if (keys != few) free(keys);
  Py_DECREF(given);
  return result;
}

static PyObject* gate_execute(PyObject* unused, PyObject* const* args, Py_ssize_t count) {
  if (count < 2 || count > 3) return PyErr_Format(PyExc_TypeError, "execute takes a plan, inputs and a name.");
  PyObject* graph = PyObject_GetAttr(thread_state, graph_name);
  if (!graph) return NULL;
  Py_DECREF(graph);
  if (graph != Py_None)
    return PyObject_CallFunctionObjArgs(build_op, args[0], args[1], count == 3 ? args[2] : Py_None, NULL);
  int64_t address = number_in(args[0], address_name), logs = address < 0 ? -1 : number_in(thread_state, logs_name);
  if (logs < 0) return NULL;
  tfb_plan* plan = (tfb_plan*)address;
  tfb_key failure = 0;
  int64_t start = observer ? nanoseconds() : 0;
  PyObject* outputs = call_plan(plan, args[1], (tfb_log**)logs, plan->result == TFB_ONE_TENSOR, &failure);
  outputs = observed(outputs, args[0], start);
  if (failure) return PyObject_CallFunction(recover_op, "lOO", failure, args[0], args[1]);
  if (!outputs || plan->result == TFB_ONE_TENSOR) return outputs;
  PyObject* result = plan->result == TFB_NOTHING ? Py_NewRef(Py_None)
                                                 : PyObject_CallMethodObjArgs(args[0], structure_name, outputs, NULL);
  Py_DECREF(outputs);
  return result;
}

static PyObject* gate_run(PyObject* unused, PyObject* const* args, Py_ssize_t count) {
  if (count != 2) return PyErr_Format(PyExc_TypeError, "run takes a plan and inputs.");
  int64_t address = number_in(args[0], address_name);
  if (address < 0) return NULL;
  tfb_key failure = 0;
  int64_t start = observer ? nanoseconds() : 0;
  PyObject* outputs = call_plan((tfb_plan*)address, args[1], (tfb_log*[]){NULL}, false, &failure);
  outputs = observed(outputs, args[0], start);
  return failure ? PyObject_CallFunction(recover_run, "lOO", failure, args[0], args[1]) : outputs;
}

static PyObject* gate_layouts(PyObject* unused, PyObject* values) {
  PyObject *given = PySequence_Tuple(values), *numbers = given ? PyTuple_New(PyTuple_Size(given)) : NULL;
  for (Py_ssize_t i = 0; numbers && numbers != Py_None && i < PyTuple_Size(given); i++) {
    int64_t layout = key_of(PyTuple_GetItem(given, i)) >> TFB_LAYOUT_SHIFT;
    PyObject* number = layout ? PyLong_FromLong(layout) : NULL;
    if (number) PyTuple_SetItem(numbers, i, number);
    else Py_DECREF(numbers), numbers = layout ? NULL : Py_NewRef(Py_None);
  }
  Py_XDECREF(given);
  return numbers;
}

void tfb_define_gate(void* module) {
  static PyMethodDef functions[] = {{"execute", (PyCFunction)gate_execute, METH_FASTCALL},
                                    {"run", (PyCFunction)gate_run, METH_FASTCALL},
                                    {"layouts", gate_layouts, METH_O},
                                    {"observe", gate_observe, METH_O},
                                    {NULL}};
  thread_state = checked(PyObject_GetAttrString(module, "local"));
  eager_tensor = checked(PyObject_GetAttrString(module, "EagerTensor"));
  checked_key = checked(PyObject_GetAttrString(module, "checked_key"));
  build_op = checked(PyObject_GetAttrString(module, "_build"));
  recover_op = checked(PyObject_GetAttrString(module, "_recover"));
  recover_run = checked(PyObject_GetAttrString(module, "_run_otherwise"));
  graph_name = checked(PyUnicode_InternFromString("graph"));
  logs_name = checked(PyUnicode_InternFromString("logs"));
  address_name = checked(PyUnicode_InternFromString("address"));
  structure_name = checked(PyUnicode_InternFromString("structure"));
  if (PyModule_AddFunctions(module, functions) < 0) checked(NULL);
}
