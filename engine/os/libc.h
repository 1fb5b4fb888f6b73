// The C library's functions beyond ISO C that any layer may call. Only this layer is compiled with
// the system's extensions declared, so a call of one that is not listed here fails to build.
#ifndef ENGINE_OS_LIBC_H
#define ENGINE_OS_LIBC_H

#include <string.h>
#include <time.h>

#ifndef _GNU_SOURCE
#define mempcpy __builtin_mempcpy
#define stpcpy __builtin_stpcpy
void* memmem(const void* text, size_t text_size, const void* part, size_t part_size);
void* memrchr(const void* text, int byte, size_t size);
char* strdup(const char* string);

void tzset(void);
struct tm* localtime_r(const time_t* seconds, struct tm* parts);
struct tm* gmtime_r(const time_t* seconds, struct tm* parts);
time_t timegm(struct tm* parts);
char* strptime(const char* text, const char* format, struct tm* parts);

double exp10(double), significand(double), scalb(double, double), lgamma_r(double, int* sign);
double j0(double), j1(double), jn(int, double), y0(double), y1(double), yn(int, double);
#endif

// Puts this thread, and no other, in the "C" locale. Returns its former one, for
// pbw_locale_restore, or NULL if memory ran out.
void* pbw_locale_use_c(void);
void pbw_locale_restore(void* former);

// The words for an errno value: a constant, or written in `room`.
const char* pbw_errno_text(int number, char* room, size_t size);

#endif
