/* Keeping the ops of finalizers out of the function that a thread is tracing.
 *
 * The garbage collector may run finalizers at any allocation. This is its callback. It is in C because a Ctrl-C during
 * the collection would be raised inside a Python callback, and be lost. */

static PyObject* set_aside; /* what the collecting thread had before; collections do not overlap */

static bool is_function(PyObject* graph) {
  PyObject* answer = graph == Py_None ? NULL : PyObject_GetAttrString(graph, "building_function");
  Py_XDECREF(answer);
  return answer == Py_True;
}

/* Saves the thread's `state` and overwrites it with `eager`. The graph becomes the nearest enclosing one that is not a
 * function's, or None. */
static void leave_functions(PyObject* state, PyObject* eager) {
  PyObject *graph = PyDict_GetItemString(state, "graph"), *name, *value;
  if (!graph || !is_function(graph) || !(set_aside = PyDict_New())) return;
  for (Py_ssize_t at = 0; PyDict_Next(eager, &at, &name, &value);) {
    PyObject* before = PyDict_GetItem(state, name);
    PyDict_SetItem(set_aside, name, before ? before : value);
  }
  for (Py_INCREF(graph); graph && is_function(graph);) {
    PyObject* outer = PyObject_GetAttrString(graph, "outer_graph");
    Py_DECREF(graph);
    graph = outer;
  }
  if (graph && PyDict_Update(state, eager) == 0) PyDict_SetItemString(state, "graph", graph);
  Py_XDECREF(graph);
}

static PyObject* around_collection(PyObject* settings, PyObject* args) {
  PyObject *phase, *info;
  if (!PyArg_ParseTuple(args, "UO", &phase, &info)) return NULL;
  PyObject* state = PyObject_GetAttrString(PyTuple_GetItem(settings, 0), "__dict__");
  if (!state) return NULL;
  bool starts = PyUnicode_CompareWithASCIIString(phase, "start") == 0;
  if (set_aside && !starts) PyDict_Update(state, set_aside);
  Py_CLEAR(set_aside);
  if (starts) leave_functions(state, PyTuple_GetItem(settings, 1));
  Py_DECREF(state);
  return PyErr_Occurred() ? NULL : Py_BuildValue("");
}

bool tfb_shield_traces(void* callbacks, void* settings) {
  static PyMethodDef definition = {"tfbind_shield_traces", around_collection, METH_VARARGS};
  PyObject* callback = PyCFunction_New(&definition, settings);
  bool added = callback && PyList_Insert(callbacks, 0, callback) == 0;
  Py_XDECREF(callback);
  PyErr_Clear();
  return added;
}
