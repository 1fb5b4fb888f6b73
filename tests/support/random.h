// Seeded random schemas and messages, and wire bytes written by hand.
#ifndef TESTS_SUPPORT_RANDOM_H
#define TESTS_SUPPORT_RANDOM_H

#include <cstdint>
#include <random>
#include <string>

#include "pbwalk.h"

namespace pbwtest {

using Random = std::mt19937_64;

std::string Varint(uint64_t value);
std::string VarintField(uint32_t number, uint64_t value);
std::string BytesField(uint32_t number, const std::string& payload);
std::string GroupField(uint32_t number, const std::string& content);

// The text of a proto2, proto3 or editions file whose root type is "M0". It has every kind of field
// that its syntax allows, except required ones.
std::string RandomSchema(Random& random);

// Valid wire bytes. A messy message also has its fields out of order, split, repeated, packed
// against the schema, with padded varints, undeclared enum numbers, wrong wire types and unknown
// fields.
std::string RandomMessage(Random& random, const pbw_type* type, bool messy, int depth = 4);

// How many rounds a property test runs: `usual`, times $PBWALK_EFFORT.
int Rounds(int usual);

}  // namespace pbwtest

#endif
