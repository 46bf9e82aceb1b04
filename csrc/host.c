/* Copying between tensors and the caller's memory. The caller has checked the dims. */

#include <sys/mman.h>

/* Fresh memory costs a fault per page, which for small pages is several times the copy itself. */
static void prefer_huge_pages(void* data, size_t size) {
#ifdef MADV_HUGEPAGE
  size_t skip = -(uintptr_t)data % 4096;
  if (size >= 4 * LARGE_TENSOR) madvise((char*)data + skip, (size - skip) / 4096 * 4096, MADV_HUGEPAGE);
#endif
}

static void copy_bytes(void* target, const void* source, size_t size) {
  WITHOUT_GIL_IF(size > LARGE_TENSOR)
  if (size) memcpy(target, source, size);
  END_WITHOUT_GIL
}

static tfb_key adopt_tensor(TF_Tensor* tensor, int dtype, int rank, const int64_t* dims) {
  TF_Status* status = take_status();
  TFE_TensorHandle* handle = TFE_NewTensorHandle(tensor, status);
  TF_DeleteTensor(tensor);
  tfb_key failure = finish(status, 0);
  return failure ? failure : adopt_as(handle, dtype, rank, dims);
}

tfb_key tfb_from_memory(int64_t dtype, const void* dims, int64_t rank, const void* data, int64_t size) {
  TF_Tensor* tensor = TF_AllocateTensor(dtype, dims, rank, size);
  if (!tensor) return fail(TF_INVALID_ARGUMENT, "The data is too short for its shape.");
  void* target = TF_TensorData(tensor);
  if (size && !target) {
    TF_DeleteTensor(tensor);
    return fail_memory();
  }
  prefer_huge_pages(target, size);
  copy_bytes(target, data, size);
  return adopt_tensor(tensor, dtype, rank, dims);
}

tfb_key tfb_read(tfb_key key, void* target, size_t size) {
  TFE_TensorHandle* handle = tfb_handle(key);
  if (!handle) return fail_stale();
  TF_Status* status = take_status();
  TF_Tensor* tensor = TFE_TensorHandleResolve(handle, status);
  if (tensor) {
    if (TF_TensorByteSize(tensor) < size) TF_SetStatus(status, TF_INTERNAL, "The tensor has no data.");
    else copy_bytes(target, TF_TensorData(tensor), size);
    TF_DeleteTensor(tensor);
  }
  return finish(status, 0);
}

#define FEW_VALUES 8

/* Reads a few integers, such as a shape. Returns their count, or -1 for any other tensor. */
static int read_sizes(const slot* input, int64_t* values) {
  int32_t narrow[FEW_VALUES];
  int64_t count = input->layout->size;
  bool wide = input->layout->dtype == TF_INT64;
  if (count > FEW_VALUES || (!wide && input->layout->dtype != TF_INT32)) return -1;
  tfb_key failure = wide ? tfb_read(input->key, values, count * 8) : tfb_read(input->key, narrow, count * 4);
  if (failure) {
    TF_DeleteStatus((TF_Status*)(intptr_t)-failure);
    return -1;
  }
  for (int i = 0; i < count && !wide; i++) values[i] = narrow[i];
  return count;
}
