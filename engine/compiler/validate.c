#include "engine/compiler/stages.h"

void pbw_validate_file(pbw_compiler* c, pbw_ir_file* file) {
  (void)c;
  (void)file;
}
