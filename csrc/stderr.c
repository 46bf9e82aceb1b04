/* A filter for the messages that the library logs. tfbind/_native/log.py says why, and gives the rules.
 *
 * The library logs from threads that must not wait for the GIL, so the filter is C. */

#include <stdarg.h>

static FILE *stand_in, *real_stderr;
static char* log_rules;    /* lines of a digit and a phrase */
static int level_at_load; /* the user's log level, saved because ours replaces it in the environment during loading */
static bool is_loading;

/* 0 for information up to 3 for a fatal error, or -1 if this is not the start of a message.
 * Abseil begins one with "W0131 12:", and older libraries with "2024-01-31 12:00:00.000000: W ". */
static int severity_of(const char* text, size_t size) {
  static const char letters[] = "IWEF", preamble[] = "WARNING: All log messages before absl::";
  if (size >= sizeof preamble && !memcmp(text, preamble, sizeof preamble - 1)) return 0;
  if (size < 30) return -1;
  char letter = text[5] == ' ' && text[8] == ':' ? text[0] : text[13] == ':' && text[26] == ':' ? text[28] : 0;
  const char* found = memchr(letters, letter, 4);
  return found ? found - letters : -1;
}

static int wanted_level(void) {
  const char* level = getenv("TF_CPP_MIN_LOG_LEVEL");
  return level && *level ? atoi(level) : !getenv("TF_CPP_VMODULE") && !getenv("TF_CPP_MAX_VLOG_LEVEL");
}

static bool is_shown(const char* text, size_t size) {
  int severity = severity_of(text, size);
  if (severity < 0 || severity == 3) return true;
  const char* end = memchr(text, '\n', size);
  if (end) size = end - text;
  for (const char* rule = log_rules; (end = strchr(rule, '\n')); rule = end + 1)
    if (memmem(text, size, rule + 1, end - rule - 1)) {
      if (*rule == '0' || *rule - '0' > severity) severity = *rule - '0';
      break;
    }
  return severity >= (is_loading ? level_at_load : wanted_level());
}

static size_t fwrite_filtered(const void* data, size_t size, size_t count, FILE* stream) {
  if (stream == stand_in) stream = stderr; /* older libraries keep the stream of their first message */
  return stream != stderr || is_shown(data, size * count) ? fwrite(data, size, count, stream) : count;
}

static int fprintf_filtered(FILE* stream, const char* format, ...) {
  char* text;
  va_list arguments;
  va_start(arguments, format);
  int size = vasprintf(&text, format, arguments);
  va_end(arguments);
  if (size < 0) return size;
  if (fwrite_filtered(text, 1, size, stream) < (size_t)size) size = -1;
  free(text);
  return size;
}

static redirection fwrites = {"fwrite", (void*)fwrite_filtered}, fprintfs = {"fprintf", (void*)fprintf_filtered};

/* A libstdc++ that loads with the library keeps this stream as std::cerr, to which `print` writes. */
static ssize_t write_stand_in(void* unused, const char* text, size_t size) {
  return !is_loading || is_shown(text, size) ? fwrite(text, 1, size, real_stderr) : size;
}

/* Until the library has loaded it has no imports to redirect, so libc's `stderr` itself is replaced. */
void tfb_filter_stderr(const char* rules) {
  if (!log_rules && !(log_rules = strdup(rules))) return;
  if (!stand_in && !(stand_in = fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_stand_in}))) return;
  setvbuf(stand_in, NULL, _IONBF, 0);
  level_at_load = wanted_level(), is_loading = true;
  real_stderr = stderr, stderr = stand_in;
}

/* Restores `stderr`. From then on, only the library's own writes to it are filtered. */
void tfb_filter_library_only(void) {
  if (!is_loading) return;
  stderr = real_stderr, is_loading = false;
  if (library) redirect(&fwrites), redirect(&fprintfs);
}

bool tfb_log_is_filtered(void) { return fwrites.count && fprintfs.count; }
