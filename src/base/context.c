#include "base/context.h"

#include "base/heap.h"
#include "base/parallel.h"

void ptm_context_init(ptm_context *context, const ptm_run_options *options) {
    context->options = options ? *options : (ptm_run_options){0};
    unsigned threads = context->options.threads ? context->options.threads : ptm_processor_count();
    context->options.threads = PTM_MIN(threads, (unsigned)PTM_MAX_THREADS);
    atomic_init(&context->memory_used, 0);
}

static void *call_allocator(const ptm_run_options *options, void *block, size_t old_size,
                            size_t new_size) {
    if (!options->reallocate)
        return ptm_heap_reallocate(block, old_size, new_size);
    char *moved = options->reallocate(options->user, block, old_size, new_size);
    if (moved && new_size > old_size)
        memset(moved + old_size, 0, new_size - old_size);
    return moved;
}

void *ptm_context_reallocate(ptm_context *context, void *block, size_t old_size, size_t new_size) {
    size_t change = new_size - old_size; /* wraps for a shrink, and so subtracts */
    size_t used = atomic_fetch_add(&context->memory_used, change) + change;
    size_t cap = context->options.max_memory;
    bool over_cap = cap && new_size > old_size && used > cap;
    void *moved = over_cap ? NULL : call_allocator(&context->options, block, old_size, new_size);
    if (moved || new_size == 0)
        return moved;
    atomic_fetch_sub(&context->memory_used, change);
    if (over_cap)
        ptm_set_error("this needs more memory than the cap of %zu bytes", cap);
    else
        ptm_set_error("out of memory (asked for %zu bytes)", new_size);
    return NULL;
}

ptm_status ptm_poll(const ptm_context *context) {
    if (context->options.cancelled && context->options.cancelled(context->options.user))
        return PTM_FAIL(PTM_ERROR_CANCELLED, "cancelled");
    return PTM_OK;
}

ptm_status ptm_progress(const ptm_context *context, const char *stage, uint64_t done,
                        uint64_t total) {
    if (context->options.progress && !ptm_in_parallel_task())
        context->options.progress(context->options.user, stage, done, total);
    return ptm_poll(context);
}
