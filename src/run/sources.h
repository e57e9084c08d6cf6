/* Turns paths into the sources of a run: one for each recording, however many forms it is in. */
#ifndef PTM_RUN_SOURCES_H
#define PTM_RUN_SOURCES_H

#include "base/texts.h"
#include "read/reader.h"

/* One file, or the files that a reader opens as a set. */
typedef struct ptm_form {
    const char *path;              /* of several files: their common start, and a star */
    PTM_VEC(const char *) members; /* of a set */
    const ptm_reader *reader;      /* NULL for one that only looks like a capture by its name */
    int64_t modified;              /* seconds */
    bool stale;                    /* it is older than the original that it was made from */
} ptm_form;

typedef struct ptm_source {
    const char *name;
    PTM_VEC(ptm_form) forms; /* best first */
    uint64_t holds;          /* as its members say */
    uint32_t kin;            /* numbers its folder and tool, or is PTM_NO_ID */
    size_t form;             /* the one in use */
    const char *path;        /* of that form */
    ptm_input *input;        /* while it is open; a pipe stays so, since it cannot be read again */
    ptm_input *holder; /* the file, where it is one of several in that; not its own to close */
    uint64_t offset;   /* in that file's content */
    ptm_capture *capture;
    bool in_folder; /* so the run goes on without it, if it cannot be read */
} ptm_source;

typedef struct ptm_sources {
    PTM_VEC(ptm_source) all;
    ptm_dict files;               /* (device, inode) of every file that was met */
    PTM_VEC(ptm_input *) holders; /* the files that have several sources in them */
    ptm_texts sealed;             /* the folders that have a manifest, until they are verified */
    ptm_health health;            /* of the files left out, and of those manifests */
} ptm_sources;

/* Sources keep the order of the paths; a folder's files come in natural order. After a failure,
 * still close them. */
ptm_status ptm_sources_find(ptm_arena *arena, const char *const *paths, size_t count,
                            ptm_sources *out_sources);

void ptm_sources_close(ptm_sources *sources);

/* Holds each folder against its manifest, once, and notes the outcome in sources->health. */
ptm_status ptm_sources_verify(ptm_context *context, ptm_sources *sources);

/* Adds sources->health, and notes the forms that were not used. */
void ptm_sources_note(const ptm_sources *sources, ptm_health *health);

/* True when the path leads to a file that the run may read. Ask before verifying. */
bool ptm_sources_include(ptm_context *context, const ptm_sources *sources, const char *path);

/* Sets source->capture from the best form that opens. Errors name the file. */
ptm_status ptm_source_open(ptm_context *context, ptm_source *source);

/* Frees the capture. The source can be opened again. */
void ptm_source_close(ptm_source *source);

#endif
