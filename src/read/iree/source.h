/* What the files that turn an IREE profile into a capture share. Each walks the file for its own
 * kinds of item, so every item is read once, and damage to it is counted once. */
#ifndef PTM_READ_IREE_SOURCE_H
#define PTM_READ_IREE_SOURCE_H

#include "model/capture.h"
#include "read/iree/file.h"

typedef struct ptm_iree_source {
    ptm_capture *capture;
    ptm_iree_file *file;
    ptm_arena scratch; /* freed once the capture is read */
    uint32_t process;
    bool is_cut;

    /* Copies of metadata, by (kind, session, two ids). Ids mean nothing outside their session. */
    ptm_dict known;
    PTM_VEC(const char *) known_items;
    PTM_VEC(ptm_iree_clock_sample) clock_samples;
    PTM_VEC(uint32_t) clock_of_device; /* by the capture's ids; PTM_HOST_CLOCK until it has one */
} ptm_iree_source;

typedef ptm_status ptm_iree_item_reader(void *user, const ptm_iree_record *record,
                                        const void *item);

/* Walks the file again, if it has any of these kinds. */
ptm_status ptm_iree_read_items(ptm_iree_source *source, uint32_t kinds, ptm_iree_item_reader *read,
                               void *user);

/* The first walk: the metadata, the clock samples, and all that was lost. */
ptm_status ptm_iree_survey(ptm_iree_source *source, bool stream_is_cut);

/* A function by (executable, ordinal), a counter by (set, ordinal), or a metric by (source, id).
 * NULL where the session has none. */
const void *ptm_iree_find(const ptm_iree_source *source, ptm_iree_kind kind, uint32_t session,
                          uint64_t owner, uint64_t id);

/* These turn the file's numbers into the capture's ids. */
ptm_status ptm_iree_device_of(ptm_iree_source *source, uint32_t ordinal, uint32_t *out_device);
ptm_status ptm_iree_clock_of(ptm_iree_source *source, uint32_t ordinal, uint32_t *out_clock);
ptm_status ptm_iree_function_name(ptm_iree_source *source, uint32_t session, uint32_t device,
                                  uint64_t executable, uint32_t function, uint32_t *out_name);

/* PTM_NO_ID for NULL. */
ptm_status ptm_iree_name_unit(ptm_capture *capture, const char *unit, uint32_t *out_name);

/* A name such as "metric 7", for one that the file lacks, which is noted. */
ptm_status ptm_iree_name_by_number(ptm_iree_source *source, const char *what, uint64_t number,
                                   ptm_str *out_name);

/* One file each. Counters come after the clocks are aligned, since they are timed in ticks. */
ptm_status ptm_iree_add_clock_samples(ptm_iree_source *source);
ptm_status ptm_iree_read_timeline(ptm_iree_source *source);
ptm_status ptm_iree_read_memory(ptm_iree_source *source);
ptm_status ptm_iree_read_metrics(ptm_iree_source *source);
ptm_status ptm_iree_read_counters(ptm_iree_source *source);

static inline int64_t ptm_iree_number(uint32_t ordinal) {
    return ordinal == PTM_NO_ID ? PTM_NONE : (int64_t)ordinal;
}

#endif
