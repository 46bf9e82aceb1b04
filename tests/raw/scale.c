/* A custom op against TensorFlow's C kernel API. It declares what it uses, so it needs no headers. */
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

void *TF_NewStatus(void), *TF_NewOpDefinitionBuilder(const char*), *TF_TensorData(void*);
void TF_DeleteStatus(void*), TF_DeleteTensor(void*), TF_RegisterOpDefinition(void*, void*);
void TF_OpDefinitionBuilderAddInput(void*, const char*), TF_OpDefinitionBuilderAddOutput(void*, const char*);
void TF_OpDefinitionBuilderAddAttr(void*, const char*), TF_GetInput(void*, int, void**, void*);
void TF_OpKernelConstruction_GetAttrFloat(void*, const char*, float*, void*);
void* TF_NewKernelBuilder(const char*, const char*, void* (*)(void*), void (*)(void*, void*), void (*)(void*));
void TF_RegisterKernelBuilder(const char*, void*, void*);
void* TF_AllocateOutput(void*, int, int, const int64_t*, int, size_t, void*);
int64_t TF_TensorElementCount(void*);

static void* create(void* construction) {
  void* status = TF_NewStatus();
  float* factor = malloc(sizeof *factor);
  TF_OpKernelConstruction_GetAttrFloat(construction, "factor", factor, status);
  TF_DeleteStatus(status);
  return factor;
}

static void compute(void* factor, void* context) {
  void *status = TF_NewStatus(), *input;
  TF_GetInput(context, 0, &input, status);
  int64_t count = TF_TensorElementCount(input);
  void* output = TF_AllocateOutput(context, 0, 1 /* float */, &count, 1, count * sizeof(float), status);
  float *from = TF_TensorData(input), *to = TF_TensorData(output);
  for (int64_t i = 0; i < count; i++) to[i] = from[i] * *(float*)factor;
  TF_DeleteTensor(input);
  TF_DeleteTensor(output);
  TF_DeleteStatus(status);
}

__attribute__((constructor)) static void register_op(void) {
  void *status = TF_NewStatus(), *op = TF_NewOpDefinitionBuilder("ScaleVector");
  TF_OpDefinitionBuilderAddInput(op, "values: float");
  TF_OpDefinitionBuilderAddOutput(op, "scaled: float");
  TF_OpDefinitionBuilderAddAttr(op, "factor: float = 2.0");
  TF_RegisterOpDefinition(op, status);
  TF_RegisterKernelBuilder("ScaleVector", TF_NewKernelBuilder("ScaleVector", "CPU", create, compute, free), status);
  TF_DeleteStatus(status);
}
