/* Keeping the cluster's server to one address.
 *
 * The library always binds its server to every interface, and has no setting for it. While the server
 * starts, the library's own import of bind() is therefore pointed at a function that narrows the address.
 * The port is never open any wider. */

#include <errno.h>
#include <netinet/in.h>
#include <sys/socket.h>

static struct sockaddr_in6 only; /* an IPv4 address is in its mapped form */
static int narrowed;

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

static redirection binds = {"bind", (void*)bind_narrowly};

/* From now on, the library binds `port` to this 16-byte address alone. */
void tfb_narrow_binds(const char* address, int port) {
  only = (struct sockaddr_in6){.sin6_family = AF_INET6, .sin6_port = htons(port)};
  memcpy(&only.sin6_addr, address, sizeof only.sin6_addr);
  narrowed = 0;
  redirect(&binds);
}

/* Undoes that, and says whether a bind was narrowed. */
bool tfb_restore_binds(void) {
  restore(&binds);
  return narrowed > 0;
}
