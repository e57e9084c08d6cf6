/* Where the library cannot allocate, it leaves something unrecorded, and the program goes on. The
 * linker sends each of its allocations through memory.c, so that no such loss passes unnoted. */
#ifndef PTM_RECORD_MEMORY_H
#define PTM_RECORD_MEMORY_H

/* Posts a note of the allocations that have failed since the last call, if any have. */
void ptm_note_failed_allocations(void);

#endif
