/* A reshape gives other sizes to the same memory, which takes a quarter of the time without an op. */

/* Returns 0 for all but the plainest case. The kernel does the rest, and words the errors. */
static tfb_key reshaped(const slot* input, const slot* shape) {
  int64_t dims[FEW_VALUES], known = 1, size = input->layout->size;
  int dtype = input->layout->dtype, open = -1;
  int rank = shape->layout->rank == 1 ? read_sizes(shape, dims) : -1;
  if (rank < 0 || !size || !TF_DataTypeSize(dtype)) return 0;
  for (int i = 0; i < rank; i++) {
    if (dims[i] == -1 && open < 0) open = i;
    else if (dims[i] < 1 || dims[i] > size / known) return 0;
    else known *= dims[i];
  }
  if (open >= 0) known *= dims[open] = size / known;
  if (known != size) return 0;

  TF_Status* status = take_status();
  TF_Tensor* source = TFE_TensorHandleResolve(input->handle, status);
  TF_Tensor* result = source ? TF_AllocateTensor(dtype, (int64_t[]){0}, 1, 0) : NULL;
  if (result) TF_TensorBitcastFrom(source, dtype, result, dims, rank, status);
  if (source) TF_DeleteTensor(source);
  bool done = result && TF_GetCode(status) == TF_OK;
  TF_SetStatus(status, TF_OK, "");
  finish(status, 0);
  if (done) return adopt_tensor(result, dtype, rank, dims);
  if (result) TF_DeleteTensor(result);
  return 0;
}
