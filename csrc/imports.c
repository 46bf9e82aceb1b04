/* Redirecting a function that TensorFlow's libraries import to one of ours, by patching their import slots (the GOT).
 * No other library is touched. */

#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define MOST_SLOTS 8

typedef struct {
  const char* symbol;
  void *replacement, **slots[MOST_SLOTS], *originals[MOST_SLOTS];
  bool is_sealed[MOST_SLOTS];
  int count;
} redirection;

/* A slot is sealed if the loader has made its page read-only (RELRO), as in a library that is bound at load time. */
static bool write_slot(void** slot, void* value, bool is_sealed) {
  void* page = (void*)((uintptr_t)slot & -(uintptr_t)getpagesize());
  if (is_sealed && mprotect(page, 1, PROT_READ | PROT_WRITE)) return false;
  *slot = value;
  if (is_sealed) mprotect(page, 1, PROT_READ);
  return true;
}

static int redirect_in(struct dl_phdr_info* object, size_t size, void* data) {
  redirection* wanted = data;
  const char* file = strrchr(object->dlpi_name, '/');
  if (!file || strncmp(file, "/libtensorflow", strlen("/libtensorflow"))) return 0;
  const ElfW(Dyn)* entry = NULL;
  uintptr_t base = object->dlpi_addr, fixed_from = 0, fixed_to = 0, table[DT_JMPREL + 1] = {0};
  for (const ElfW(Phdr)* part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum; part++) {
    if (part->p_type == PT_DYNAMIC) entry = (const void*)(base + part->p_vaddr);
    if (part->p_type == PT_GNU_RELRO) fixed_from = base + part->p_vaddr, fixed_to = fixed_from + part->p_memsz;
  }
  for (; entry && entry->d_tag != DT_NULL; entry++)
    if (entry->d_tag > 0 && entry->d_tag <= DT_JMPREL) table[entry->d_tag] = entry->d_un.d_ptr;
  /* glibc has made these addresses absolute. Another loader may not have. */
  if (sizeof(void*) != 8 || table[DT_PLTREL] != DT_RELA || table[DT_JMPREL] < base) return 0;
  const Elf64_Rela* imports = (const void*)table[DT_JMPREL];
  const Elf64_Sym* symbols = (const void*)table[DT_SYMTAB];
  for (size_t i = 0; i < table[DT_PLTRELSZ] / sizeof *imports && wanted->count < MOST_SLOTS; i++) {
    uintptr_t at = base + imports[i].r_offset;
    const Elf64_Sym* symbol = &symbols[ELF64_R_SYM(imports[i].r_info)];
    if (strcmp((const char*)table[DT_STRTAB] + symbol->st_name, wanted->symbol)) continue;
    int next = wanted->count;
    wanted->slots[next] = (void**)at;
    wanted->originals[next] = *(void**)at;
    wanted->is_sealed[next] = at >= fixed_from && at < (fixed_to & -(uintptr_t)getpagesize()); /* whole pages only */
    wanted->count += write_slot((void**)at, wanted->replacement, wanted->is_sealed[next]);
  }
  return 0;
}

static void redirect(redirection* wanted) {
  if (!wanted->count) dl_iterate_phdr(redirect_in, wanted);
}

static void restore(redirection* made) {
  for (int at; made->count; made->count--)
    at = made->count - 1, write_slot(made->slots[at], made->originals[at], made->is_sealed[at]);
}
