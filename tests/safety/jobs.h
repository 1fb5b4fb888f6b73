// Jobs that between them use the whole API. Tests run them in hard conditions, and expect what they
// give in easy ones.
#ifndef TESTS_SAFETY_JOBS_H
#define TESTS_SAFETY_JOBS_H

#include <ostream>
#include <vector>

#include "tests/safety/run.h"

namespace pbwtest {

// What jobs start from. It is immutable, so threads may share one.
struct Yard {
  Yard();

  HeldSchema schema;
  const pbw_type* crate = nullptr;
  std::string text, json, binary, tfrecord_gzip, descriptor_set;
  HeldQuery query;
  Held<pbw_catalog, pbw_catalog_free> catalog;
};

struct Job {
  const char* name;
  void (*work)(const Yard& yard, Run& run);
};

inline void PrintTo(const Job& job, std::ostream* out) { *out << job.name; }

const std::vector<Job>& Jobs();

// The output of a job, which fails the test if it stops.
std::string OutputOf(const Job& job, const Yard& yard);

}  // namespace pbwtest

#endif
