/* The elements of a string tensor. Only the size of the struct is ours to know. */

typedef struct TF_TString {
  uint64_t opaque[3];
} TF_TString;

void TF_StringInit(TF_TString *t);
void TF_StringCopy(TF_TString *dst, const char *src, size_t size);
const char *TF_StringGetDataPointer(const TF_TString *tstr);
size_t TF_StringGetSize(const TF_TString *tstr);
void TF_StringDealloc(TF_TString *tstr);
