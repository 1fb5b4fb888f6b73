// What the files of this layer share: a walk that knows its path, and the run of the rules in one.
#ifndef ENGINE_RULES_WALK_H
#define ENGINE_RULES_WALK_H

#include "engine/rules/rules.h"

// A walk over the messages in a value, which may be an edit's result. It enters neither bytes nor
// an Any.
typedef struct pbw_message_walk {
  pbw_reader* reader;
  // Whether a message of the type, or one below it, may be worth a visit.
  bool (*leads)(const pbw_type* type);
  // PBW_END leaves out what is below the message.
  pbw_status (*visit)(struct pbw_message_walk* walk, const pbw_item* message);
  void* context;
  pbw_out path;  // To the message that is visited. Empty at the root.
} pbw_message_walk;

PBW_MUST_USE pbw_status pbw_walk_messages(pbw_message_walk* walk, const pbw_item* root);

// Takes a finding. Both texts are borrowed.
typedef struct pbw_finding_sink {
  pbw_status (*take)(void* context, pbw_bytes path, pbw_bytes message);
  void* context;
} pbw_finding_sink;

// `feed` says where the message came from. Its view is not used.
PBW_MUST_USE pbw_status pbw_rules_run(pbw_rules* rules, pbw_reader* reader, const pbw_feed* feed,
                                      const pbw_item* message, const pbw_finding_sink* sink);

// Adds to the findings. `preface` comes before the message.
PBW_MUST_USE pbw_status pbw_rules_report(pbw_rules* rules, const pbw_reader* reader, pbw_bytes path,
                                         const char* preface, pbw_bytes message);

#endif
