#include "analysis/paths.h"

ptm_status ptm_paths_init(ptm_paths *paths, ptm_arena *arena, size_t phase_count) {
    *paths = (ptm_paths){.arena = arena, .children = ptm_dict_of(arena, 1)};
    PTM_TRY(PTM_ALLOC(arena, paths->phase_used, phase_count));
    return PTM_PUSH(arena, &paths->nodes, (ptm_path){.phase = PTM_NO_ID});
}

static bool has_phase(const ptm_paths *paths, uint32_t path, uint32_t phase) {
    for (; path != PTM_ROOT_PATH; path = paths->nodes.items[path].outer)
        if (paths->nodes.items[path].phase == phase)
            return true;
    return false;
}

ptm_status ptm_path_child(ptm_paths *paths, uint32_t parent, uint32_t phase, uint32_t *out_path) {
    if (paths->nodes.items[parent].phase == phase) {
        *out_path = parent;
        return PTM_OK;
    }
    int64_t key = (int64_t)((uint64_t)parent << 32 | phase);
    PTM_TRY(ptm_dict_add(&paths->children, &key, PTM_NO_TEXT, out_path));
    if (++*out_path < paths->nodes.count)
        return PTM_OK;
    bool repeats = paths->phase_used[phase] && has_phase(paths, parent, phase);
    const ptm_path *above = &paths->nodes.items[parent];
    ptm_path node = {parent, phase, above->depth + 1, above->repeats ? above->outer : parent,
                     repeats};
    paths->phase_used[phase] = true;
    return PTM_PUSH(paths->arena, &paths->nodes, node);
}
