/* The sizes of threads' stacks. */

#include <pthread.h>

int64_t tfb_default_stack(void) {
  pthread_attr_t attributes;
  size_t size = 0;
  if (pthread_attr_init(&attributes)) return 0;
  pthread_attr_getstacksize(&attributes, &size);
  pthread_attr_destroy(&attributes);
  return size;
}

int64_t tfb_free_stack(void) {
  static __thread void* end; /* kept, since for the main thread the answer is read from /proc */
  pthread_attr_t attributes;
  size_t size;
  if (!end && !pthread_getattr_np(pthread_self(), &attributes)) {
    pthread_attr_getstack(&attributes, &end, &size);
    pthread_attr_destroy(&attributes);
  }
  return end ? (char*)__builtin_frame_address(0) - (char*)end : tfb_default_stack();
}
