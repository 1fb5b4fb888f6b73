#include "pbwalk/base.h"

const char* pbw_version(void) { return PBW_VERSION; }
