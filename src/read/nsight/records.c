/* Each chunk of pages has its own stretch of the columns, so threads write in place and share
 * nothing. A thread numbers traits in a dictionary of its own; one pass afterwards renumbers them
 * in row order, which is what makes the result the same at any thread count. */
#include "read/nsight/records.h"

#include "base/dict_inline.h"
#include "base/parallel.h"
#include "model/range_name.h"

enum { START, END, CORRELATION, TEXT, FIRST_TRAIT };

typedef struct chunk {
    size_t first_row, row_count;
    unsigned worker;
} chunk;

typedef struct worker {
    ptm_arena arena;
    ptm_arena suffixes; /* outlasts the reading */
    ptm_db_buffers buffers;
    ptm_dict traits;
    uint32_t *final_id; /* of each of its traits, plus one; 0 until it is met */
    const ptm_nsight_request *request;
    ptm_events events;
    size_t next_row;
    char apart[64]; /* keeps neighbours off each other's cache lines */
} worker;

typedef struct reading {
    ptm_arena scratch;
    ptm_db_field fields[PTM_DB_MAX_FIELDS];
    ptm_db_scan *scan;
    chunk *chunks;
    worker *workers;
    unsigned worker_count;
} reading;

static inline size_t add_times(worker *self, const ptm_db_row *row) {
    const ptm_events *events = &self->events;
    size_t at = self->next_row++;
    events->start[at] = row->ints[START];
    events->end[at] = row->ints[END];
    if (events->link)
        events->link[at] =
            self->request->link == PTM_NSIGHT_ROWID ? row->rowid : row->ints[CORRELATION];
    return at;
}

static ptm_status add_row(void *user, const ptm_db_row *row) {
    worker *self = user;
    uint32_t *type = &self->events.type[add_times(self, row)];
    return ptm_dict_add_inline(&self->traits, row->ints + FIRST_TRAIT, PTM_NO_TEXT, type);
}

static ptm_status add_row_with_text(void *user, const ptm_db_row *row) {
    worker *self = user;
    const ptm_events *events = &self->events;
    size_t at = add_times(self, row);
    ptm_str text = row->texts[TEXT];
    ptm_str stem = text.length ? (ptm_str){text.bytes, ptm_range_stem_length(text)} : PTM_NO_TEXT;
    if (events->suffix && stem.length < text.length) {
        ptm_str suffix = {text.bytes + stem.length, text.length - stem.length};
        PTM_TRY(ptm_arena_copy(&self->suffixes, suffix, &events->suffix[at]));
    }
    size_t count = self->traits.width - 1;
    int64_t traits[PTM_DB_MAX_FIELDS];
    for (size_t i = 0; i < count; i++)
        traits[i] = row->ints[FIRST_TRAIT + i];
    traits[count] = stem.length < text.length;
    return ptm_dict_add_inline(&self->traits, traits, stem, &events->type[at]);
}

static ptm_status read_chunk(void *shared, size_t index, unsigned worker_index) {
    reading *job = shared;
    worker *self = &job->workers[worker_index];
    chunk *piece = &job->chunks[index];
    self->next_row = piece->first_row;
    PTM_TRY(ptm_db_read_chunk(job->scan, index, &self->buffers,
                              self->request->text ? add_row_with_text : add_row, self));
    piece->row_count = self->next_row - piece->first_row;
    piece->worker = worker_index;
    return PTM_OK;
}

static ptm_status plan(reading *job, ptm_db *db, const ptm_nsight_request *request) {
    job->fields[START] = (ptm_db_field){"start", PTM_DB_REQUIRED};
    job->fields[END] = (ptm_db_field){"end", PTM_DB_REQUIRED};
    job->fields[CORRELATION] =
        (ptm_db_field){request->link == PTM_NSIGHT_CORRELATION ? "correlationId" : NULL, 0};
    job->fields[TEXT] = (ptm_db_field){request->text ? "text" : NULL, PTM_DB_TEXT};
    for (size_t i = 0; i < request->trait_count; i++)
        job->fields[FIRST_TRAIT + i] = request->traits[i];
    return ptm_db_plan(db, &job->scratch, request->table, job->fields,
                       FIRST_TRAIT + request->trait_count, &job->scan);
}

static ptm_status make_room(reading *job, ptm_arena *arena, const ptm_nsight_request *request,
                            ptm_events *events) {
    size_t chunk_count = ptm_db_chunk_count(job->scan);
    size_t rows = 0;
    PTM_TRY(PTM_ALLOC(&job->scratch, job->chunks, chunk_count));
    for (size_t i = 0; i < chunk_count; i++) {
        job->chunks[i].first_row = rows;
        rows += ptm_db_chunk_capacity(job->scan, i);
    }
    unsigned extra =
        (request->link ? PTM_EVENTS_LINK : 0U) | (request->suffixes ? PTM_EVENTS_SUFFIX : 0U);
    PTM_TRY(ptm_events_resize(arena, events, rows, extra));
    PTM_TRY(ptm_events_touch(arena->context, events));

    unsigned count = ptm_worker_count(arena->context, chunk_count);
    PTM_TRY(PTM_ALLOC(&job->scratch, job->workers, count));
    job->worker_count = count;
    for (worker *self = job->workers; self < job->workers + count; self++) {
        self->arena = self->suffixes = ptm_arena_of(arena->context);
        self->buffers.arena = &self->arena;
        self->traits = ptm_dict_of(&self->arena, request->trait_count + request->text);
        self->request = request;
        self->events = *events;
    }
    return PTM_OK;
}

static ptm_status renumber(worker *self, uint32_t *types, size_t count, ptm_dict *traits) {
    if (!self->final_id)
        PTM_TRY(PTM_ALLOC(&self->arena, self->final_id, self->traits.count));
    uint32_t *final_id = self->final_id;
    for (size_t i = 0; i < count; i++) {
        uint32_t own = types[i];
        if (!final_id[own]) {
            PTM_TRY(ptm_dict_add(traits, ptm_dict_ints(&self->traits, own),
                                 ptm_dict_text(&self->traits, own), &final_id[own]));
            final_id[own]++;
        }
        types[i] = final_id[own] - 1;
    }
    return PTM_OK;
}

/* Also closes the gaps that deleted rows leave between chunks. */
static ptm_status combine(reading *job, ptm_arena *arena, ptm_nsight_records *records) {
    ptm_events *events = &records->events;
    size_t rows = 0;
    for (size_t i = 0; i < ptm_db_chunk_count(job->scan); i++) {
        const chunk *piece = &job->chunks[i];
        if (piece->first_row != rows)
            ptm_events_move(events, rows, events, piece->first_row, piece->row_count);
        PTM_TRY(renumber(&job->workers[piece->worker], events->type + rows, piece->row_count,
                         &records->traits));
        rows += piece->row_count;
    }
    return ptm_events_resize(arena, events, rows, 0);
}

static const char *stage_of(const char *table) {
    if (strcmp(table, PTM_NSIGHT_NVTX) == 0)
        return "reading ranges";
    bool calls = strcmp(table, PTM_NSIGHT_CALLS) == 0 || strcmp(table, PTM_NSIGHT_OS_CALLS) == 0;
    return calls ? "reading calls" : "reading GPU work";
}

static ptm_status read_all(reading *job, ptm_db *db, ptm_arena *arena,
                           const ptm_nsight_request *request, ptm_nsight_records *records) {
    PTM_TRY(plan(job, db, request));
    PTM_TRY(make_room(job, arena, request, &records->events));
    PTM_TRY(ptm_parallel(arena->context, stage_of(request->table), ptm_db_chunk_count(job->scan),
                         read_chunk, job));
    return combine(job, arena, records);
}

ptm_status ptm_nsight_read_records(ptm_nsight_export *export, ptm_arena *arena,
                                   const ptm_nsight_request *request,
                                   ptm_nsight_records *out_records) {
    *out_records =
        (ptm_nsight_records){.traits = ptm_dict_of(arena, request->trait_count + request->text)};
    reading job = {.scratch = ptm_arena_of(arena->context)};
    ptm_status status = read_all(&job, export->db, arena, request, out_records);
    for (unsigned i = 0; i < job.worker_count; i++) {
        ptm_arena_release(&job.workers[i].arena);
        ptm_arena_adopt(arena, &job.workers[i].suffixes);
    }
    ptm_arena_release(&job.scratch);
    return status;
}
