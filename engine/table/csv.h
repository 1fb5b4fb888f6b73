// Batches as lines of CSV or TSV, from columns that were made for text.
#ifndef ENGINE_TABLE_CSV_H
#define ENGINE_TABLE_CSV_H

#include "engine/table/columns.h"

typedef struct pbw_csv {
  char separator;
  bool raw_cells;
  uint64_t guarded_count;  // Of cells that got an apostrophe.
  // Private.
  pbw_out* out;
  size_t cell_count;
  bool is_blank;
} pbw_csv;

// Each ends its line, and leaves a failure of `out` for pbw_out_finish.
void pbw_csv_write_heading(pbw_csv* self, pbw_out* out, const pbw_column* root);
void pbw_csv_write_row(pbw_csv* self, pbw_out* out, const pbw_column* root,
                       const struct ArrowArray* batch, int64_t row);

#endif
