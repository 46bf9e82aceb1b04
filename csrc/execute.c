/* The fast path: one call runs one op from a plan that was prepared once. */

#define ON_STACK 32
#define ALL_THREADS 1000000

static TFE_Context* context;
static bool one_device;
static uint64_t context_version; /* part of a signature, so that a change of devices retires kept ops */
static int64_t changes;
static __thread struct {
  char device[200];
  TFE_CancellationManager* cancellation;
} current;

void tfb_set_context(TFE_Context* made, bool single) { context = made, one_device = single, context_version++; }
void tfb_set_device(const char* name) { snprintf(current.device, sizeof current.device, "%s", name); }
void tfb_set_cancellation(TFE_CancellationManager* manager) { current.cancellation = manager; }
bool tfb_set_forked(void) { return forked = true, !(forked_during_call = calls_under_way > 0); }
int64_t tfb_changes(void) { return changes; }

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
    works_for_us = true;
    TFE_Execute(op, handles, &produced, status);
    works_for_us = false;
    END_WITHOUT_GIL
    if (small) set_max_parallelism(ALL_THREADS);
  }
  changes += takes_handle && !plan->only_reads;
  /* Where the runtime has run a rewritten copy, as oneDNN has it do, ours still holds its inputs and would
   * crash on the next ones. */
  reusable = reusable && TF_GetCode(status) == TF_OK && !TFE_OpGetFlatInputCount(op, status);
  tfb_key failure = finish(status, 0);
  if (reusable) keep_op(plan, op, signature);
  else if (op) TFE_DeleteOp(op);
  if (failure) return failure;
  for (int i = 0; i < plan->dropped; i++) TFE_DeleteTensorHandle(handles[i]);
  return adopt_all(handles + plan->dropped, produced - plan->dropped, outputs);
}

static tfb_key run_any(tfb_plan* plan, const tfb_key* inputs, int count, tfb_key* outputs) {
  if (!context) return TFB_NO_CONTEXT;
  tfb_key only_output;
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
