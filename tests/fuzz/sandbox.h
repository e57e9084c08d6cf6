/* Runs the command inside this process, on files in a temporary folder, and checks what must hold
 * for any input. */
#ifndef PTM_TESTS_FUZZ_SANDBOX_H
#define PTM_TESTS_FUZZ_SANDBOX_H

#include "base/basics.h"

#define SANDBOX_CHECK(condition, fault) ((condition) ? (void)0 : sandbox_fail(fault))

_Noreturn void sandbox_fail(const char *fault);

/* Makes the folder, which goes at exit, and takes over standard output. */
void sandbox_open(void);

/* Removes the folder's files. */
void sandbox_clear(void);

/* The result lasts until the next call. */
const char *sandbox_path(const char *name);

void sandbox_write(const char *name, ptm_str content);

/* Writes several files, each given as a form feed, its name on a line, and its content. */
void sandbox_unpack(ptm_str bundle);

/* Runs a line of words, where `@name` is a file of the folder and `@` the folder itself. Returns
 * the exit code. */
int sandbox_run(const char *line);

/* A hash of what the last command printed. */
uint64_t sandbox_output_hash(void);

#endif
