/* Binding the cluster's server to one address, and filtering its connections.
 *
 * The library binds its server to every interface and serves whoever connects, and has no setting for either. Its
 * imports of bind() and accept() are therefore redirected to the functions here, which leave other ports alone. */

#include <errno.h>
#include <netinet/in.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/socket.h>

static struct sockaddr_in6 only; /* an IPv4 address is in its mapped form */
static atomic_int guarded_port, gatekeeper = -1;

static bool is_guarded(const void* address) {
  struct sockaddr_in start; /* both families begin alike */
  memcpy(&start, address, sizeof start);
  bool has_port = start.sin_family == AF_INET || start.sin_family == AF_INET6;
  return has_port && guarded_port && ntohs(start.sin_port) == guarded_port;
}

static int bind_narrowly(int fd, const struct sockaddr* address, socklen_t size) {
  struct sockaddr_in four = {.sin_family = AF_INET, .sin_port = only.sin6_port};
  if (size < sizeof four || !is_guarded(address) || IN6_IS_ADDR_UNSPECIFIED(&only.sin6_addr))
    return bind(fd, address, size);
  if (address->sa_family == AF_INET6) return bind(fd, (struct sockaddr*)&only, sizeof only);
  if (!IN6_IS_ADDR_V4MAPPED(&only.sin6_addr)) return errno = EADDRNOTAVAIL, -1;
  memcpy(&four.sin_addr, only.sin6_addr.s6_addr + 12, 4);
  return bind(fd, (struct sockaddr*)&four, sizeof four);
}

/* Asks a Python thread over a socket, so the runtime's threads never enter an interpreter that is shutting down. */
static bool is_admitted(int connection) {
  static pthread_mutex_t asking = PTHREAD_MUTEX_INITIALIZER;
  struct sockaddr_storage own;
  socklen_t size = sizeof own;
  if (getsockname(connection, (struct sockaddr*)&own, &size)) return false;
  if (!is_guarded(&own)) return true;
  char verdict = 0;
  ssize_t done;
  pthread_mutex_lock(&asking);
  do done = send(gatekeeper, &connection, sizeof connection, MSG_NOSIGNAL);
  while (done < 0 && errno == EINTR);
  if (done > 0)
    while (recv(gatekeeper, &verdict, 1, 0) < 0 && errno == EINTR) {}
  pthread_mutex_unlock(&asking);
  return verdict;
}

static int accept4_admitted(int fd, struct sockaddr* peer, socklen_t* size, int flags) {
  for (socklen_t room = size ? *size : 0;;) {
    int connection = accept4(fd, peer, size, flags);
    if (connection < 0 || is_admitted(connection)) return connection;
    close(connection);
    if (size) *size = room;
  }
}

static int accept_admitted(int fd, struct sockaddr* peer, socklen_t* size) {
  return accept4_admitted(fd, peer, size, 0);
}

/* Whether the library has these imports. They behave as before until a port is guarded. */
bool tfb_redirect_sockets(void) {
  static redirection binds = {"bind", (void*)bind_narrowly}, accepts = {"accept", (void*)accept_admitted},
                     accept4s = {"accept4", (void*)accept4_admitted};
  redirect(&binds), redirect(&accepts), redirect(&accept4s);
  return binds.count && (accepts.count || accept4s.count);
}

/* From now on the library binds `port` to this 16-byte address alone, or to all if it is zeros. The descriptor of each
 * connection to it is written to the socket `channel`, and is closed unread unless a byte other than 0 comes back. */
void tfb_guard_port(const char* address, int port, int channel) {
  only = (struct sockaddr_in6){.sin6_family = AF_INET6, .sin6_port = htons(port)};
  memcpy(&only.sin6_addr, address, sizeof only.sin6_addr);
  gatekeeper = channel;
  guarded_port = port;
}
