#include "engine/os/libc.h"

#include <locale.h>

void* pbw_locale_use_c(void) {
  locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
  return plain ? uselocale(plain) : NULL;
}

void pbw_locale_restore(void* former) { freelocale(uselocale(former)); }

const char* pbw_errno_text(int number, char* room, size_t size) {
  return strerror_r(number, room, size);
}
