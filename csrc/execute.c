/* The fast path: one call runs one op from a plan that was prepared once. */

#define KEPT_OPS 4
#define ON_STACK 32
#define ALL_THREADS 1000000

typedef struct attr {
  struct attr* next;
  char* name;
  size_t size;
  char proto[];
} attr;

/* An op that has run keeps its attrs, its device and the key of its kernel. Running it again on
 * inputs of the same dtypes skips most of the runtime's set-up. */
typedef struct {
  TFE_Op* op;
  uint64_t signature;
} kept_op;

struct tfb_plan {
  char* name;
  attr* attrs;
  kept_op kept[KEPT_OPS];
  bool reusable, only_reads, holds_variables;
  view view;
  tfb_cost cost;
  int cost_arg, outputs, dropped, added_axes, args, next_kept;
  int64_t small_limit;
  PyObject* owner; /* this and the next three are from tfb_plan_logging */
  char* keeps;
  int kept_count;
  int64_t number;
  int list_lengths[]; /* per argument; -1 for a single tensor */
};

static TFE_Context* context;
static bool one_device;
static uint64_t context_version; /* part of a signature, so that a change of devices retires kept ops */
static int64_t live_plans, changes;
static __thread struct {
  char device[200];
  TFE_CancellationManager* cancellation;
} current;

void tfb_set_context(TFE_Context* made, bool single) { context = made, one_device = single, context_version++; }
void tfb_set_device(const char* name) { snprintf(current.device, sizeof current.device, "%s", name); }
void tfb_set_cancellation(TFE_CancellationManager* manager) { current.cancellation = manager; }
void tfb_set_forked(void) { forked = true, forked_during_call = calls_under_way > 0; }
int64_t tfb_live_plans(void) { return live_plans; }
int64_t tfb_changes(void) { return changes; }

static void* checked(void* memory) {
  if (!memory) Py_FatalError("tfbind: no memory left for a few bytes");
  return memory;
}

tfb_plan* tfb_new_plan(const char* name, const int* list_lengths, int args, int outputs, bool reusable,
                       tfb_cost cost, int cost_arg, int64_t small_limit) {
  tfb_plan* plan = checked(calloc(1, sizeof *plan + args * sizeof(int)));
  plan->name = checked(strdup(name));
  plan->only_reads = !strcmp(name, "ReadVariableOp") || !strncmp(name, "ResourceGather", 14);
  plan->view = view_named(name);
  plan->args = args, plan->outputs = outputs, plan->reusable = reusable;
  plan->cost = cost, plan->cost_arg = cost_arg, plan->small_limit = small_limit;
  for (int i = 0; i < args; i++) plan->list_lengths[i] = list_lengths[i];
  live_plans++;
  return plan;
}

void tfb_plan_attr(tfb_plan* plan, const char* name, const char* proto, size_t size) {
  attr* added = checked(malloc(sizeof *added + size));
  added->next = plan->attrs, added->name = checked(strdup(name)), added->size = size;
  memcpy(added->proto, proto, size);
  plan->attrs = added;
}

void tfb_plan_drop_outputs(tfb_plan* plan, int count) { plan->dropped = count; }

void tfb_plan_holds_variables(tfb_plan* plan) { plan->holds_variables = true; }

void tfb_plan_adds_axes(tfb_plan* plan, int count) { plan->added_axes = count; }

void tfb_delete_plan(tfb_plan* plan) {
  for (int i = 0; i < KEPT_OPS; i++)
    if (plan->kept[i].op) TFE_DeleteOp(plan->kept[i].op);
  for (attr *item = plan->attrs, *next; item; item = next) {
    next = item->next;
    free(item->name);
    free(item);
  }
  free(plan->keeps);
  free(plan->name);
  free(plan);
  live_plans--;
}

/* Takes the op out of the plan, so that no other thread uses it meanwhile. */
static TFE_Op* take_op(tfb_plan* plan, uint64_t signature) {
  for (int i = 0; i < KEPT_OPS; i++) {
    TFE_Op* op = plan->kept[i].op;
    if (op && plan->kept[i].signature == signature) {
      plan->kept[i].op = NULL;
      return op;
    }
  }
  return NULL;
}

static void keep_op(tfb_plan* plan, TFE_Op* op, uint64_t signature) {
  int i = 0;
  while (i < KEPT_OPS && plan->kept[i].op) i++;
  if (i == KEPT_OPS) {
    i = plan->next_kept = (plan->next_kept + 1) % KEPT_OPS;
    TFE_DeleteOp(plan->kept[i].op);
  }
  plan->kept[i] = (kept_op){op, signature};
}

static TFE_Op* new_op(const tfb_plan* plan, TF_Status* status) {
  TFE_Op* op = TFE_NewOp(context, plan->name, status);
  if (op && current.device[0]) TFE_OpSetDevice(op, current.device, status);
  if (op && current.cancellation && TF_GetCode(status) == TF_OK)
    TFE_OpSetCancellationManager(op, current.cancellation, status);
  for (attr* item = plan->attrs; item && TF_GetCode(status) == TF_OK; item = item->next)
    TFE_OpSetAttrValueProto(op, item->name, item->proto, item->size, status);
  return op;
}

/* A new op infers its type and length attrs from the inputs, for which lists must come as lists. */
static void add_inputs(const tfb_plan* plan, TFE_Op* op, bool is_new, TFE_TensorHandle** handles, int count,
                       TF_Status* status) {
  for (int arg = 0, at = 0; TF_GetCode(status) == TF_OK; arg++) {
    int length = is_new && arg < plan->args ? plan->list_lengths[arg] : -1;
    if (length < 0 && at < count) TFE_OpAddInput(op, handles[at++], status);
    else if (length < 0 || at + length > count) break;
    else TFE_OpAddInputList(op, handles + at, length, status), at += length;
  }
}

/* Takes ownership of all `handles`. */
static tfb_key adopt_all(TFE_TensorHandle** handles, int count, tfb_key* keys) {
  for (int i = 0; i < count; i++) {
    tfb_key key = keys[i] = tfb_adopt(handles[i]);
    if (key > 0) continue;
    for (int other = 0; other < i; other++) tfb_release(keys[other]);
    for (int other = i + 1; other < count; other++) TFE_DeleteTensorHandle(handles[other]);
    return key;
  }
  return count ? keys[0] : 0;
}

static tfb_key run(tfb_plan* plan, const tfb_key* inputs, int count, tfb_key* outputs, slot** found,
                   TFE_TensorHandle** handles) {
  uint64_t signature = context_version;
  bool takes_handle = plan->holds_variables;
  for (int i = 0; i < count; i++) {
    if (!(found[i] = find(inputs[i]))) return fail_stale();
    handles[i] = found[i]->handle;
    signature = signature * 1000003 + found[i]->layout->dtype;
    takes_handle |= found[i]->layout->dtype == TF_RESOURCE || found[i]->layout->dtype == TF_VARIANT;
  }
  /* A handle that no op has made is on the first device of the first context. */
  bool on_host = one_device && context_version == 1 && !current.device[0];
  if (plan->view && count && !plan->attrs && on_host && !forked_during_call)
    if ((*outputs = viewed(plan->view, found, count))) return *outputs;
  if (plan->view == RESHAPE && count == 2 && overflows(found[0]->layout, found[1]))
    return fail(TF_INVALID_ARGUMENT, "The sizes of the tensor multiply to more than an int64 holds.");
  if (plan->added_axes && found[0]->layout->rank + plan->added_axes > TFB_MAX_RANK)
    return fail(TF_INVALID_ARGUMENT, "The result would have more than 254 axes.");
  double work = estimate(plan->cost, plan->cost_arg, found, count);
  /* Handing small work to the pool costs more than the work, and so does giving up the GIL. */
  bool brief = set_max_parallelism && work <= plan->small_limit;
  bool small = brief || (set_max_parallelism && plan->cost == TFB_COST_SMALL_CALL);
  if (forked && (!brief || forked_during_call)) return TFB_FORKED;

  /* With several devices, placement depends on more than the dtypes. */
  bool reusable = plan->reusable && one_device && !current.device[0] && !current.cancellation;
  TF_Status* status = take_status();
  TFE_Op* op = reusable ? take_op(plan, signature) : NULL;
  bool is_new = !op;
  if (is_new) op = new_op(plan, status);
  add_inputs(plan, op, is_new, handles, count, status);

  int produced = plan->outputs;
  if (TF_GetCode(status) == TF_OK) {
    if (small) set_max_parallelism(1);
    WITHOUT_GIL_IF(!brief || !one_device)
    TFE_Execute(op, handles, &produced, status);
    END_WITHOUT_GIL
    if (small) set_max_parallelism(ALL_THREADS);
  }
  changes += takes_handle && !plan->only_reads;
  tfb_key failure = finish(status, 0);
  if (reusable && !failure) keep_op(plan, op, signature);
  else if (op) TFE_DeleteOp(op);
  if (failure) return failure;
  for (int i = 0; i < plan->dropped; i++) TFE_DeleteTensorHandle(handles[i]);
  return adopt_all(handles + plan->dropped, produced - plan->dropped, outputs);
}

static tfb_key run_any(tfb_plan* plan, const tfb_key* inputs, int count, tfb_key* outputs) {
  if (!context) return TFB_NO_CONTEXT;
  tfb_key only_output;
  if (!outputs && plan->outputs - plan->dropped > 1) return fail(TF_INTERNAL, "No room was given for the outputs.");
  if (!outputs) outputs = &only_output;
  int room = count > plan->outputs ? count : plan->outputs;
  if (room <= ON_STACK) {
    slot* found[ON_STACK];
    TFE_TensorHandle* handles[ON_STACK];
    return run(plan, inputs, count, outputs, found, handles);
  }
  slot** found = malloc(room * sizeof *found);
  TFE_TensorHandle** handles = malloc(room * sizeof *handles);
  tfb_key result = found && handles ? run(plan, inputs, count, outputs, found, handles) : fail_memory();
  free(found);
  free(handles);
  return result;
}

tfb_key tfb_run(tfb_address plan, const void* inputs, int64_t count, tfb_address outputs) {
  return run_any((tfb_plan*)plan, inputs, count, (tfb_key*)outputs);
}
