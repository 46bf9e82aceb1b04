/* Reads a small tensor from a checkpoint in one call. Five C API calls from Python would cost more than the read. */

bool tfb_copy_from_checkpoint(TF_CheckpointReader* reader, const char* name, void* target, size_t size) {
  TF_Status* status = take_status();
  TF_Tensor* tensor = TF_CheckpointReaderGetTensor(reader, name, status);
  bool fits = tensor && TF_TensorByteSize(tensor) == size;
  if (fits) memcpy(target, TF_TensorData(tensor), size);
  if (tensor) TF_DeleteTensor(tensor);
  tfb_key failure = finish(status, 0);
  if (failure) TF_DeleteStatus((TF_Status*)(intptr_t)-failure);
  return fits;
}
