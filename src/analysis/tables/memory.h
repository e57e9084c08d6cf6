#ifndef PTM_ANALYSIS_TABLES_MEMORY_H
#define PTM_ANALYSIS_TABLES_MEMORY_H

#include "model/capture.h"

/* The bytes in use in its pool after each memory event, as the table counts them. */
ptm_status ptm_memory_levels(ptm_arena *arena, const ptm_capture *capture, int64_t **out_levels);

#endif
