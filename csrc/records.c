/* Reading TFRecord files with the library's RecordReader, which is C++. tfbind/data/_record_reader.py says which
 * versions match the signatures and struct layouts that are assumed here, and has the fallback. */

#define RECORDS_AT_ONCE 256
#define RECORD_BUFFER (256 << 10)

/* What C++ returns through memory: an absl::Status (which is all that a TF_Status holds), or options. */
typedef struct { uintptr_t status, unused[3]; } cpp_result;
typedef struct {
  int64_t compression, buffer_size, flush_mode, input_buffer_size, output_buffer_size;
  int8_t window_bits, rest[215];
} reader_options;
typedef struct { const char* data; size_t size, capacity[2]; } cpp_string;
typedef struct { const struct { void (*destroy)(void*), (*destroy_and_free)(void*); }* methods; } cpp_object;

static void* (*default_env)(void);
static cpp_result (*open_file)(void* env, const cpp_string* path, cpp_object** file);
static reader_options (*options_for)(const cpp_string* compression);
static void (*construct_reader)(cpp_object* reader, cpp_object* file, const reader_options* options);
static cpp_result (*seek_reader)(cpp_object* reader, uint64_t offset);
static cpp_result (*read_checksummed)(cpp_object* reader, uint64_t offset, size_t size, TF_TString* data);

struct tfb_records {
  cpp_object *file, reader[128]; /* storage for one RecordReader */
  reader_options options;
  uint64_t offset;
  bool has_failed; /* after a failure, the reader's position is unknown */
};

#define STRING_REFERENCE "ERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"

bool tfb_find_record_reader(void) {
  default_env = tfb_symbol("_ZN3tsl3Env7DefaultEv");
  open_file = tfb_symbol("_ZN3tsl3Env19NewRandomAccessFile" STRING_REFERENCE
                         "PSt10unique_ptrINS_16RandomAccessFileESt14default_deleteISA_EE");
  options_for = tfb_symbol("_ZN3tsl2io19RecordReaderOptions25CreateRecordReaderOptions" STRING_REFERENCE);
  construct_reader = tfb_symbol("_ZN3tsl2io12RecordReaderC1EPNS_16RandomAccessFileERKNS0_19RecordReaderOptionsE");
  seek_reader = tfb_symbol("_ZN3tsl2io12RecordReader19PositionInputStreamEm");
  read_checksummed = tfb_symbol("_ZN3tsl2io12RecordReader15ReadChecksummedEmmPNS_7tstringE");
  if (!(default_env && open_file && options_for && construct_reader && seek_reader && read_checksummed)) return false;
  reader_options gzip = options_for(&(cpp_string){"GZIP", 4});
  return gzip.buffer_size == 0 && gzip.input_buffer_size == 256 << 10 && gzip.window_bits == 31;
}

tfb_records* tfb_open_records(const char* path, const char* compression, int window_bits, TF_Status* status) {
  tfb_records* made = calloc(1, sizeof *made);
  if (!made) return TF_SetStatus(status, TF_RESOURCE_EXHAUSTED, "Out of memory."), NULL;
  *(uintptr_t*)status = open_file(default_env(), &(cpp_string){path, strlen(path)}, &made->file).status;
  if (TF_GetCode(status)) return free(made), NULL;
  made->options = options_for(&(cpp_string){compression, strlen(compression)});
  if (!*compression) made->options.buffer_size = RECORD_BUFFER;
  if (window_bits) made->options.window_bits = window_bits;
  construct_reader(made->reader, made->file, &made->options);
  return made;
}

void tfb_close_records(tfb_records* records) {
  records->reader->methods->destroy(records->reader);
  records->file->methods->destroy_and_free(records->file);
  free(records);
}

/* Replaces the library's ReadRecord, which crashes on a length too large for memory, and mistakes a truncated header
 * for the end of the file. */
static void read_record(tfb_records* records, int retries, TF_TString* record, TF_Status* status) {
  uint64_t size;
  do {
    TF_SetStatus(status, TF_OK, "");
    *(uintptr_t*)status = read_checksummed(records->reader, records->offset, 8, record).status;
  } while (TF_GetCode(status) == TF_OUT_OF_RANGE && !TF_StringGetSize(record) && retries--);
  if (TF_GetCode(status) && !TF_StringGetSize(record)) return;
  if (!TF_GetCode(status)) {
    memcpy(&size, TF_StringGetDataPointer(record), 8);
    if (size > 1 << 24) {
      void* volatile room = malloc(size);
      if (!room) return TF_SetStatus(status, TF_DATA_LOSS, "it is longer than there is memory");
      free(room);
    }
    *(uintptr_t*)status = read_checksummed(records->reader, records->offset + 12, size, record).status;
    if (!TF_GetCode(status)) records->offset += size + 16;
  }
  if (TF_GetCode(status) == TF_OUT_OF_RANGE) TF_SetStatus(status, TF_DATA_LOSS, "truncated record");
}

void tfb_read_records(tfb_records* records, int retries, void* list, TF_Status* status) {
  TF_TString batch[RECORDS_AT_ONCE];
  uint64_t start = records->offset;
  int count = 0;
  WITHOUT_GIL_IF(true)
  if (records->has_failed) {
    records->reader->methods->destroy(records->reader);
    construct_reader(records->reader, records->file, &records->options);
    *(uintptr_t*)status = seek_reader(records->reader, start).status;
  }
  while (count < RECORDS_AT_ONCE && records->offset - start < RECORD_BUFFER && !TF_GetCode(status)) {
    TF_StringInit(&batch[count]);
    read_record(records, retries, &batch[count++], status);
  }
  END_WITHOUT_GIL
  for (int at = 0, whole = count - !!TF_GetCode(status); at < count; TF_StringDealloc(&batch[at++])) {
    if (at >= whole) continue;
    size_t size = TF_StringGetSize(&batch[at]);
    PyObject* record = PyBytes_FromStringAndSize(TF_StringGetDataPointer(&batch[at]), size);
    if (record && !PyList_Append(list, record)) start += size + 16;
    else PyErr_Clear(), TF_SetStatus(status, TF_RESOURCE_EXHAUSTED, "out of memory"), whole = at;
    Py_XDECREF(record);
  }
  records->offset = start, records->has_failed = TF_GetCode(status);
}
