// Fails the Nth allocation, read or write of each job, for every N. The job must stop with the
// matching error, or succeed all the same; what it wrote must be right, and nothing may leak.
#include <fcntl.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include "tests/safety/jobs.h"
#include "upb/mem/arena.h"

namespace {
pbwtest::Trigger allocations;
pbwtest::Trigger system_calls;
long live_blocks = 0;

bool Fails(pbwtest::Trigger& trigger, int reason) {
  if (!pbwtest::in_library || !trigger.Fires()) return false;
  errno = reason;
  return true;
}

void* Counted(void* block) {
  live_blocks += block != nullptr;
  return block;
}

template <class... Arguments>
void* FailWhole(void* (*function)(Arguments...), Arguments... arguments) {
  if (Fails(allocations, ENOMEM)) return nullptr;
  bool was_in_library = std::exchange(pbwtest::in_library, false);
  void* result = function(arguments...);
  pbwtest::in_library = was_in_library;
  return result;
}
}  // namespace

// The linker sends these here from the engine, upb, zlib, libdeflate, libyaml and PCRE2.
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*)
extern "C" {
void* __real_malloc(size_t size);
void* __real_calloc(size_t count, size_t size);
void* __real_realloc(void* block, size_t size);
void __real_free(void* block);
void* __real_upb_DefPool_New();
void* __real_upb_DefPool_AddFile(void* pool, void* file, void* status);
ssize_t __real_read(int fd, void* data, size_t size);
ssize_t __real_write(int fd, const void* data, size_t size);

void* __wrap_malloc(size_t size) {
  return Fails(allocations, ENOMEM) ? nullptr : Counted(__real_malloc(size));
}
void* __wrap_calloc(size_t count, size_t size) {
  return Fails(allocations, ENOMEM) ? nullptr : Counted(__real_calloc(count, size));
}
void* __wrap_realloc(void* block, size_t size) {
  if (!block) return __wrap_malloc(size);
  return Fails(allocations, ENOMEM) ? nullptr : __real_realloc(block, size);
}
char* __wrap___strdup(const char* text) {
  char* copy = static_cast<char*>(__wrap_malloc(std::strlen(text) + 1));
  return copy ? static_cast<char*>(std::memcpy(copy, text, std::strlen(text) + 1)) : nullptr;
}
char* __wrap_strdup(const char* text) { return __wrap___strdup(text); }
void __wrap_free(void* block) {
  live_blocks -= block != nullptr;
  __real_free(block);
}
// These two do not survive every failure inside them (docs/limits.md), so they fail as a whole.
void* __wrap_upb_DefPool_New() { return FailWhole(__real_upb_DefPool_New); }
void* __wrap_upb_DefPool_AddFile(void* pool, void* file, void* status) {
  return FailWhole(__real_upb_DefPool_AddFile, pool, file, status);
}
ssize_t __wrap_read(int fd, void* data, size_t size) {
  return Fails(system_calls, EIO) ? -1 : __real_read(fd, data, size);
}
ssize_t __wrap_write(int fd, const void* data, size_t size) {
  return Fails(system_calls, EIO) ? -1 : __real_write(fd, data, size);
}
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl*)

namespace pbwtest {
namespace {

int LowestFreeDescriptor() {
  int fd = open("/dev/null", O_RDONLY);
  close(fd);
  return fd;
}

// Every N takes quadratic time, which is too long under a sanitizer or qemu. There they are spread.
size_t MostFaults() {
  const char* most = std::getenv("PBWALK_MOST_FAULTS");
  return most ? std::stoul(most) : SIZE_MAX;
}

class FaultsTest : public testing::TestWithParam<Job> {
 protected:
  using Pick = Trigger& (*)(pbwtest::Run&);

  void Sweep(Pick pick, pbw_status status, bool lasts) {
    static const Yard yard;
    upb_Arena_SetMaxBlockSize(1);  // As exact_arena.c does for ours.
    const std::string right = OutputOf(GetParam(), yard);
    ASSERT_FALSE(HasFailure());
    const int free_descriptor = LowestFreeDescriptor();
    int wrong = 0;
    const size_t count = CountCalls(yard, pick);
    for (size_t n = 0; n <= count && wrong < 5; n += 1 + count / MostFaults()) {
      const long live_before = live_blocks;
      std::string fault;
      {
        pbwtest::Run run;
        pick(run) = {0, n, lasts};
        fault = FaultOf(yard, run, status, right);
        pick(run) = {};
      }
      if (fault.empty() && live_blocks != live_before) fault = "a leak";
      wrong += !fault.empty();
      EXPECT_EQ(fault, "") << "failing number " << n;
    }
    EXPECT_EQ(LowestFreeDescriptor(), free_descriptor);
  }

 private:
  static size_t CountCalls(const Yard& yard, Pick pick) {
    pbwtest::Run run;
    pick(run) = {};
    GetParam().work(yard, run);
    return pick(run).count;
  }

  static std::string FaultOf(const Yard& yard, pbwtest::Run& run, pbw_status status,
                             const std::string& right) {
    try {
      GetParam().work(yard, run);
      return run.output == right ? "" : "success, with other output";
    } catch (const Stopped& stop) {
      if (stop.status != status || stop.text.empty()) {
        return std::string(stop.call) + " gave " + pbw_status_name(stop.status) + ": " + stop.text;
      }
      bool is_start = right.compare(0, run.output.size(), run.output) == 0;
      return is_start ? "" : std::string(stop.call) + " wrote other output before it failed";
    }
  }
};

Trigger& Allocations(Run&) { return allocations; }

TEST_P(FaultsTest, OneAllocationFails) { Sweep(Allocations, PBW_ERROR_MEMORY, false); }

TEST_P(FaultsTest, MemoryRunsOut) { Sweep(Allocations, PBW_ERROR_MEMORY, true); }

TEST_P(FaultsTest, ReadOrWriteFails) {
  Sweep([](pbwtest::Run& run) -> Trigger& { return run.reads; }, PBW_ERROR_IO, false);
  Sweep([](pbwtest::Run& run) -> Trigger& { return run.writes; }, PBW_ERROR_IO, false);
  Sweep([](pbwtest::Run&) -> Trigger& { return system_calls; }, PBW_ERROR_IO, false);
}

INSTANTIATE_TEST_SUITE_P(, FaultsTest, testing::ValuesIn(Jobs()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace pbwtest
