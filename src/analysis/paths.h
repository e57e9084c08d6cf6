/* The tree of the ways that phases nest. A path is a node: "step > forward > aten::mm". Millions of
 * launches share a few hundred paths, so one id says every phase that a launch lies in. */
#ifndef PTM_ANALYSIS_PATHS_H
#define PTM_ANALYSIS_PATHS_H

#include "base/dict.h"

enum { PTM_ROOT_PATH = 0 }; /* no phase */

typedef struct ptm_path {
    uint32_t parent; /* always a lower id */
    uint32_t phase;  /* the innermost */
    uint32_t depth;
    uint32_t outer; /* the nearest ancestor that is no repeat, so a climb meets each phase once */
    bool repeats;   /* the phase is further out too, so counting it here would count it twice */
} ptm_path;

typedef struct ptm_paths {
    ptm_arena *arena;
    PTM_VEC(ptm_path) nodes;
    ptm_dict children; /* (parent, phase), numbered from the first node after the root */
    uint8_t *phase_used;
} ptm_paths;

ptm_status ptm_paths_init(ptm_paths *paths, ptm_arena *arena, size_t phase_count);

/* A phase directly inside itself adds no level. */
ptm_status ptm_path_child(ptm_paths *paths, uint32_t parent, uint32_t phase, uint32_t *out_path);

#endif
