// Taking parts out of a container and putting others in: their comments, separators and blanks.
//
// An arrival takes the place of a part that leaves beside it, if there is one. So whatever is left
// to insert has a neighbour that stays, and whatever is left to delete has no new neighbour.
#include "engine/lex/chars.h"
#include "engine/revise/reviser.h"

typedef struct arranger {
  pbw_reviser* reviser;
  const pbw_outline* outline;
  pbw_container* container;
  const pbw_node* node;
  pbw_row* rows;
  size_t count;
  bool is_block;
  bool needs_commas;
  pbw_out* out;
} arranger;

// Where a row stands among the lines.
typedef struct place {
  const char* line;      // The start of its line, if it starts one. Else NULL.
  const char* lead;      // The start of its comments, or else its own.
  const char* line_end;  // If it ends a line: after its comments. Else NULL.
  bool owns_trail;       // A comment there is not about other parts of the container too.
  bool has_free_end;     // One could go there.
} place;

// ---- Rows ----

static pbw_row* add_row(pbw_reviser* self, pbw_container* container, const pbw_part* part,
                        bool is_noted) {
  size_t count = container->rows.count;
  pbw_row* row = count ? &container->rows.items[count - 1] : NULL;
  char previous_separator = row ? row->part.separator : 0;
  if (is_noted || count < 2 || row->is_noted || row[-1].is_noted)
    row = PBW_PUSH(&self->scratch, &container->rows);
  if (row) {
    *row = (pbw_row){.part = *part,
                     .previous_separator = previous_separator,
                     .is_first = !count,
                     .is_noted = is_noted};
  }
  return row;
}

static void append(pbw_arrivals* arrivals, pbw_arrivals* more) {
  if (!more->first) return;
  *(arrivals->first ? &arrivals->last->next : &arrivals->first) = more->first;
  arrivals->last = more->last;
  *more = (pbw_arrivals){0};
}

pbw_status pbw_keep_row(pbw_reviser* self, pbw_container* container, const pbw_part* part,
                        const pbw_field* field, bool is_noted, bool leaves) {
  pbw_row* row = add_row(self, container, part, is_noted || leaves);
  if (!row) return pbw_reviser_fail_memory(self);
  row->field = field;
  row->leaves = leaves;
  if (leaves) pbw_note_anchors_in(self, part->value.yaml);
  return PBW_OK;
}

pbw_arrival* pbw_arrivals_add(pbw_reviser* self, pbw_arrivals* arrivals) {
  pbw_arrival* added = PBW_NEW(&self->scratch, pbw_arrival, 1);
  append(arrivals, &(pbw_arrivals){added, added});
  return added;
}

static bool is_live(const pbw_row* row) { return !row->leaves || row->successor; }

static arranger arranger_of(pbw_reviser* reviser, const pbw_container* container) {
  const pbw_node* node = &container->owner->value;
  bool is_block = pbw_node_is_block(&reviser->outline, node);
  return (arranger){.reviser = reviser,
                    .outline = &reviser->outline,
                    .container = (pbw_container*)container,
                    .node = node,
                    .rows = container->rows.items,
                    .count = container->rows.count,
                    .is_block = is_block,
                    .needs_commas = !is_block && !container->has_named_elements,
                    .out = &reviser->patches.texts};
}

// ---- Lines and comments ----

static const char* skip_blanks(const arranger* self, const char* at) {
  while (at < self->outline->end && pbw_is_blank(*at)) at++;
  return at;
}

static const char* skip_blanks_back(const arranger* self, const char* at) {
  while (at > self->outline->begin && pbw_is_blank(at[-1])) at--;
  return at;
}

// From the end of a line to the start of the next, and back. Each stops at an end of the text.
static const char* next_line(const arranger* self, const char* line_end) {
  return line_end == self->outline->end ? line_end : line_end + 1 + (*line_end == '\r');
}

static const char* previous_line_end(const arranger* self, const char* line) {
  const char* begin = self->outline->begin;
  return line == begin ? line : line - 1 - (line - begin > 1 && line[-2] == '\r');
}

// The end of the line, if it is blank. Else NULL.
static const char* blank_line_end(const arranger* self, const char* line) {
  const char* at = skip_blanks(self, line);
  return at == self->outline->end || *at == '#' ? NULL : pbw_line_end_after(self->outline, at);
}

// The start of the line before, if that is blank and not above `floor`. Else NULL.
static const char* blank_line_above(const arranger* self, const char* line, const char* floor) {
  if (line <= floor) return NULL;
  const char* above = pbw_line_start_before(self->outline, previous_line_end(self, line));
  return above && above >= floor ? above : NULL;
}

// The comment lines just above a part. One that is indented further belongs to the part before.
static const char* find_lead(const arranger* self, const pbw_part* part, const char* line) {
  const char* lead = part->start;
  for (size_t depth = (size_t)(lead - line); line > part->floor;) {
    line = pbw_line_before(self->outline, line - 1).data;
    const char* mark = skip_blanks(self, line);
    if (line < part->floor || *mark != '#' || (size_t)(mark - line) > depth) break;
    lead = mark;
  }
  return lead;
}

// The comments that open a file are about all of it, unless the next part has its own in the same
// way. Even then, lines that name a schema or an owner are.
static const char* spare_head(const arranger* self, const pbw_row* row, const char* lead) {
  static const char* const kMarks[] = {
      "proto-file", "proto-message", "proto-import", "$schema", "Copyright", "SPDX", "#!"};
  const pbw_part* next = self->count > 1 ? &row[1].part : NULL;
  const char* line = next ? pbw_line_start_before(self->outline, next->start) : NULL;
  if (!line || !pbw_holds(next->floor, line, '#') || find_lead(self, next, line) == next->start)
    return row->part.start;
  for (size_t i = 0; i < PBW_COUNT(kMarks); i++) {
    if (memmem(lead, (size_t)(row->part.start - lead), kMarks[i], strlen(kMarks[i])))
      return row->part.start;
  }
  return lead;
}

static place place_of(const arranger* self, const pbw_row* row) {
  const pbw_part* part = &row->part;
  place found = {.line = pbw_line_start_before(self->outline, part->start),
                 .lead = part->start,
                 .line_end = pbw_line_end_after(self->outline, part->end)};
  if (found.line) found.lead = find_lead(self, part, found.line);
  if (found.lead < part->start &&
      pbw_line_start_before(self->outline, found.lead) == self->outline->begin)
    found.lead = spare_head(self, row, found.lead);
  found.owns_trail = found.line_end && (found.line || row->is_first || row->is_carried);
  found.has_free_end =
      found.owns_trail || (found.line_end && !pbw_holds(part->end, found.line_end, '#'));
  if (!found.line_end || (!found.line && !self->is_block)) return found;
  for (size_t depth = pbw_line_before(self->outline, part->start).size;;) {
    const char* line = next_line(self, found.line_end);
    const char* mark = skip_blanks(self, line);
    if (mark == self->outline->end || *mark != '#' || (size_t)(mark - line) <= depth) return found;
    found.line_end = pbw_line_end_after(self->outline, mark);
  }
}

// In a block, the comment after a part may as well be that of its last line.
static const char* body_end(const arranger* self, const pbw_row* row, const place* where) {
  return self->is_block && where->line_end ? where->line_end : row->part.value.end;
}

static pbw_bytes trail_of(const arranger* self, const pbw_row* row, const place* where) {
  bool has_any =
      !self->is_block && where->owns_trail && pbw_holds(row->part.end, where->line_end, '#');
  return pbw_between(row->part.end, has_any ? where->line_end : row->part.end);
}

pbw_status pbw_carry(pbw_reviser* reviser, const pbw_container* container, pbw_row* row,
                     pbw_arrival* arrival) {
  arranger self = arranger_of(reviser, container);
  row->is_carried = true;
  place where = place_of(&self, row);
  const char* start = self.is_block      ? row->part.start
                      : row->part.key_at ? row->part.value.start
                                         : row->part.start;
  arrival->kind = PBW_ARRIVING_TEXT;
  arrival->lead = pbw_between(where.lead, row->part.start);
  arrival->label = pbw_between(row->part.start, start);
  arrival->body = pbw_between(start, body_end(&self, row, &where));
  arrival->trail = trail_of(&self, row, &where);
  if (row->first_patch == row->last_patch) return PBW_OK;
  pbw_out patched;
  pbw_out_init_memory(&patched, reviser->scratch.budget);
  pbw_patches_apply(&reviser->patches, row->first_patch, row->last_patch, arrival->body, &patched);
  arrival->body.size = pbw_out_bytes(&patched).size;
  arrival->body.data = pbw_arena_copy(&reviser->scratch, patched.begin, arrival->body.size);
  return pbw_out_close(&patched, arrival->body.data ? PBW_OK : pbw_reviser_fail_memory(reviser),
                       reviser->reader->error);
}

static void patch(const arranger* self, const char* start, const char* end) {
  pbw_patches_add(&self->reviser->patches, start, end);
}

// ---- Deleting ----

// From the start of `line` through `line_end`. Of the blank lines on both sides, those of one go
// too.
static void delete_lines(const arranger* self, const pbw_row* first, const char* line,
                         const char* line_end, bool is_last) {
  const char* floor = first->part.floor;
  bool has_gap_above = blank_line_above(self, line, floor);
  bool has_gap_below = blank_line_end(self, next_line(self, line_end));
  if (has_gap_above && (has_gap_below || is_last)) {
    for (const char* above; (above = blank_line_above(self, line, floor)) != NULL;) line = above;
  } else if (first->is_first && !is_last && !pbw_holds(floor, line, '#')) {
    for (const char* below; (below = blank_line_end(self, next_line(self, line_end))) != NULL;)
      line_end = below;
  }
  // Taking the break before them keeps the patch inside a block whose last lines they are.
  bool starts_text = line == self->outline->begin;
  patch(self, previous_line_end(self, line), starts_text ? next_line(self, line_end) : line_end);
}

// Rows in a row, with nothing but white space between them and their comments.
static void delete_rows(const arranger* self, const pbw_row* first, const pbw_row* last) {
  const pbw_row* next = last + 1 < self->rows + self->count ? last + 1 : NULL;
  place start = place_of(self, first), end = place_of(self, last);
  const char* floor = first->part.floor;
  if (start.line && end.line_end) {
    delete_lines(self, first, pbw_line_start_before(self->outline, start.lead), end.line_end,
                 !next);
  } else if (next && !end.line_end) {
    // The next takes their place, and shares any comment above the line.
    bool shares_line = !pbw_holds(first->part.start, next->part.start, '\n');
    if (!start.line && !shares_line && pbw_line_start_before(self->outline, last->part.start)) {
      patch(self, skip_blanks_back(self, first->part.start),
            previous_line_end(self, pbw_line_start_before(self->outline, last->part.start)));
      first = last;
    }
    patch(self, shares_line && !first->is_carried ? first->part.start : place_of(self, first).lead,
          skip_blanks(self, last->part.end));
  } else if (next && first->is_first) {
    const char* following = end.line_end;
    while (pbw_is_space(*following)) following++;
    patch(self, first->part.start, following);
  } else if (start.line) {
    // The closing bracket moves up, unless a comment is in its way.
    patch(self, pbw_holds(floor, start.lead, '#') ? start.lead : floor, last->part.end);
  } else {
    patch(self, skip_blanks_back(self, first->part.start),
          end.owns_trail ? end.line_end : last->part.end);
  }
}

// Whether only white space parts the two, beyond their own comments.
static bool adjoins(const arranger* self, const pbw_row* row) {
  place above = place_of(self, row);
  const char* from = above.owns_trail ? above.line_end : row->part.end;
  return !pbw_holds(from, place_of(self, row + 1).lead, '#');
}

static void delete_dead_rows(const arranger* self) {
  for (size_t i = 0; i < self->count; i++) {
    const pbw_row* first = &self->rows[i];
    if (is_live(first)) continue;
    while (i + 1 < self->count && !is_live(&self->rows[i + 1]) && adjoins(self, &self->rows[i]))
      i++;
    delete_rows(self, first, &self->rows[i]);
  }
}

// Every row leaves. False if they are to be deleted as usual.
static bool empty_out(const arranger* self) {
  const pbw_part* owner = self->container->owner;
  const pbw_node* node = self->node;
  if (self->is_block) {
    const pbw_row* last = &self->rows[self->count - 1];
    place start = place_of(self, self->rows), end = place_of(self, last);
    bool has_label = owner != &self->reviser->root && start.line;
    pbw_out_string(self->out, has_label ? " " : "");
    pbw_out_string(self->out, node->kind == PBW_YAML_MAPPING ? "{}" : "[]");
    patch(self, has_label ? owner->label_end : start.lead,
          has_label ? owner->label_end : body_end(self, last, &end));
    return !has_label;
  }
  if (node->is_bare) return false;
  bool is_one_line = !pbw_holds(node->start, node->end, '\n');
  if (!is_one_line &&
      (self->container->has_named_elements || pbw_holds(node->start, node->end, '#')))
    return false;
  patch(self, node->start + 1, node->end - 1);
  return true;
}

// ---- Inserting ----

// How arrivals are written beside one row.
typedef struct setting {
  pbw_manner manner;
  bool has_lines;  // Each gets a line of its own.
  bool has_gaps;   // And a blank one parts it from the next.
  bool has_space;  // Otherwise.
  char separator;
} setting;

static bool has_gap_above(const arranger* self, const pbw_row* row) {
  place where = place_of(self, row);
  return !row->is_first && where.line &&
         blank_line_above(self, pbw_line_start_before(self->outline, where.lead), row->part.floor);
}

// Blank lines part the elements of a list if they part those beside them.
static bool has_gaps_around(const arranger* self, const pbw_row* row, const pbw_arrival* arrival) {
  const pbw_row* next = row + 1 < self->rows + self->count ? row + 1 : NULL;
  if (arrival->kind == PBW_ARRIVING_FIELD && !arrival->field->message) return false;
  if (!row->is_first && row[-1].field == row->field) return has_gap_above(self, row);
  if (next && next->field == row->field) return has_gap_above(self, next);
  return pbw_node_is_container(&row->part.value) && has_gap_above(self, row);
}

static pbw_status find_setting(const arranger* self, const pbw_row* row, const place* where,
                               setting* found) {
  const pbw_part* part = &row->part;
  bool is_last = row == &self->rows[self->count - 1];
  PBW_TRY(pbw_learn_manner(self->reviser, row, &found->manner));
  pbw_style* style = &found->manner.style;
  bool is_followed = !where->line_end && !is_last;
  found->has_lines = self->is_block || (where->line && !is_followed) ||
                     (where->line_end && row->is_first &&
                      (!is_last || pbw_holds(part->end, where->line_end, '#')));
  found->has_space = row->is_first || where->line ? !style->is_tight : part->start > part->floor;
  found->separator = self->needs_commas ? ',' : part->separator;
  if (!found->separator && is_last && !self->is_block) {
    found->separator = !row->is_first     ? row->previous_separator
                       : found->has_lines ? 0
                                          : found->manner.inline_separator;
  }
  found->has_space |= !found->separator;
  if (found->has_lines) style->margin = pbw_margin_under(self->reviser, part->start);
  return style->margin.data || !found->has_lines ? PBW_OK : pbw_reviser_fail_memory(self->reviser);
}

static void put(const arranger* self, pbw_bytes text) {
  pbw_out_write(self->out, text.data, text.size);
}

// Where a comment forces a break among parts on one line, that is how far the next is indented.
static void break_line(const arranger* self, const pbw_row* row, const setting* how) {
  pbw_style style = how->manner.style;
  if (!how->has_lines) style.margin = pbw_indentation_at(self->outline, row->part.start);
  pbw_style_break(self->out, &style, 0);
}

static void write_gap(const arranger* self, const pbw_row* row, const setting* how,
                      bool must_break) {
  if (how->has_lines && how->has_gaps)
    pbw_out_string(self->out, self->reviser->uses_crlf ? "\r\n" : "\n");
  if (how->has_lines || must_break) {
    break_line(self, row, how);
  } else {
    pbw_out_fill(self->out, ' ', how->has_space);
  }
}

static pbw_status write_body(const arranger* self, const pbw_arrival* arrival, const setting* how) {
  put(self, arrival->lead);
  return pbw_write_arrival(self->reviser, self->container, arrival, &how->manner, !how->has_lines);
}

static pbw_status write_whole(const arranger* self, const pbw_arrival* arrival, const setting* how,
                              bool has_separator) {
  PBW_TRY(write_body(self, arrival, how));
  if (has_separator && how->separator) pbw_out_char(self->out, how->separator);
  put(self, arrival->trail);
  return PBW_OK;
}

static pbw_status insert_before(const arranger* self, const pbw_row* row, const place* where,
                                setting* how) {
  for (const pbw_arrival* each = row->before.first; each; each = each->next) {
    how->has_gaps = has_gaps_around(self, row, each);
    PBW_TRY(write_whole(self, each, how, true));
    write_gap(self, row, how, each->trail.size || (each->next && each->next->lead.size));
  }
  if (row->before.first) patch(self, where->lead, where->lead);
  return PBW_OK;
}

// `is_followed` tells whether the last of them needs a separator.
static pbw_status insert_after(const arranger* self, const pbw_row* row, const place* where,
                               setting* how, bool is_followed) {
  if (!row->after.first) return PBW_OK;
  const char* at = how->has_lines && where->line_end ? where->line_end : row->part.end;
  bool is_in_comment = row->successor && row->successor->trail.size && where->has_free_end;
  if (is_in_comment) at = where->line_end;
  for (const pbw_arrival* each = row->after.first; each; each = each->next) {
    how->has_gaps = has_gaps_around(self, row, each);
    write_gap(self, row, how, is_in_comment || each->lead.size);
    PBW_TRY(write_whole(self, each, how, each->next || is_followed));
    is_in_comment = each->trail.size;
  }
  if (is_in_comment && at != where->line_end) break_line(self, row, how);
  patch(self, at, at);
  return PBW_OK;
}

static pbw_status replace_body(const arranger* self, const pbw_row* row, const place* where,
                               const setting* how) {
  bool needs_break = row->successor->lead.size && !where->line && !self->is_block;
  if (needs_break) break_line(self, row, how);
  PBW_TRY(write_body(self, row->successor, how));
  patch(self, needs_break ? skip_blanks_back(self, where->lead) : where->lead,
        body_end(self, row, where));
  return PBW_OK;
}

static void replace_trail(const arranger* self, const pbw_row* row, const place* where,
                          const setting* how) {
  pbw_bytes trail = row->successor->trail;
  put(self, trail);
  bool needs_break = trail.size && !where->has_free_end;
  if (needs_break) break_line(self, row, how);
  const char* end = row->part.end;
  patch(self, end, needs_break ? skip_blanks(self, end) : end + trail_of(self, row, where).size);
}

// `is_final` tells that no row after it stays.
static pbw_status settle_row(const arranger* self, const pbw_row* row, bool is_final) {
  const pbw_part* part = &row->part;
  bool is_followed = !is_final || self->rows[self->count - 1].part.separator;
  if (!is_followed && !row->after.first && part->separator) {
    const char* separator = part->end - 1;
    bool is_near = skip_blanks(self, part->value.end) == separator;
    patch(self, is_near ? part->value.end : separator, part->end);
  }
  if (!row->successor && !row->before.first && !row->after.first) return PBW_OK;
  pbw_mark mark = pbw_arena_mark(&self->reviser->scratch);
  place where = place_of(self, row);
  setting how;
  PBW_TRY(find_setting(self, row, &where, &how));
  PBW_TRY(insert_before(self, row, &where, &how));
  if (row->successor) PBW_TRY(replace_body(self, row, &where, &how));
  if (row->after.first && !part->separator && how.separator) {
    pbw_out_char(self->out, how.separator);
    patch(self, part->end, part->end);
  }
  if (row->successor && !self->is_block) replace_trail(self, row, &where, &how);
  PBW_TRY(insert_after(self, row, &where, &how, is_followed));
  pbw_arena_release(&self->reviser->scratch, mark);
  return PBW_OK;
}

// ---- A container with no parts ----

static pbw_status fill_empty_text(const arranger* self, setting* how) {
  const pbw_outline* outline = self->outline;
  if (outline->end > outline->begin && outline->end[-1] != '\n') break_line(self, NULL, how);
  for (const pbw_arrival* each = self->container->appended.first; each; each = each->next) {
    PBW_TRY(write_whole(self, each, how, false));
    break_line(self, NULL, how);
  }
  patch(self, outline->end, outline->end);
  return PBW_OK;
}

static pbw_status fill_empty(const arranger* self) {
  const pbw_part* owner = self->container->owner;
  const pbw_arrival* first = self->container->appended.first;
  setting how = {.has_lines = true};
  PBW_TRY(pbw_learn_manner(self->reviser, NULL, &how.manner));
  if (self->node->is_bare) return fill_empty_text(self, &how);
  pbw_style* style = &how.manner.style;
  bool is_block = self->node->kind == PBW_YAML_MAPPING;
  const char *start = self->node->start + 1, *closer = self->node->end - 1;
  const char* end = closer;
  while (end > start && pbw_is_space(end[-1])) end--;
  bool prefers_one_line =
      is_block ? style->inlines_blocks : !first->field->message && style->inlines_lists;
  bool has_break = pbw_holds(start, closer, '\n');
  how.has_lines = has_break || (!prefers_one_line && owner != &self->reviser->root &&
                                self->outline->format != PBW_FORMAT_YAML &&
                                pbw_line_start_before(self->outline, owner->start));
  how.separator = self->needs_commas ? ','
                  : how.has_lines    ? style->separator
                                     : how.manner.inline_separator;
  pbw_style outer = *style;
  if (how.has_lines) {
    outer.margin = pbw_indentation_at(self->outline, self->node->start);
    char* margin = pbw_arena_alloc(&self->reviser->scratch, outer.margin.size + style->indent);
    if (!margin) return pbw_reviser_fail_memory(self->reviser);
    memset(mempcpy(margin, outer.margin.data, outer.margin.size), style->uses_tabs ? '\t' : ' ',
           style->indent);
    style->margin = (pbw_bytes){margin, outer.margin.size + style->indent};
  }
  bool pads = is_block ? style->pads_blocks : style->pads_lists;
  for (const pbw_arrival* each = first; each; each = each->next) {
    how.has_space = each == first ? pads : !(style->is_tight && how.separator);
    write_gap(self, NULL, &how, false);
    PBW_TRY(
        write_whole(self, each, &how,
                    each->next || (how.has_lines && !self->needs_commas && style->ends_fields)));
  }
  if (how.has_lines && !has_break) pbw_style_break(self->out, &outer, 0);
  if (!how.has_lines) pbw_out_fill(self->out, ' ', pads);
  patch(self, end, has_break ? end : closer);
  return PBW_OK;
}

// ---- All together ----

static void choose_successors(const arranger* self) {
  append(&self->rows[self->count - 1].after, &self->container->appended);
  for (pbw_row* row = self->rows; row < self->rows + self->count; row++) {
    if (!row->leaves) continue;
    pbw_arrivals waiting = {0};
    if (row > self->rows) append(&waiting, &row[-1].after);
    append(&waiting, &row->before);
    append(&waiting, &row->after);
    if (!(row->successor = waiting.first)) continue;
    waiting.first = waiting.first->next;
    append(&row->after, &waiting);
  }
}

pbw_status pbw_lay_out(pbw_reviser* reviser, pbw_container* container) {
  arranger self = arranger_of(reviser, container);
  if (!self.count) return container->appended.first ? fill_empty(&self) : PBW_OK;
  choose_successors(&self);
  size_t live_end = self.count;
  while (live_end && !is_live(&self.rows[live_end - 1])) live_end--;
  if (!live_end && empty_out(&self)) return PBW_OK;
  for (size_t i = 0; i < live_end; i++) {
    if (is_live(&self.rows[i])) PBW_TRY(settle_row(&self, &self.rows[i], i + 1 == live_end));
  }
  delete_dead_rows(&self);
  return pbw_patches_check(&reviser->patches, reviser->reader->error);
}
