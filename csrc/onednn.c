/* Keeping oneDNN's rewriting away from our ops, in a process where `tensorflow` has loaded with it on.
 *
 * The runtime calls IsMKLEnabled() to decide whether to rewrite. Those calls are redirected to a function that returns
 * false while the thread runs our ops, so TensorFlow's own ops are unaffected. */

static bool (*onednn_is_on)(void);
static __thread bool works_for_us;

static bool onednn_is_on_for_thread(void) { return !works_for_us && onednn_is_on(); }

static redirection onednn_questions = {"_ZN10tensorflow12IsMKLEnabledEv", (void*)onednn_is_on_for_thread};

/* IsMKLEnabled() caches its answer at the first call, so this must run right after the library is loaded. */
static void avoid_rewriting(void* library) {
  onednn_is_on = dlsym(library, onednn_questions.symbol);
  if (onednn_is_on && onednn_is_on()) redirect(&onednn_questions);
}

void tfb_work_for_us(bool ours) { works_for_us = ours; }

tfb_rewriting tfb_onednn_rewriting(void) {
  if (!onednn_is_on || !onednn_is_on()) return TFB_REWRITING_OFF;
  return onednn_questions.count ? TFB_REWRITING_AVOIDED : TFB_REWRITING_ON;
}

void tfb_allow_rewriting(void) { restore(&onednn_questions); }
