// The pbwalk command.
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/cli/commands.h"
#include "tools/cli/internal.h"

// Inputs are mapped, so this is how reading past the new end of a shortened file fails.
static void on_bus_error(int signal_number) {
  (void)signal_number;
  static const char kMessage[] =
      "pbwalk: an input was cut short or failed while it was being read\n";
  ssize_t written = write(STDERR_FILENO, kMessage, sizeof kMessage - 1);
  (void)written;
  _exit(CLI_FAILURE);
}

static const cli_command* find_command(const char* name) {
  for (const cli_command* const* command = cli_commands; *command; command++) {
    if (strcmp((*command)->name, name) == 0) return *command;
  }
  return NULL;
}

static cli_exit fail_unknown_command(const char* word) {
  const char* names[32];
  size_t count = 0;
  for (; cli_commands[count]; count++) names[count] = cli_commands[count]->name;
  const char* nearest = cli_nearest(word, names, count);
  if (nearest) return cli_fail("there is no command \"%s\"; did you mean \"%s\"?", word, nearest);
  if (access(word, F_OK) == 0)
    return cli_fail("a command comes first, as in: pbwalk summary %s", word);
  return cli_fail("there is no command \"%s\"; pbwalk --help lists them", word);
}

// For what was printed with stdio.
static cli_exit finish_printing(void) {
  if (fflush(stdout) == 0) return CLI_SUCCESS;
  return cli_fail("cannot write the output: %s", strerror(errno));
}

static void* run_on_thread(void* context) {
  cli* self = context;
  self->status = self->command->run(self);
  return NULL;
}

static cli_exit run_command(cli* self) {
  enum { kUsualStackSize = 4 << 20 };
  size_t stack_size = pbw_stack_size(&self->limits);
  if (stack_size <= kUsualStackSize) return self->command->run(self);
  pthread_attr_t attributes;
  pthread_t thread;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_size);
  int failure = pthread_create(&thread, &attributes, run_on_thread, self);
  pthread_attr_destroy(&attributes);
  if (failure) return cli_fail("cannot make a stack for this --max-depth: %s", strerror(failure));
  pthread_join(thread, NULL);
  return self->status;
}

static cli_exit run(const cli_command* command, char** arguments, size_t count) {
  cli self = {.command = command, .warnings = {cli_report_warning, &self}};
  cli_report_for(command);
  cli_exit status = CLI_FAILURE;
  if (cli_parse(&self, arguments, count)) {
    if (cli_flag(&self, "help")) {
      cli_print_help(command);
      status = finish_printing();
    } else if (cli_open_output(&self)) {
      status = cli_finish_output(&self, run_command(&self));
    }
  }
  pbw_schema_release(self.schema);
  cli_free_arguments(&self);
  return status;
}

static bool is_any(const char* word, const char* a, const char* b, const char* c) {
  return strcmp(word, a) == 0 || strcmp(word, b) == 0 || strcmp(word, c) == 0;
}

// `bazel run` starts us among our own runfiles, but paths are meant from where the user stands. The
// variable alone could also be inherited from another tool that was run that way.
static const char* folder_of_bazel_run(void) {
  const char* folder = getenv("BUILD_WORKING_DIRECTORY");
  char here[PATH_MAX];
  return folder && getcwd(here, sizeof here) && strstr(here, "/pbwalk.runfiles/") ? folder : NULL;
}

int main(int argc, char** argv) {
  signal(SIGBUS, on_bus_error);
  signal(SIGXFSZ, SIG_IGN);  // A size limit becomes a write error, like a full disk.
  signal(SIGPIPE, SIG_DFL);  // A closed pipe ends us quietly, whatever the parent set.
  // Writing to a closed standard output must fail, and not reach the next file that is opened.
  if (fcntl(STDOUT_FILENO, F_GETFD) < 0) dup2(open("/dev/null", O_RDONLY), STDOUT_FILENO);
  const char* folder = folder_of_bazel_run();
  if (folder && chdir(folder) != 0) return cli_fail("cannot enter %s: %s", folder, strerror(errno));

  if (argc < 2) return cli_fail("a command is needed; pbwalk --help lists them");
  if (is_any(argv[1], "--version", "-V", "version")) {
    printf("pbwalk %s\n", pbw_version());
    return finish_printing();
  }
  if (is_any(argv[1], "--help", "-h", "help")) {
    const cli_command* topic = argc > 2 ? find_command(argv[2]) : NULL;
    if (argc > 2 && !topic) return fail_unknown_command(argv[2]);
    topic ? cli_print_help(topic) : cli_print_overview();
    return finish_printing();
  }
  // Options may come before the command's name.
  for (int i = 1; i < argc && (i == 1 || *argv[1] == '-'); i++) {
    const cli_command* command = find_command(argv[i]);
    if (!command) continue;
    memmove(argv + 2, argv + 1, (size_t)(i - 1) * sizeof *argv);
    return run(command, argv + 2, (size_t)argc - 2);
  }
  return fail_unknown_command(argv[1]);
}
