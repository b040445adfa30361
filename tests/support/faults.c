// Preloaded into the command, to stand in for a failing machine. GEOKOS_FAULT is one of:
//   no_locks   the file system has none
//   full       the disk is full after GEOKOS_FAULT_BYTES
//   kill       the program is killed after as many
//   term       it gets SIGTERM after as many
//   stall      a write hangs after as many, as a long step would
//   half_node  the node seems to have twice the cores that the process may use
//   trace      no fault, but each fsync and rename is named on standard error
#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, readability-implicit-bool-conversion)
static bool fault_is(const char* name) {
  const char* fault = getenv("GEOKOS_FAULT");
  return fault != NULL && strcmp(fault, name) == 0;
}

static bool write_fails(int file, size_t bytes) {
  static size_t written = 0;
  const char* most = getenv("GEOKOS_FAULT_BYTES");
  struct stat about;
  if (most == NULL || fstat(file, &about) != 0 || !S_ISREG(about.st_mode)) return false;
  written += bytes;
  if (written <= strtoull(most, NULL, 10)) return false;
  if (fault_is("kill")) raise(SIGKILL);
  if (fault_is("term")) return raise(SIGTERM) != 0;
  for (int second = 0; second < 100 && fault_is("stall"); ++second) sleep(1);
  errno = ENOSPC;
  return true;
}

ssize_t write(int file, const void* data, size_t bytes) {
  return write_fails(file, bytes) ? -1 : syscall(SYS_write, file, data, bytes);
}

ssize_t pwrite(int file, const void* data, size_t bytes, off_t offset) {
  return write_fails(file, bytes) ? -1 : syscall(SYS_pwrite64, file, data, bytes, offset);
}

ssize_t pwrite64(int file, const void* data, size_t bytes, off64_t offset) { return pwrite(file, data, bytes, offset); }

ssize_t writev(int file, const struct iovec* pieces, int count) {
  size_t bytes = 0;
  for (int i = 0; i < count; ++i) bytes += pieces[i].iov_len;
  return write_fails(file, bytes) ? -1 : syscall(SYS_writev, file, pieces, count);
}

long sysconf(int name) {
  long (*real)(int) = NULL;
  *(void**)&real = dlsym(RTLD_NEXT, "sysconf");
  return name == _SC_NPROCESSORS_ONLN && fault_is("half_node") ? 2 * real(name) : real(name);
}

int fsync(int file) {
  if (fault_is("trace")) fputs("fsync\n", stderr);
  return (int)syscall(SYS_fsync, file);
}

int rename(const char* from, const char* to) {
  if (fault_is("trace")) fputs("rename\n", stderr);
  return renameat(AT_FDCWD, from, AT_FDCWD, to);
}

static int no_lock(void) {
  errno = ENOLCK;
  return -1;
}

int flock(int file, int operation) {
  return fault_is("no_locks") ? no_lock() : (int)syscall(SYS_flock, file, operation);
}

int fcntl(int file, int command, ...) {
  va_list rest;
  va_start(rest, command);
  void* argument = va_arg(rest, void*);
  va_end(rest);
  const bool locks = command == F_SETLK || command == F_SETLKW || command == F_OFD_SETLK || command == F_OFD_GETLK;
  return locks && fault_is("no_locks") ? no_lock() : (int)syscall(SYS_fcntl, file, command, argument);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name, readability-implicit-bool-conversion)
