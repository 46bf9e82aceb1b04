/* From tensorflow/c/eager/c_api_experimental.h */

void TFE_ContextSetLogDevicePlacement(TFE_Context* ctx, unsigned char enable, TF_Status* status);
