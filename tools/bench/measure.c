// measure OUTPUT HEAP_LIMIT COMMAND...: runs the command with its output in a file, and prints its
// CPU seconds, wall seconds and peak resident bytes. A small parent keeps that peak the child's
// own.
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>

#include "tools/bench/mapped.h"

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static double seconds(struct timeval time) {
  return (double)time.tv_sec + (double)time.tv_usec * 1e-6;
}

int main(int argc, char** argv) {
  require(argc > 3, "usage: measure OUTPUT HEAP_LIMIT COMMAND...");
  int output = open(argv[1], O_WRONLY | O_CREAT | O_TRUNC, 0666);
  require(output >= 0, argv[1]);
  rlim_t heap_limit = strtoull(argv[2], NULL, 10);
  double start = now();
  pid_t child = fork();
  if (child == 0) {
    if (heap_limit) setrlimit(RLIMIT_DATA, &(struct rlimit){heap_limit, heap_limit});
    dup2(output, STDOUT_FILENO);
    execvp(argv[3], argv + 3);
    _exit(127);
  }
  int status;
  struct rusage usage;
  require(wait4(child, &status, 0, &usage) == child, "wait");
  printf("%f %f %ld\n", seconds(usage.ru_utime) + seconds(usage.ru_stime), now() - start,
         usage.ru_maxrss * 1024);
  return status != 0;
}
