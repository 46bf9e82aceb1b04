/* A plan: an op's name, attrs and cost, prepared once, with the TFE_Ops of its last runs. */

#define KEPT_OPS 4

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
  bool reusable, only_reads, holds_variables, makes_variable, needs_no_pool;
  view view;
  tfb_cost cost;
  tfb_result result;
  int outputs, dropped, added_axes, args, next_kept, bound_count;
  tfb_key* bound;
  PyObject* owner; /* this and the next three are from tfb_plan_logging */
  char* keeps;
  int kept_count;
  int64_t number;
  int64_t choice_from; /* the least work for which there are several kernels, or 0 */
  int list_lengths[]; /* per argument; -1 for a single tensor */
};

static int64_t live_plans;

int64_t tfb_live_plans(void) { return live_plans; }

tfb_plan* tfb_new_plan(const char* name, const int* list_lengths, int args, int outputs, tfb_result result,
                       bool reusable, bool needs_no_pool, const tfb_cost* cost) {
  tfb_plan* plan = checked(calloc(1, sizeof *plan + args * sizeof(int)));
  plan->name = checked(strdup(name));
  plan->only_reads = !strcmp(name, "ReadVariableOp") || !strncmp(name, "ResourceGather", 14);
  plan->makes_variable = !strcmp(name, "VarHandleOp");
  plan->view = view_named(name);
  plan->args = args, plan->outputs = outputs, plan->reusable = reusable;
  plan->result = result, plan->needs_no_pool = needs_no_pool, plan->cost = *cost;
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

void tfb_plan_bind(tfb_plan* plan, const tfb_key* keys, int count) {
  plan->bound = checked(calloc(count + 1, sizeof *keys));
  for (plan->bound_count = 0; plan->bound_count < count;) plan->bound[plan->bound_count++] = *keys++;
}

void tfb_plan_has_choice(tfb_plan* plan, int64_t least_work) { plan->choice_from = least_work; }

bool tfb_plan_keeps_op(const tfb_plan* plan) { return plan->kept[0].op; }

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
  free(plan->bound);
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
