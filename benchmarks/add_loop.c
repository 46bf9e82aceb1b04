/* `a + a` on four floats, `count` times, in a plain loop over the C API with one reused op. */

#include <stdlib.h>

#include "tensorflow/c/eager/c_api.h"

/* Its header does not compile as C. */
void TFE_OpReset(TFE_Op* op, const char* name, const char* device, TF_Status* status);

void add_loop(int count) {
  static TF_Status* status;
  static TFE_TensorHandle* a;
  static TFE_Op* op;
  if (!status) {
    status = TF_NewStatus();
    TF_Tensor* tensor = TF_AllocateTensor(TF_FLOAT, (int64_t[]){4}, 1, 4 * sizeof(float));
    for (int i = 0; i < 4; i++) ((float*)TF_TensorData(tensor))[i] = (float)i;
    a = TFE_NewTensorHandle(tensor, status);
    op = TFE_NewOp(TFE_NewContext(TFE_NewContextOptions(), status), "AddV2", status);
  }
  for (int i = 0; i < count; i++) {
    TFE_TensorHandle* sum;
    int outputs = 1;
    TFE_OpReset(op, "AddV2", NULL, status);
    TFE_OpAddInput(op, a, status);
    TFE_OpAddInput(op, a, status);
    TFE_Execute(op, &sum, &outputs, status);
    if (TF_GetCode(status) != TF_OK) abort();
    TFE_DeleteTensorHandle(sum);
  }
}
