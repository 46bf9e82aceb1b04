/* What our C offers to Python. These calls keep the GIL, which guards all their tables, and give it
 * up only around work that may take long.
 *
 * A tfb_key names one live TFE_TensorHandle and is never used again, so a stale key is an error and
 * not a crash. Its top bits number the tensor's layout (dtype and shape); 0 there means that the
 * table of layouts is full. A result below 0 is a failure: one of the negative codes below, or the
 * negated address of a TF_Status that the caller now owns.
 *
 * Lists of keys or sizes that are `const void*` come as packed int64s, since cffi is slow to convert a list. */

typedef int64_t tfb_key;
typedef int64_t tfb_address; /* a pointer, which cffi takes in a fraction of the time as an int */
typedef struct tfb_plan tfb_plan;
typedef struct tfb_log tfb_log;

enum { TFB_LAYOUT_SHIFT = 48, TFB_MAX_RANK = 254 };
enum { TFB_CHOOSE = -9 }; /* Python must choose the kernel */
enum { TFB_NO_CONTEXT = -1, TFB_FORKED = -2, TFB_NOT_EAGER = -3, TFB_ASK = -4 }; /* the last: Python must record it */

/* cost.c. How the work of an op follows from its inputs. */
typedef enum {
  TFB_COST_UNKNOWN,     /* may be long, or block */
  TFB_COST_CONSTANT,    /* touches no elements */
  TFB_COST_SMALL_CALL,  /* a function that starts on one thread, but without the GIL */
  TFB_COST_INPUTS,      /* the size of the largest input */
  TFB_COST_SUM,         /* the sizes of all inputs together */
  TFB_COST_BROADCAST,   /* the size of all inputs broadcast together */
  TFB_COST_SHAPE,       /* the product of the given sizes */
  TFB_COST_TILE,        /* that, times the size of the first input */
  TFB_COST_GATHER,      /* the size of the second input times that of a row of the first */
  TFB_COST_CUBIC,       /* the size of the largest input times a side of the first's matrices */
  TFB_COST_MATMUL,      /* the multiplications, where `argument` says that the left matrix is transposed */
  TFB_COST_EINSUM,      /* likewise; `argument` has a bit, from the end, for each axis that only the second has */
  TFB_COST_CONVOLUTION, /* likewise, at a stride of 1 */
  TFB_COST_CONVOLUTION_GRADIENT /* likewise; `argument` has a bit for each axis of the kernel that is summed over */
} tfb_formula;
typedef struct {
  tfb_formula formula;
  int64_t limit; /* the most work that is still small */
  int64_t argument;
  int sizes_at; /* the input whose values are sizes, and count as its shape; or -1 */
} tfb_cost;
double tfb_estimate(const tfb_cost* cost, const int64_t* ranks_and_dims, int count);

/* symbols.c */
const char* tfb_load(const char* path);
void* tfb_symbol(const char* name);
bool tfb_caps_threads(void);

/* allocation.c */
bool tfb_guards_allocations(void);

/* stderr.c */
void tfb_filter_stderr(const char* rules);
void tfb_filter_library_only(void);
bool tfb_log_is_filtered(void);

/* onednn.c */
typedef enum { TFB_REWRITING_OFF, TFB_REWRITING_AVOIDED, TFB_REWRITING_ON } tfb_rewriting;
tfb_rewriting tfb_onednn_rewriting(void);
void tfb_allow_rewriting(void);  /* as if the library's imports could not be changed */
void tfb_work_for_us(bool ours); /* for the calling thread, around a call that may optimize a graph */

/* handles.c */
tfb_key tfb_adopt(TFE_TensorHandle* handle);
TFE_TensorHandle* tfb_handle(tfb_key key);
void tfb_retain(tfb_key key); /* for a further owner, which releases it too */
void tfb_release(tfb_key key);
void tfb_release_keys_of(void* type); /* gives a Python class a __del__ that releases its `_key` */
int tfb_describe(tfb_key key, int64_t* dtype_then_dims);
int64_t tfb_live_tensors(void);

/* host.c */
tfb_key tfb_from_memory(int64_t dtype, const void* dims, int64_t rank, const void* data, int64_t size);
tfb_key tfb_read(tfb_key key, void* target, size_t size);

/* sequences.c. The first two may return TFB_NOT_PLAIN. */
enum { TFB_NOT_PLAIN };
/* From a Python object that should be nested as `dims`. `dtype` is bool, string, or a signed int or float of 32 or 64 bits. */
tfb_key tfb_from_nested(tfb_address value, tfb_address kin, int64_t dtype, const void* dims, int64_t rank, int64_t count);
/* From the memory of a NumPy array of the kind O, S or U. */
tfb_key tfb_from_strings(const char* items, int kind, int64_t item_size, const void* dims, int64_t rank, int64_t count);
tfb_key tfb_read_strings(tfb_key key, void* objects, int64_t count); /* into a new NumPy array of objects */

/* bases.c. Each appends a class to a Python list. */
bool tfb_buffer_class(void* list);
bool tfb_scope_class(void* list);

/* interrupts.c */
TFE_Context* tfb_new_context(const TFE_ContextOptions* options, TF_Status* status);
void tfb_interrupt_thread(unsigned long thread); /* raises KeyboardInterrupt in it, between two bytecodes */

/* stacks.c */
int64_t tfb_default_stack(void); /* the bytes that a new thread gets */
int64_t tfb_free_stack(void);    /* the bytes that this thread has left */

/* crc32c.c */
uint32_t tfb_masked_crc32c(const char* data, size_t size);
/* Whether this is a row of a table's blocks, each followed by its kind of compression (0 or 1) and its checksum. */
bool tfb_blocks_are_intact(const char* data, size_t size);

/* checkpoints.c. False for any failure. */
bool tfb_copy_from_checkpoint(TF_CheckpointReader* reader, const char* name, void* target, size_t size);

/* records.c. `status` must be OK, and `list` is a PyObject*. A failure comes with the records before it.
 * The end of the file is believed after `retries` more tries. */
typedef struct tfb_records tfb_records;
bool tfb_find_record_reader(void);
tfb_records* tfb_open_records(const char* path, const char* compression, int window_bits, TF_Status* status);
void tfb_read_records(tfb_records* records, int retries, void* list, TF_Status* status); /* appends some */
void tfb_close_records(tfb_records* records);

/* plan.c */
typedef enum { TFB_NOTHING, TFB_ONE_TENSOR, TFB_STRUCTURE } tfb_result;
tfb_plan* tfb_new_plan(const char* name, const int* list_lengths, int args, int outputs, tfb_result result,
                       bool reusable, bool needs_no_pool, const tfb_cost* cost);
void tfb_plan_bind(tfb_plan* plan, const tfb_key* keys, int count); /* the last inputs, which the caller keeps */
void tfb_plan_has_choice(tfb_plan* plan, int64_t least_work);        /* of kernels, for float32 */
bool tfb_plan_keeps_op(const tfb_plan* plan);
void tfb_plan_attr(tfb_plan* plan, const char* name, const char* proto, size_t size);
void tfb_plan_drop_outputs(tfb_plan* plan, int count); /* the first `count` are freed, not returned */
void tfb_plan_holds_variables(tfb_plan* plan);         /* which it may change, without taking them */
void tfb_plan_adds_axes(tfb_plan* plan, int count);    /* to the first input, which must have room */
void tfb_delete_plan(tfb_plan* plan);
int64_t tfb_live_plans(void);

/* execute.c */
typedef struct {
  bool one_device, only_cpus;
  bool default_is_host; /* ops go to the device that a handle is on if no op has made it */
  bool one_thread;      /* in each pool, so that no kernel needs that of its op */
} tfb_setup;
typedef enum { TFB_BY_COST, TFB_SERIAL, TFB_POOL } tfb_threads;
void tfb_set_context(TFE_Context* context, const tfb_setup* setup);
void tfb_set_shortcuts(bool enabled);
tfb_threads tfb_set_threads(tfb_threads threads); /* for the calling thread's ops; returns the former choice */
void tfb_set_device(const char* name);
void tfb_set_cancellation(TFE_CancellationManager* manager);
bool tfb_set_forked(void); /* in a child that has lost the runtime's threads; true if small ops can run */
int64_t tfb_changes(void); /* the same as before only if no op has run that may have changed a variable */

/* log.c. `plans` and `owner` are the addresses of Python objects that outlive the log and the plan. */
tfb_log* tfb_new_log(tfb_address plans, uint64_t with_gradient);
void tfb_log_clear(tfb_log* log);
void tfb_delete_log(tfb_log* log);
int64_t tfb_live_logs(void);
bool tfb_log_track(tfb_address log, tfb_key key); /* false if there is no memory */
bool tfb_log_tracks(const tfb_log* log, tfb_key key);
int tfb_owners(tfb_key key); /* 0 once it has been freed */
void tfb_log_weigh(tfb_log* log, const tfb_key* keys, int count); /* counts tensors that Python keeps for it */
bool tfb_log_is_heavy(const tfb_log* log);                        /* whether a sweep is due */
int64_t tfb_log_allow_more(tfb_log* log);                         /* puts it off, and gives the weight */
/* Drops a part, unless the log has grown past these counts or memory is short. `plans` is the list of those that
 * stay, and the caller holds the others. A place is dropped (0), stays without its tensor (1), or stays (2).
 * A number of the entries is dropped (0), stays as a plan's (1), or stays as a place (2). */
bool tfb_log_keep(tfb_log* log, tfb_address plans, int64_t plan_count, const char* places, int place_count,
                  const char* entries);
/* Lets logs take this op: `keeps` says per input and output whether to hold it. With NULL they pass it over. */
void tfb_plan_logging(tfb_plan* plan, tfb_address owner, const char* keeps, int count);
/* Logs an op that has run. False if Python must record it instead. */
bool tfb_log_op(tfb_log* log, const tfb_plan* plan, const tfb_key* inputs, int count, const tfb_key* outputs);
/* Returns the size of the following, and writes it if there is room: the numbers of places and of items in
 * the entries, the keys, their marks, the entries, and the places of the `asked` keys (or -1). */
enum { TFB_TRACKED = 1, TFB_HELD = 2, TFB_MARK_BITS = 2 }; /* a mark is these, below its layout's number */
int64_t tfb_log_read(tfb_address log, const void* asked, int64_t count, tfb_address target, int64_t room);

/* gate.c */
void tfb_define_gate(void* module); /* gives _dispatch/gate.py its `execute`, `run`, `layouts` and `observe` */

/* threads.c */
void tfb_define_thread_op(const char* name, TF_Status* status);
int tfb_thread_kernels(void); /* how many kernels of that op exist */

/* callbacks.c */
typedef enum { TFB_RUN_DONE, TFB_RUN_MOVED_DONE, TFB_WAKE_KERNEL } tfb_ending;
typedef struct {
  int64_t token;
  TF_OpKernelContext* context;
  void* done; /* the runtime's callback, or the semaphore on which the kernel waits */
  tfb_ending ending;
} tfb_request;
void tfb_define_callback_op(const char* name, bool stateful, bool has_libstdcxx, TF_Status* status);
int tfb_send_requests_to(int pipe);
int tfb_input_count(const tfb_request* request);
tfb_key tfb_input(const tfb_request* request, int64_t index);
void tfb_answer(const tfb_request* request, const void* keys, int64_t count, int code, const char* message);

/* listening.c */
bool tfb_redirect_sockets(void);
void tfb_guard_port(const char* address, int port, int channel);

/* dlpack.c. The structs are those of the DLPack standard, 1.0. A capsule or list is a PyObject*. */
enum { TFB_DL_CPU = 1 };
typedef struct { int32_t device_type, device_id; } DLDevice;
typedef struct { uint8_t code, bits; uint16_t lanes; } DLDataType;
typedef struct {
  void* data;
  DLDevice device;
  int32_t ndim;
  DLDataType dtype;
  int64_t* shape;
  int64_t* strides; /* in elements; NULL for row-major order */
  uint64_t byte_offset;
} DLTensor;
typedef struct DLManagedTensor {
  DLTensor dl_tensor;
  void* manager_ctx;
  void (*deleter)(struct DLManagedTensor*);
} DLManagedTensor;
typedef struct DLManagedTensorVersioned {
  uint32_t major, minor;
  void* manager_ctx;
  void (*deleter)(struct DLManagedTensorVersioned*);
  uint64_t flags;
  DLTensor dl_tensor;
} DLManagedTensorVersioned;
tfb_key tfb_dlpack_export(tfb_key key, int code, bool versioned, uint64_t flags, void* list); /* appends */
void* tfb_dlpack_peek(void* capsule, bool versioned); /* NULL unless it is of this kind, and unused */
void tfb_dlpack_discard(void* capsule, bool versioned);
int64_t tfb_live_exports(void);

/* Adds to `gc.callbacks`. `settings` is a tuple: the threads' state, and a dict of its values for eager ops. */
bool tfb_shield_traces(void* callbacks, void* settings);
