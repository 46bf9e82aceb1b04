/* Ops that return a view of their input's memory, perhaps with another shape. Without the runtime's dispatch they take
 * a fraction of the time. Only plain cases are done here: the kernel is the fallback, and reports errors. */

typedef enum { NO_VIEW, SAME, RESHAPE, EXPAND_DIMS } view;

static view view_named(const char* name) {
  if (!strcmp(name, "Identity") || !strcmp(name, "StopGradient")) return SAME;
  return !strcmp(name, "Reshape") ? RESHAPE : !strcmp(name, "ExpandDims") ? EXPAND_DIMS : NO_VIEW;
}

/* These two fill in `dims`, and return the rank or -1. */
static int reshaped(const layout* input, const slot* shape, int64_t* dims) {
  int64_t known = 1;
  int rank = shape->layout->rank == 1 ? read_sizes(shape, dims) : -1, open = -1;
  for (int i = 0; i < rank; i++) {
    if (dims[i] == -1 && open < 0) open = i;
    else if (dims[i] < 1 || dims[i] > input->size / known) return -1;
    else known *= dims[i];
  }
  if (open >= 0) known *= dims[open] = input->size / known;
  return known == input->size ? rank : -1;
}

static int expanded(const layout* input, const slot* where, int64_t* dims) {
  int rank = input->rank + 1;
  if (rank > FEW_VALUES || where->layout->rank || read_sizes(where, dims) < 0) return -1;
  int64_t axis = dims[0] < 0 ? dims[0] + rank : dims[0];
  if (axis < 0 || axis >= rank) return -1;
  for (int i = 0; i < rank; i++) dims[i] = i == axis ? 1 : input->dims[i - (i > axis)];
  return rank;
}

/* To infer a -1 when it reshapes an empty tensor, the kernel multiplies the tensor's nonzero sizes, and aborts if that
 * overflows. A shape that is too long to read here counts as having a -1. */
static bool overflows(const layout* input, const slot* shape) {
  double product = 1;
  int64_t dims[FEW_VALUES];
  for (int i = 0; i < input->rank; i++) product *= input->dims[i] ? input->dims[i] : 1;
  int rank = product < 0x1p63 ? 0 : read_sizes(shape, dims);
  while (rank > 0 && dims[rank - 1] != -1) rank--;
  return rank;
}

/* Returns 0 where the kernel is needed. */
static tfb_key viewed(view kind, slot* const* inputs, int count) {
  const layout* input = inputs[0]->layout;
  if (count != (kind == SAME ? 1 : 2) || !input->size || !TF_DataTypeSize(input->dtype)) return 0;
  int64_t dims[FEW_VALUES];
  int rank = kind == SAME ? input->rank : (kind == RESHAPE ? reshaped : expanded)(input, inputs[1], dims);
  if (rank < 0) return 0;

  TF_Status* status = take_status();
  TF_Tensor* tensor = TFE_TensorHandleResolve(inputs[0]->handle, status);
  if (tensor && kind != SAME) {
    TF_Tensor* source = tensor;
    if ((tensor = TF_AllocateTensor(input->dtype, (int64_t[]){0}, 1, 0)))
      TF_TensorBitcastFrom(source, input->dtype, tensor, dims, rank, status);
    TF_DeleteTensor(source);
  }
  bool done = tensor && TF_GetCode(status) == TF_OK;
  TF_SetStatus(status, TF_OK, "");
  finish(status, 0);
  if (done) return adopt_tensor(tensor, input->dtype, rank, kind == SAME ? input->dims : dims);
  if (tensor) TF_DeleteTensor(tensor);
  return 0;
}
