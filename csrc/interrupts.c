/* Getting Ctrl-C to the main thread. */

#include <pthread.h>
#include <signal.h>

/* Makes the context with signals blocked, so that its threads inherit the mask. If another thread receives a signal,
 * Python may miss it until the main thread next gives up the GIL, which a loop of small ops never does. */
TFE_Context* tfb_new_context(const TFE_ContextOptions* options, TF_Status* status) {
  sigset_t blocked, before;
  TFE_Context* made;
  sigemptyset(&blocked);
  sigaddset(&blocked, SIGINT), sigaddset(&blocked, SIGTERM), sigaddset(&blocked, SIGALRM);
  WITHOUT_GIL_IF(true)
  pthread_sigmask(SIG_BLOCK, &blocked, &before);
  made = TFE_NewContext(options, status);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  END_WITHOUT_GIL
  return made;
}

/* For a Ctrl-C that a finalizer has swallowed. */
void tfb_interrupt_thread(unsigned long thread) { PyThreadState_SetAsyncExc(thread, PyExc_KeyboardInterrupt); }
