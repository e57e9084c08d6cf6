/* A process's file in the run's folder. Its descriptor lives among the program's, which may close
 * it and open a file of its own under that number. Writes then fail, and leave that file alone. */
#ifndef PTM_RECORD_FILE_H
#define PTM_RECORD_FILE_H

#include <stdbool.h>
#include <stdio.h>

/* Unbuffered, and locked until it is closed, which shows the command that it is still being
 * written. NULL, with errno, on failure. A process has one. */
FILE *ptm_record_file_create(const char *folder);

bool ptm_record_file_is_empty(void);

#endif
