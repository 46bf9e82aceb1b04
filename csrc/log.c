/* A tape's log of the eager ops on tracked tensors. Each new key gets the next index, called its place. An entry is the
 * number of a plan and then the places of its inputs and outputs, so two tapes of the same structure have the same
 * entries, whatever their tensors are. */

#ifdef __GLIBC__
#include <malloc.h>
#endif

typedef struct {
  int64_t* items;
  int count, room;
} numbers;

struct tfb_log {
  tfb_log* alone[2];     /* so that its address is also that of a list with only this log */
  PyObject* plans;       /* borrowed: a list that gets the owner of each entry's plan */
  uint64_t with_gradient; /* a bit per dtype */
  numbers entries, keys, marks; /* the last two by place */
  int* buckets;                 /* hash table from key to place + 1, with twice the capacity of `keys` */
  int64_t weight, allowance;    /* about how many bytes it keeps, and how many it may before the next sweep */
};

#define FIRST_SWEEP (32 << 20) /* bytes */
#define ENTRY_WEIGHT 96
#define HANDLE_WEIGHT 384
#define WORTH_A_VISIT 4096 /* computing this many bytes takes about as long as sweeping one entry */

static int64_t live_logs, logged_plans;

static bool reserve(numbers* list, int more) {
  if (more <= list->room - list->count) return true;
  if (more > (1 << 29) - list->count) return false;
  int room = list->room ? list->room : 32;
  while (room < list->count + more) room *= 2;
  int64_t* grown = realloc(list->items, room * sizeof *grown);
  if (grown) list->items = grown, list->room = room;
  return grown;
}

static int* bucket_of(const tfb_log* log, tfb_key key) {
  uint32_t mask = 2 * log->keys.room - 1, at = (uint64_t)key * 0x9E3779B97F4A7C15u >> 32;
  while (log->buckets[at & mask] && log->keys.items[log->buckets[at & mask] - 1] != key) at++;
  return &log->buckets[at & mask];
}

static bool reserve_places(tfb_log* log, int more) {
  if (more <= log->keys.room - log->keys.count) return true;
  if (!reserve(&log->marks, more)) return false;
  int* buckets = calloc(2 * (size_t)log->marks.room, sizeof *buckets);
  if (!buckets || !reserve(&log->keys, log->marks.room - log->keys.count)) return free(buckets), false;
  free(log->buckets);
  log->buckets = buckets;
  for (int place = 0; place < log->keys.count; place++) *bucket_of(log, log->keys.items[place]) = place + 1;
  return true;
}

/* Gives the key a place if it has none. Room must have been reserved. */
static int place_for(tfb_log* log, tfb_key key) {
  int* bucket = bucket_of(log, key);
  if (!*bucket) {
    log->keys.items[log->keys.count++] = key;
    log->marks.items[log->marks.count++] = key >> TFB_LAYOUT_SHIFT << TFB_MARK_BITS;
    *bucket = log->keys.count;
  }
  return *bucket - 1;
}

static int place_of(const tfb_log* log, tfb_key key) { return log->keys.count ? *bucket_of(log, key) - 1 : -1; }

tfb_log* tfb_new_log(tfb_address plans, uint64_t with_gradient) {
  tfb_log* log = checked(calloc(1, sizeof *log));
  log->alone[0] = log, log->plans = (PyObject*)plans, log->with_gradient = with_gradient;
  live_logs++;
  return log;
}

/* Freeing a tensor may let other threads run, so the contents must already be detached from their log. */
static void free_contents(tfb_log old) {
  for (int place = 0; place < old.keys.count; place++)
    if (old.marks.items[place] & TFB_HELD) tfb_release(old.keys.items[place]);
  free(old.entries.items), free(old.keys.items), free(old.marks.items), free(old.buckets);
}

void tfb_log_clear(tfb_log* log) {
  tfb_log old = *log;
  *log = (tfb_log){{log}, old.plans, old.with_gradient};
  free_contents(old);
}

int tfb_owners(tfb_key key) {
  slot* found = find(key);
  return found ? found->owners : 0;
}

static int64_t weight_of(const slot* found) {
  return found ? HANDLE_WEIGHT + found->layout->size * (int64_t)TF_DataTypeSize(found->layout->dtype) : 0;
}

void tfb_log_weigh(tfb_log* log, const tfb_key* keys, int count) {
  for (int i = 0; i < count; i++) log->weight += weight_of(find(keys[i]));
}

bool tfb_log_is_heavy(const tfb_log* log) { return log->weight > FIRST_SWEEP + log->allowance; }

int64_t tfb_log_allow_more(tfb_log* log) {
  log->allowance = 2 * log->weight + WORTH_A_VISIT * PyList_Size(log->plans);
  return log->weight;
}

bool tfb_log_keep(tfb_log* log, tfb_address plans, int64_t plan_count, const char* places, int place_count,
                  const char* entries) {
  tfb_log old = *log, made = {{log}, old.plans, old.with_gradient};
  if (PyList_Size(old.plans) != plan_count || old.keys.count != place_count) return false;
  int kept_places = 0, kept_numbers = 0;
  for (int place = 0; place < place_count; place++) kept_places += places[place] > 0;
  for (int at = 0; at < old.entries.count; at++) kept_numbers += entries[at] > 0;
  if (!reserve_places(&made, kept_places) || !reserve(&made.entries, kept_numbers) ||
      PyList_SetSlice(old.plans, 0, plan_count, (PyObject*)plans) < 0)
    return PyErr_Clear(), free_contents(made), false;
  for (int place = 0; place < place_count; place++) {
    if (!places[place]) continue;
    int64_t mark = old.marks.items[place] & ~(places[place] == 2 ? 0 : TFB_HELD);
    made.marks.items[place_for(&made, old.keys.items[place])] = mark;
    if (mark & TFB_HELD) old.marks.items[place] &= ~TFB_HELD, made.weight += weight_of(find(old.keys.items[place]));
  }
  for (int at = 0; at < old.entries.count; at++) {
    int64_t number = old.entries.items[at];
    if (entries[at] == 2) number = place_of(&made, old.keys.items[number]);
    if (entries[at]) made.entries.items[made.entries.count++] = number;
  }
  made.weight += ENTRY_WEIGHT * PyList_Size(old.plans);
  *log = made;
  free_contents(old);
#ifdef __GLIBC__
  /* An aligned allocation cannot reuse a freed block of the same size, so without a trim those would stay resident. */
  if (old.weight - made.weight > FIRST_SWEEP / 2) malloc_trim(0);
#endif
  return true;
}

void tfb_delete_log(tfb_log* log) {
  tfb_log_clear(log);
  free(log);
  live_logs--;
}

int64_t tfb_live_logs(void) { return live_logs; }

bool tfb_log_track(tfb_address address, tfb_key key) {
  tfb_log* log = (tfb_log*)address;
  if (!reserve_places(log, 1)) return false;
  int place = place_for(log, key);
  log->marks.items[place] |= TFB_TRACKED;
  return true;
}

bool tfb_log_tracks(const tfb_log* log, tfb_key key) {
  int place = place_of(log, key);
  return place >= 0 && log->marks.items[place] & TFB_TRACKED;
}

void tfb_plan_logging(tfb_plan* plan, tfb_address owner, const char* keeps, int count) {
  if (plan->owner) return;
  plan->owner = (PyObject*)owner, plan->kept_count = count;
  if (!keeps) return;
  plan->keeps = memcpy(checked(malloc(count + 1)), keeps, count);
  plan->number = ++logged_plans;
}

typedef enum { PASS_OVER, ENTER, ASK } verdict;

/* Whether to skip an op, log it here, or leave it to Python. The key of a resource or variant handle does not give the
 * dtype and shape behind it, so Python records ops on those, except reads of a watched variable. */
static verdict classify(const tfb_log* log, const tfb_plan* plan, const tfb_key* inputs, int count) {
  if (plan->owner && !plan->keeps) return PASS_OVER;
  bool tracked = false, plain = plan->owner && plan->kept_count == count + plan->outputs;
  for (int i = 0; i < count; i++) {
    slot* found = find(inputs[i]);
    int dtype = found ? found->layout->dtype : TF_VARIANT;
    bool is_tracked = tfb_log_tracks(log, inputs[i]);
    tracked |= is_tracked;
    plain &= dtype != TF_VARIANT && (dtype != TF_RESOURCE || (is_tracked && plan->only_reads));
  }
  return !tracked ? PASS_OVER : plain ? ENTER : ASK;
}

/* `classify`, before an op runs. If the log is due for a sweep, the op goes to Python, which does the sweep. */
static verdict judge(const tfb_log* log, const tfb_plan* plan, const tfb_key* inputs, int count) {
  verdict found = classify(log, plan, inputs, count);
  return found == ENTER && tfb_log_is_heavy(log) ? ASK : found;
}

static bool enter(tfb_log* log, const tfb_plan* plan, const tfb_key* inputs, int count, const tfb_key* outputs) {
  int total = plan->kept_count;
  if (!reserve(&log->entries, 1 + total) || !reserve_places(log, total)) return false;
  if (PyList_Append(log->plans, plan->owner) < 0) return PyErr_Clear(), false;
  log->entries.items[log->entries.count++] = plan->number;
  log->weight += ENTRY_WEIGHT;
  for (int i = 0; i < total; i++) {
    tfb_key key = i < count ? inputs[i] : outputs[i - count];
    int place = log->entries.items[log->entries.count++] = place_for(log, key);
    int64_t* mark = &log->marks.items[place];
    slot* found = find(key);
    if (!found) continue;
    if (i >= count && log->with_gradient >> found->layout->dtype % 64 & 1) *mark |= TFB_TRACKED;
    /* Also hold a tensor whose layout is not in the table, since its dtype and shape would be freed with it. */
    if ((plan->keeps[i] || !(key >> TFB_LAYOUT_SHIFT)) && !(*mark & TFB_HELD))
      found->owners++, *mark |= TFB_HELD, log->weight += weight_of(found);
  }
  return true;
}

bool tfb_log_op(tfb_log* log, const tfb_plan* plan, const tfb_key* inputs, int count, const tfb_key* outputs) {
  verdict found = classify(log, plan, inputs, count);
  return found == PASS_OVER || (found == ENTER && enter(log, plan, inputs, count, outputs));
}

static int64_t* append(int64_t* target, const numbers* list) {
  if (list->count) memcpy(target, list->items, list->count * sizeof *target);
  return target + list->count;
}

int64_t tfb_log_read(tfb_address address, const void* asked, int64_t count, tfb_address into, int64_t room) {
  const tfb_log* log = (tfb_log*)address;
  int64_t *target = (int64_t*)into, size = 2 + 2 * log->keys.count + log->entries.count + count;
  if (size > room) return size;
  *target++ = log->keys.count, *target++ = log->entries.count;
  target = append(append(append(target, &log->keys), &log->marks), &log->entries);
  for (int i = 0; i < count; i++) *target++ = place_of(log, ((const tfb_key*)asked)[i]);
  return size;
}
