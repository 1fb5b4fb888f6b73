#include "engine/records/detect.h"

#include "engine/os/files.h"
#include "engine/wire/wire.h"

enum {
  // What counts against a type, in units of one field that suits it.
  kUnknownCost = 2,
  kMissingCost = 3,
  kWrongCost = 5,
  kMargin = 3,         // The lead that tells two types apart: one field known instead of unknown.
  kLeastEvidence = 3,  // Fewer fields than this suit almost any family of schemas by chance.
  kAmpleEvidence = 12,
  kKnownPerFlaw = 4,
};

// ---- One type ----

const pbw_root* pbw_root_of(const pbw_type* type) {
  const pbw_schema_hints* hints = &type->schema->hints;
  for (size_t i = 0; i < hints->root_count; i++) {
    if (hints->roots[i].type == type) return &hints->roots[i];
  }
  return NULL;
}

static bool has_usual_framing(const pbw_root* root, const pbw_sample* sample) {
  return root->framing > PBW_FRAMING_SINGLE && root->framing == sample->framing;
}

pbw_candidate pbw_judge(const pbw_sample* sample, const pbw_type* type) {
  const pbw_root* root = pbw_root_of(type);
  pbw_candidate candidate = {.type = type, .is_root = root != NULL};
  pbw_fit* fit = &candidate.fit;
  for (size_t i = 0; i < sample->count; i++) {
    if (sample->format == PBW_FORMAT_BINARY) {
      pbw_fit_wire(fit, type, sample->records[i]);
    } else {
      pbw_fit_text(fit, type, sample->records[i], sample->format);
    }
  }
  for (size_t i = 0; root && i < root->expected_count; i++) {
    const pbw_field* field = root->expected[i];
    candidate.missing += (pbw_fit_bit(field) & ~fit->seen) && field->number <= fit->seen_up_to;
  }
  candidate.score = fit->known - kUnknownCost * fit->unknown - kMissingCost * candidate.missing -
                    kWrongCost * fit->wrong;
  // A stream of one small record, such as a log with only its heading, needs this to be known.
  candidate.score += root && fit->known && has_usual_framing(root, sample);
  return candidate;
}

static bool has_misfits(const pbw_candidate* candidate) {
  return candidate->fit.unknown || candidate->fit.wrong;
}

bool pbw_is_flawless(const pbw_candidate* candidate) {
  return candidate->type && !has_misfits(candidate) && !candidate->missing &&
         candidate->fit.doubtful * 8 <= candidate->fit.known;
}

static bool is_plausible(const pbw_candidate* candidate) {
  if (!candidate->type) return false;
  if (candidate->is_root || candidate->fit.is_cut || has_misfits(candidate))
    return candidate->score >= kLeastEvidence;
  return candidate->score > 0;
}

// ---- Ranking ----

static void offer(pbw_ranking* ranking, const pbw_candidate* candidate) {
  ranking->offered++;
  pbw_candidate moving = *candidate;
  bool is_placed = false;
  for (size_t i = 0; i < PBW_COUNT(ranking->best) && moving.type; i++) {
    pbw_candidate held = ranking->best[i];
    if (is_placed || !held.type || moving.score > held.score) {
      ranking->best[i] = moving;
      moving = held;
      is_placed = true;
    }
  }
}

// Among many unrelated types, one always scores best. A newer revision or some damage explains a
// few flaws among many good fields. Nothing explains them in a framing that the type's files do not
// have, where records that repeat a chance fit do not add to it either.
static bool is_credible(const pbw_root* root, const pbw_sample* sample,
                        const pbw_candidate* candidate) {
  const pbw_fit* fit = &candidate->fit;
  int count = (int)sample->count;
  if (root->framing == PBW_FRAMING_SINGLE && sample->framing == PBW_FRAMING_TFRECORD)
    return pbw_is_flawless(candidate) && fit->known >= kLeastEvidence * count;
  int flaws = fit->unknown + fit->doubtful + 2 * fit->wrong;
  if (candidate->missing)
    return !flaws && 2 * kKnownPerFlaw * candidate->missing * count <= fit->known;
  return kKnownPerFlaw * flaws <= fit->known;
}

// A root that the content hardly speaks for is no rival to a type that the user wrote.
static void offer_root(pbw_ranking* ranking, const pbw_root* root, bool has_rival) {
  const pbw_sample* sample = ranking->sample;
  // A table's values are too slight to be told from other binary records by their content.
  if (root->is_builtin && sample->format == PBW_FORMAT_BINARY &&
      (root->framing == PBW_FRAMING_SSTABLE) != (sample->framing == PBW_FRAMING_SSTABLE)) {
    return;
  }
  pbw_candidate candidate = pbw_judge(sample, root->type);
  if (root->is_builtin && !is_credible(root, sample, &candidate)) {
    ranking->offered += !has_rival;
  } else if (!has_rival || is_plausible(&candidate)) {
    offer(ranking, &candidate);
  }
  for (size_t i = 0; i < root->file_name_count; i++) {
    if (!pbw_glob_matches(root->file_names[i], sample->name->base)) continue;
    if (!pbw_is_generic_pattern(root->file_names[i])) {
      if (!ranking->named.type || candidate.score > ranking->named.score)
        ranking->named = candidate;
    } else if (!ranking->usual.type && !has_rival && has_usual_framing(root, sample)) {
      ranking->usual = candidate;
    }
  }
}

static void offer_roots(pbw_ranking* ranking, const pbw_schema* schema, bool builtin,
                        bool has_rival) {
  for (size_t i = 0; i < schema->hints.root_count; i++) {
    const pbw_root* root = &schema->hints.roots[i];
    if (root->is_builtin == builtin) offer_root(ranking, root, has_rival);
  }
}

void pbw_rank_roots(pbw_ranking* ranking, const pbw_schema* schema) {
  offer_roots(ranking, schema, false, false);
  offer_roots(ranking, schema, true, false);
}

// Whose a type is, in order of how likely a file is to hold one that is not a root.
typedef enum origin { kOwn, kBesideBuiltinRoot, kWellKnown } origin;

static const char* package_of(const pbw_type* type) {
  return upb_FileDef_Package(upb_MessageDef_File(type->def));
}

static origin origin_of(const pbw_type* type) {
  const char* package = package_of(type);
  if (strcmp(package, "google.protobuf") == 0) return kWellKnown;
  const pbw_schema_hints* hints = &type->schema->hints;
  for (size_t i = 0; i < hints->root_count; i++) {
    const pbw_root* root = &hints->roots[i];
    if (root->is_builtin && strcmp(package, package_of(root->type)) == 0) return kBesideBuiltinRoot;
  }
  return kOwn;
}

// Returns whether the schema has any.
static bool offer_others(pbw_ranking* ranking, const pbw_schema* schema, origin wanted) {
  size_t offered = ranking->offered;
  for (size_t i = 0; i < schema->type_count; i++) {
    const pbw_type* type = &schema->types[i];
    if (type->is_map_entry || origin_of(type) != wanted || pbw_root_of(type)) continue;
    pbw_candidate candidate = pbw_judge(ranking->sample, type);
    offer(ranking, &candidate);
  }
  return ranking->offered > offered;
}

// The best type, if it is plausible and no other is about as good.
static const pbw_candidate* winner_of(const pbw_ranking* ranking) {
  const pbw_candidate* first = &ranking->best[0];
  const pbw_candidate* second = &ranking->best[1];
  if (!is_plausible(first)) return NULL;
  if (!second->type || second->score <= 0 || first->score - second->score >= kMargin) return first;
  return pbw_is_flawless(first) && !pbw_is_flawless(second) ? first : NULL;
}

static bool is_settled(const pbw_ranking* ranking) {
  const pbw_candidate* winner = winner_of(ranking);
  return pbw_is_flawless(&ranking->named) || (winner && pbw_is_flawless(winner));
}

static bool has_good_fit(const pbw_ranking* ranking) {
  return is_plausible(ranking->best) && pbw_is_flawless(ranking->best);
}

void pbw_rank_schema(pbw_ranking* ranking, const pbw_schema* schema) {
  ranking->has_given_schema = true;
  offer_roots(ranking, schema, false, false);
  bool has_own = is_settled(ranking) || offer_others(ranking, schema, kOwn);
  offer_roots(ranking, schema, true, has_good_fit(ranking));
  if (is_settled(ranking) || (has_own && has_good_fit(ranking))) return;
  // A schema that imports the well-known types is rarely given for their sake, and the wrappers
  // among them fit any small message.
  if (!offer_others(ranking, schema, kBesideBuiltinRoot) && !has_own)
    offer_others(ranking, schema, kWellKnown);
}

bool pbw_ranking_is_clear(const pbw_ranking* ranking) {
  if (pbw_is_flawless(&ranking->named)) return true;
  // A later schema may claim the file by its ending, which would then deserve a warning.
  if (!ranking->named.type && strchr(ranking->sample->name->base, '.')) return false;
  const pbw_candidate* winner = winner_of(ranking);
  return winner && winner->is_root && pbw_is_flawless(winner) &&
         winner->fit.known >= kAmpleEvidence;
}

// ---- Choosing ----

static int flaws_of(const pbw_candidate* candidate) {
  return candidate->fit.known - candidate->score + candidate->fit.doubtful;
}

// Related types share enough fields to score well on each other's files. A newer revision explains
// a few unknown fields, but not wrong ones that another type reads with ease.
static bool explains_flaws(const pbw_candidate* rival, const pbw_candidate* incumbent) {
  bool has_many = incumbent->fit.wrong || 4 * flaws_of(incumbent) >= incumbent->fit.known;
  return has_many && rival->fit.known >= kAmpleEvidence && rival->score > incumbent->score &&
         4 * flaws_of(rival) < flaws_of(incumbent);
}

static bool is_much_better(const pbw_candidate* rival, const pbw_candidate* incumbent) {
  if (!is_plausible(rival) || pbw_is_flawless(incumbent)) return false;
  if (incumbent->score > 0 && !incumbent->missing)
    return rival->score >= 2 * incumbent->score + kMargin || explains_flaws(rival, incumbent);
  return rival->score - incumbent->score >= kMargin;
}

static const char* name_of(const pbw_candidate* candidate) {
  return candidate->type->full_name.data;
}

// Fails if no schema at all would help.
static pbw_status check_start(const pbw_sample* sample, pbw_error** error) {
  if (sample->format != PBW_FORMAT_BINARY || sample->framing != PBW_FRAMING_SINGLE ||
      !sample->count)
    return PBW_OK;
  pbw_bytes bytes = sample->records[0];
  const char* at = pbw_find_early_fault(bytes);
  if (!at) return PBW_OK;
  pbw_wire_fault fault;
  pbw_diagnose_record(at, bytes.data + bytes.size, &fault);
  const char* filler = pbw_name_filler((pbw_bytes){at, (size_t)(bytes.data + bytes.size - at)});
  pbw_status status = filler && at > bytes.data
                          ? pbw_fail(error, PBW_ERROR_DATA,
                                     "this is not protobuf, or %s follows the message", filler)
                          : pbw_fail(error, PBW_ERROR_DATA, "this is not protobuf, or it is %s: %s",
                                     fault.is_cut ? "cut" : "damaged", fault.reason);
  pbw_error_set_offset(error, (uint64_t)(fault.at - bytes.data));
  return status;
}

static bool is_candidate(const pbw_ranking* ranking, size_t index) {
  const pbw_candidate* each = &ranking->best[index];
  if (!ranking->has_given_schema && !is_plausible(each)) return false;
  return each->type && ranking->best->score - each->score < kMargin &&
         each->fit.known > each->fit.unknown + each->fit.wrong;
}

bool pbw_ranking_has_candidates(const pbw_ranking* ranking) {
  for (size_t i = 0; i < PBW_COUNT(ranking->best); i++) {
    if (is_candidate(ranking, i)) return true;
  }
  return false;
}

static pbw_status advise_choosing(const pbw_ranking* ranking, pbw_error** error,
                                  pbw_status status) {
  status = pbw_advise(error, status, "; choose with {}", "type", NULL);
  if (ranking->has_given_schema) return status;
  status = pbw_advise(error, status, ", or give its own schema with {}", "schema", NULL);
  return pbw_advise(error, status, ", or do without with {}", "no_schema", "true");
}

static pbw_status fail_undecided(const pbw_ranking* ranking, pbw_error** error) {
  const pbw_candidate* best = ranking->best;
  const char* cut = best->fit.is_cut ? ", and it may be cut" : "";
  pbw_out names;
  pbw_out_init_memory(&names, NULL);
  size_t count = 0;
  for (size_t i = 0; i < PBW_COUNT(ranking->best); i++) {
    if (is_candidate(ranking, i)) {
      pbw_out_format(&names, "%s\"%s\"", count++ ? ", " : "", name_of(&best[i]));
    }
  }
  if (count == PBW_COUNT(ranking->best)) pbw_out_string(&names, " and perhaps others");
  pbw_status status = pbw_out_finish(&names, error);
  pbw_bytes list = pbw_out_bytes(&names);
  if (status == PBW_OK && count) {
    status = pbw_fail(
        error, PBW_ERROR_NOT_FOUND, "cannot tell the message type: the content %s %.*s%s",
        count > 1 && !has_misfits(best) ? "fits" : "is nearest to", (int)list.size, list.data, cut);
    status = advise_choosing(ranking, error, status);
  } else if (status == PBW_OK && (status = check_start(ranking->sample, error)) == PBW_OK) {
    status =
        pbw_fail(error, PBW_ERROR_NOT_FOUND, "cannot tell the message type: the content fits no %s",
                 ranking->has_given_schema ? "type of the given schema" : "known type");
    if (ranking->has_given_schema) {
      status = pbw_advise(error, status, "; name one with {} to see why", "type", NULL);
    } else {
      status = pbw_advise(error, status, "; give its schema with {}", "schema", NULL);
      status = pbw_advise(error, status, " and its type with {}", "type", NULL);
      status = pbw_advise(error, status, ", or do without with {}", "no_schema", "true");
    }
  }
  pbw_out_free(&names);
  return status;
}

pbw_status pbw_ranking_choose(const pbw_ranking* ranking, const pbw_type** type,
                              pbw_error** warning, pbw_error** error) {
  const pbw_candidate* named = &ranking->named;
  const pbw_candidate* chosen = winner_of(ranking);
  if (named->type && chosen && is_much_better(chosen, named)) {
    pbw_fail(warning, PBW_ERROR_DATA,
             "the name suggests \"%s\", but the content is \"%s\", and is read as that",
             name_of(named), name_of(chosen));
  } else if (named->type) {
    chosen = named;
    pbw_ranking_compare(ranking, named, warning);
    if (!*warning && named->score < 0 && named->fit.unknown && !named->fit.is_cut) {
      pbw_fail(warning, PBW_ERROR_DATA, "the name suggests \"%s\", but the content fits that badly",
               name_of(named));
    }
  }
  if (chosen && !named->type && (chosen->missing || 2 * chosen->score < chosen->fit.known)) {
    pbw_fail(warning, PBW_ERROR_DATA, "the content is read as \"%s\", which it fits only in part",
             name_of(chosen));
    advise_choosing(ranking, warning, PBW_ERROR_DATA);
  }
  // The records say nothing: they are empty, or none could be read.
  if (!chosen && ranking->usual.type && ranking->best->score < kLeastEvidence &&
      !has_misfits(&ranking->usual)) {
    chosen = &ranking->usual;
  }
  if (!chosen && ranking->offered == 1) chosen = ranking->best;
  // Reading will fail whichever it is, and the cut is what the user needs to hear of.
  const pbw_candidate* best = ranking->best;
  if (!chosen && best->is_root && best->fit.is_cut && best->fit.known > 1 && !has_misfits(best)) {
    chosen = best;
    pbw_fail(warning, PBW_ERROR_DATA,
             "too little is left to be sure of the type; it is read as \"%s\"", name_of(best));
  }
  if (!chosen) return fail_undecided(ranking, error);
  *type = chosen->type;
  return PBW_OK;
}

void pbw_ranking_compare(const pbw_ranking* ranking, const pbw_candidate* given,
                         pbw_error** warning) {
  const pbw_candidate* best = ranking->best;
  if (!is_much_better(best, given) || best->fit.known < kLeastEvidence) return;
  if (pbw_bytes_equal(best->type->full_name, given->type->full_name)) return;
  pbw_fail(warning, PBW_ERROR_DATA, "the content fits \"%s\" badly", name_of(given));
  pbw_advise(warning, PBW_ERROR_DATA, "; did you mean {}?", "type", name_of(best));
}
