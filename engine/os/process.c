#include "engine/os/process.h"

#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engine/os/files.h"

enum { kStreams = 3 };

static void finish(struct pollfd* stream) {
  pbw_fd_close(stream->fd);
  stream->fd = -1;
}

// Sockets and not pipes, since writing to one that was closed need not raise SIGPIPE.
static int start(const char* const* arguments, struct pollfd ours[kStreams], pid_t* child) {
  posix_spawn_file_actions_t actions;
  int failure = posix_spawn_file_actions_init(&actions);
  if (failure) return failure;
  int theirs[kStreams] = {-1, -1, -1};
  for (int i = 0; i < kStreams && !failure; i++) {
    int ends[2] = {-1, -1};
    failure = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)
                  ? errno
                  : posix_spawn_file_actions_adddup2(&actions, ends[1], i);
    ours[i].fd = ends[0];
    theirs[i] = ends[1];
  }
  if (!failure)
    failure = posix_spawnp(child, arguments[0], &actions, NULL, (char* const*)arguments, environ);
  posix_spawn_file_actions_destroy(&actions);
  for (int i = 0; i < kStreams; i++) pbw_fd_close(theirs[i]);
  return failure;
}

static int converse(struct pollfd ours[kStreams], pbw_bytes input,
                    const pbw_sink* sinks[kStreams]) {
  while (ours[1].fd >= 0 || ours[2].fd >= 0) {
    if (!input.size) finish(&ours[0]);
    if (TEMP_FAILURE_RETRY(poll(ours, kStreams, -1)) < 0) return errno;
    if (ours[0].revents) {
      ssize_t count = send(ours[0].fd, input.data, input.size, MSG_NOSIGNAL | MSG_DONTWAIT);
      if (count < 0 && errno != EAGAIN && errno != EINTR) input.size = 0;
      if (count > 0) input = (pbw_bytes){input.data + count, input.size - (size_t)count};
    }
    for (int i = 1; i < kStreams; i++) {
      if (!ours[i].revents) continue;
      char data[16 << 10];
      ssize_t count = TEMP_FAILURE_RETRY(read(ours[i].fd, data, sizeof data));
      int failure = count < 0 ? errno : sinks[i]->write(sinks[i]->context, data, (size_t)count);
      if (failure) return failure;
      if (!count) finish(&ours[i]);
    }
  }
  return 0;
}

int pbw_run_program(const char* const* arguments, pbw_bytes input, const pbw_sink* output,
                    const pbw_sink* complaints, bool* has_succeeded) {
  struct pollfd ours[kStreams] = {{-1, POLLOUT, 0}, {-1, POLLIN, 0}, {-1, POLLIN, 0}};
  pid_t child = 0;
  int failure = start(arguments, ours, &child);
  bool has_started = !failure;
  if (has_started) failure = converse(ours, input, (const pbw_sink*[]){NULL, output, complaints});
  for (int i = 0; i < kStreams; i++) finish(&ours[i]);
  int status = -1;
  if (has_started && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0 && !failure)
    failure = errno;
  // POSIX lets a program that could not be started show only as this status.
  if (!failure && WIFEXITED(status) && WEXITSTATUS(status) == 127) failure = ENOENT;
  *has_succeeded = status == 0;
  return failure;
}
