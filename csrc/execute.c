/* The fast path: one call runs one op from a plan that was prepared once. */

#define ON_STACK 32
#define ALL_THREADS 1000000

static TFE_Context* context;
static tfb_setup setup;
static bool shortcuts = true;
static uint64_t context_version; /* part of each signature, so that a change of placement invalidates cached ops */
static int64_t changes;
static __thread struct {
  char device[200];
  uint64_t device_hash;
  tfb_threads threads;
  TFE_CancellationManager* cancellation;
} current;

static uint64_t mixed(uint64_t signature, uint64_t value) { return (signature ^ signature >> 29) * 0x9E3779B97F4A7C15u + value; }

void tfb_set_context(TFE_Context* made, const tfb_setup* found) { context = made, setup = *found, context_version++; }
void tfb_set_shortcuts(bool enabled) { shortcuts = enabled; }
void tfb_set_cancellation(TFE_CancellationManager* manager) { current.cancellation = manager; }
bool tfb_set_forked(void) { return forked = true, !(forked_during_call = calls_under_way > 0); }
int64_t tfb_changes(void) { return shortcuts ? changes : ++changes; }

void tfb_set_device(const char* name) {
  snprintf(current.device, sizeof current.device, "%s", name);
  for (current.device_hash = 0; *name; name++) current.device_hash = mixed(current.device_hash, *name);
}

tfb_threads tfb_set_threads(tfb_threads threads) {
  tfb_threads before = current.threads;
  return current.threads = threads, before;
}

/* A hash of what the runtime's choice of kernel depends on besides the plan: dtypes and devices. 0 if unknown. */
static uint64_t signature_of(slot* const* inputs, int count, TF_Status* status) {
  uint64_t signature = mixed(context_version, current.device_hash);
  for (int i = 0; i < count; i++) {
    signature = mixed(signature, inputs[i]->layout->dtype);
    if (setup.one_device) continue;
    if (inputs[i]->layout->dtype == TF_RESOURCE && !inputs[i]->is_variable) return 0;
    /* Each device owns its name string, so the string's address identifies the device. */
    signature = mixed(signature, (uintptr_t)TFE_TensorHandleDeviceName(inputs[i]->handle, status));
    signature = mixed(signature, (uintptr_t)TFE_TensorHandleBackingDeviceName(inputs[i]->handle, status));
  }
  return signature;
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
                   const layout** shapes, TFE_TensorHandle** handles) {
  bool takes_handle = plan->holds_variables;
  for (int i = 0; i < count; i++) {
    if (!(found[i] = find(inputs[i]))) return fail_stale();
    handles[i] = found[i]->handle;
    takes_handle |= found[i]->layout->dtype == TF_RESOURCE || found[i]->layout->dtype == TF_VARIANT;
  }
  if (plan->view && count && !plan->attrs && shortcuts && setup.default_is_host && !current.device[0] &&
      !forked_during_call)
    if ((*outputs = viewed(plan->view, found, count))) return *outputs;
  if (plan->view == RESHAPE && count == 2 && overflows(found[0]->layout, found[1]))
    return fail(TF_INVALID_ARGUMENT, "The sizes of the tensor multiply to more than an int64 holds.");
  if (plan->added_axes && found[0]->layout->rank + plan->added_axes > TFB_MAX_RANK)
    return fail(TF_INVALID_ARGUMENT, "The result would have more than 254 axes.");
  double work = estimate(&plan->cost, found, count, shapes);
  if (plan->choice_from && work >= plan->choice_from && shortcuts && !forked && count &&
      found[count - 1]->layout->dtype == TF_FLOAT)
    return TFB_CHOOSE;
  /* Handing small work to the pool costs more than the work, and so does giving up the GIL. */
  bool brief = set_max_parallelism && work <= plan->cost.limit;
  bool serial = current.threads ? current.threads == TFB_SERIAL : brief || plan->cost.formula == TFB_COST_SMALL_CALL;
  if (forked && (forked_during_call || !(brief || (setup.one_thread && plan->needs_no_pool)))) return TFB_FORKED;
  serial = set_max_parallelism && (serial || forked);

  TF_Status* status = take_status();
  uint64_t signature = plan->reusable && shortcuts && !current.cancellation ? signature_of(found, count, status) : 0;
  TFE_Op* op = signature ? take_op(plan, signature) : NULL;
  bool is_new = !op;
  if (is_new) op = new_op(plan, status);
  add_inputs(plan, op, is_new, handles, count, status);

  int produced = plan->outputs;
  if (TF_GetCode(status) == TF_OK) {
    if (serial) set_max_parallelism(1);
    WITHOUT_GIL_IF(!brief || !setup.only_cpus)
    works_for_us = true;
    TFE_Execute(op, handles, &produced, status);
    works_for_us = false;
    END_WITHOUT_GIL
    if (serial) set_max_parallelism(ALL_THREADS);
  }
  changes += takes_handle && !plan->only_reads;
  /* If the runtime ran a rewritten copy of the op, as it does for oneDNN, our TFE_Op still holds its inputs. Reusing it
   * would crash. */
  bool reusable = signature && TF_GetCode(status) == TF_OK && !TFE_OpGetFlatInputCount(op, status);
  tfb_key failure = finish(status, 0);
  if (reusable) keep_op(plan, op, signature);
  else if (op) TFE_DeleteOp(op);
  if (failure) return failure;
  for (int i = 0; i < plan->dropped; i++) TFE_DeleteTensorHandle(handles[i]);
  tfb_key first = adopt_all(handles + plan->dropped, produced - plan->dropped, outputs);
  if (first > 0 && plan->makes_variable) find(first)->is_variable = true;
  return first;
}

static tfb_key run_any(tfb_plan* plan, const tfb_key* inputs, int count, tfb_key* outputs) {
  if (!context) return TFB_NO_CONTEXT;
  size_t room = count > plan->outputs ? count : plan->outputs;
  if (room <= ON_STACK) {
    slot* found[ON_STACK];
    const layout* shapes[ON_STACK];
    TFE_TensorHandle* handles[ON_STACK];
    return run(plan, inputs, count, outputs, found, shapes, handles);
  }
  slot** found = malloc(room * sizeof *found);
  const layout** shapes = malloc(room * sizeof *shapes);
  TFE_TensorHandle** handles = malloc(room * sizeof *handles);
  tfb_key result = found && shapes && handles ? run(plan, inputs, count, outputs, found, shapes, handles) : fail_memory();
  free(found), free(shapes), free(handles);
  return result;
}
