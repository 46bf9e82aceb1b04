/* Keeping the cluster's server to one address.
 *
 * The library always binds its server to every interface, and has no setting for it. While the server
 * starts, the library's own import of bind() is therefore pointed at a function that narrows the address.
 * No other library is touched, and the port is never open any wider. */

#include <errno.h>
#include <link.h>
#include <netinet/in.h>
#include <sys/socket.h>

static struct sockaddr_in6 only; /* an IPv4 address is in its mapped form */
static struct { void** slot; void* original; } redirected[8];
static int redirections, narrowed;

static int bind_narrowly(int fd, const struct sockaddr* address, socklen_t size) {
  struct sockaddr_in6 six;
  struct sockaddr_in four;
  if (address->sa_family == AF_INET6 && size >= sizeof six) {
    memcpy(&six, address, sizeof six);
    if (six.sin6_port == only.sin6_port) return narrowed++, bind(fd, (struct sockaddr*)&only, sizeof only);
  } else if (address->sa_family == AF_INET && size >= sizeof four) {
    memcpy(&four, address, sizeof four);
    if (four.sin_port == only.sin6_port) {
      if (!IN6_IS_ADDR_V4MAPPED(&only.sin6_addr)) return errno = EADDRNOTAVAIL, -1;
      memcpy(&four.sin_addr, only.sin6_addr.s6_addr + 12, 4);
      return narrowed++, bind(fd, (struct sockaddr*)&four, sizeof four);
    }
  }
  return bind(fd, address, size);
}

static int redirect_in(struct dl_phdr_info* object, size_t size, void* unused) {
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
  for (size_t i = 0; i < table[DT_PLTRELSZ] / sizeof *imports && redirections < 8; i++) {
    uintptr_t at = base + imports[i].r_offset;
    if (strcmp((const char*)table[DT_STRTAB] + symbols[ELF64_R_SYM(imports[i].r_info)].st_name, "bind")) continue;
    if (at >= fixed_from && at < fixed_to) continue; /* read-only */
    redirected[redirections].slot = (void**)at;
    redirected[redirections++].original = *(void**)at;
    *(void**)at = (void*)bind_narrowly;
  }
  return 0;
}

/* From now on, the library binds `port` to this 16-byte address alone. */
void tfb_narrow_binds(const char* address, int port) {
  only = (struct sockaddr_in6){.sin6_family = AF_INET6, .sin6_port = htons(port)};
  memcpy(&only.sin6_addr, address, sizeof only.sin6_addr);
  narrowed = 0;
  if (!redirections) dl_iterate_phdr(redirect_in, NULL);
}

/* Undoes that, and says whether a bind was narrowed. */
bool tfb_restore_binds(void) {
  for (; redirections; redirections--) *redirected[redirections - 1].slot = redirected[redirections - 1].original;
  return narrowed > 0;
}
