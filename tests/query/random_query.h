// Seeded random queries that mostly suit a type, in the forms that the planner knows and near them.
#ifndef TESTS_QUERY_RANDOM_QUERY_H
#define TESTS_QUERY_RANDOM_QUERY_H

#include "tests/support/random.h"

namespace pbwtest {

// For one message of the type.
std::string RandomFilter(Random& random, const pbw_type* type);
// Mostly one that drops records and deletes fields.
std::string RandomEdit(Random& random, const pbw_type* type);
// For all the messages of the type that `source`, such as `inputs`, gives. `list` is the same as a
// repeated field, or empty.
std::string RandomReport(Random& random, const pbw_type* type, const std::string& source,
                         const std::string& list);

}  // namespace pbwtest

#endif
