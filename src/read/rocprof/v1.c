/* The database and the JSON of rocprof v1. The JSON is the database's rows, as a Chrome trace. */
#include "read/rocprof/forms.h"

#include "base/join.h"

enum { START, END, NAME, PROCESS, THREAD, AGENT, QUEUE, STREAM, SHARED_FIELDS };

/* `numbers` holds the fields above. */
static ptm_status add_event(ptm_rocprof *builder, ptm_rocprof_traits *traits, ptm_str name,
                            const int64_t *numbers, int64_t link) {
    bool is_barrier = ptm_str_equal(name, ptm_str_of("Marker")) ||
                      ptm_str_equal(name, ptm_str_of("<barrier packet>"));
    bool is_mark = numbers[START] < numbers[END] && numbers[END] - 1 == numbers[START];
    if (traits->kind == PTM_ROCPROF_MARKER ? is_mark : is_barrier)
        return PTM_OK;
    ptm_rocprof_type type;
    traits->process_key = traits->process = numbers[PROCESS];
    traits->thread = numbers[THREAD];
    traits->agent = numbers[AGENT];
    traits->queue = numbers[QUEUE];
    traits->stream = numbers[STREAM];
    PTM_TRY(ptm_rocprof_name(builder, name, PTM_NONE, traits));
    PTM_TRY(ptm_rocprof_type_of(builder, traits, &type));
    return ptm_rocprof_add(builder, type, numbers[START], numbers[END], link);
}

enum { LINK = SHARED_FIELDS, ITEMS, WORKGROUP, COLUMN_COUNT };

typedef struct table {
    const char *name;
    ptm_rocprof_kind kind;
    bool is_linked;   /* its Index is that of a HIP call */
    bool is_dispatch; /* it holds what the CSV does, and OPS has the same kernels */
} table;

static const table tables[] = {
    {"HIP", PTM_ROCPROF_CALL, .is_linked = true},
    {"HSA", .kind = PTM_ROCPROF_CALL},
    {"rocTX", .kind = PTM_ROCPROF_MARKER},
    {"OPS", PTM_ROCPROF_KERNEL, .is_linked = true},
    {"KERN", PTM_ROCPROF_KERNEL, .is_dispatch = true},
    {"A", PTM_ROCPROF_KERNEL, .is_dispatch = true},
    {"COPY", PTM_ROCPROF_COPY, .is_linked = true},
};

typedef struct table_reading {
    ptm_rocprof *builder;
    const table *table;
} table_reading;

static ptm_status add_row(void *user, const ptm_db_row *row) {
    const table_reading *state = user;
    ptm_rocprof_traits traits = ptm_rocprof_traits_of(state->table->kind);
    traits.items[0] = row->ints[ITEMS];
    traits.workgroup[0] = row->ints[WORKGROUP];
    return add_event(state->builder, &traits, row->texts[NAME], row->ints, row->ints[LINK]);
}

ptm_status ptm_rocprof_v1_check_database(ptm_db *db) {
    bool timed = false;
    for (size_t i = 0; i < PTM_COUNT_OF(tables) && !timed; i++)
        PTM_TRY(ptm_db_has_column(db, tables[i].name, "BeginNs", &timed));
    return timed ? PTM_OK
                 : PTM_FAIL(PTM_ERROR_FORMAT, "this database has no timed table of rocprof");
}

ptm_status ptm_rocprof_v1_read_database(ptm_rocprof *builder, ptm_db *db) {
    for (const table *own = tables; own < tables + PTM_COUNT_OF(tables); own++) {
        const ptm_db_field fields[COLUMN_COUNT] = {
            {"BeginNs", 0},
            {"EndNs", PTM_DB_REQUIRED},
            {own->is_dispatch ? "KernelName" : "Name", PTM_DB_TEXT},
            {"pid", 0},
            {"tid", 0},
            {own->is_dispatch ? "gpu-id" : "dev-id", 0},
            {"queue-id", 0},
            {"stream-id", 0},
            {own->is_linked ? "Index" : NULL, 0},
            {"grd", 0},
            {"wgr", 0}};
        bool timed;
        PTM_TRY(ptm_db_has_column(db, own->name, "BeginNs", &timed));
        if (timed && !(own->is_dispatch && builder->work_count))
            PTM_TRY(ptm_db_read_table(db, own->name, fields, COLUMN_COUNT, add_row,
                                      &(table_reading){builder, own}));
    }
    return PTM_OK;
}

enum { PHASE = SHARED_FIELDS, SECTION, LANE, MICROSECOND, FLOW, OUTER_NAME, OLD_AGENT, PATH_COUNT };

static const char *const paths[PATH_COUNT] = {
    "args.BeginNs", "args.EndNs",  "args.Name",     "args.pid",
    "args.tid",     "args.dev-id", "args.queue-id", "args.stream-id",
    "ph",           "pid",         "tid",           "ts",
    "id",           "name",        "args.gpu-id"};

/* An event's `pid` is its section of the viewer. */
enum { MARKER_SECTION, COPY_SECTION, HIP_SECTION, HSA_SECTION, FIRST_GPU_SECTION = 5 };

/* Only an arrow links a call to its work: from a microsecond inside the call, on its thread, to the
 * one in which the work starts, in its lane. */
typedef struct arrow {
    int64_t thread, from;
    uint32_t work;
} arrow;

typedef struct json_reading {
    ptm_rocprof *builder;
    ptm_buffer decoded;
    ptm_dict starts; /* (section, lane, microsecond) of work */
    PTM_VEC(uint32_t) work_of_start;
    ptm_dict flows;
    PTM_VEC(arrow) arrows;
} json_reading;

static ptm_status add_span(json_reading *state, const ptm_json_record *record,
                           const int64_t *numbers) {
    ptm_rocprof *builder = state->builder;
    int64_t section = numbers[SECTION];
    ptm_rocprof_traits traits =
        ptm_rocprof_traits_of(section == MARKER_SECTION      ? PTM_ROCPROF_MARKER
                              : section == COPY_SECTION      ? PTM_ROCPROF_COPY
                              : section >= FIRST_GPU_SECTION ? PTM_ROCPROF_KERNEL
                              : section <= HSA_SECTION       ? PTM_ROCPROF_CALL
                                                             : PTM_ROCPROF_NOTHING);
    const ptm_json_value *text = ptm_json_field(record, NAME);
    ptm_str name;
    PTM_TRY(ptm_json_text(text->kind == PTM_JSON_STRING ? text : ptm_json_field(record, OUTER_NAME),
                          &builder->scratch, &state->decoded, &name));
    size_t row = builder->work_count;
    PTM_TRY(add_event(builder, &traits, name, numbers,
                      traits.kind == PTM_ROCPROF_CALL ? (int64_t)builder->call_count + 1 : 0));
    uint32_t id = PTM_NO_ID;
    if (builder->work_count > row)
        PTM_TRY(ptm_dict_add(&state->starts, numbers + SECTION, PTM_NO_TEXT, &id));
    return id == state->work_of_start.count
               ? PTM_PUSH(&builder->scratch, &state->work_of_start, (uint32_t)row)
               : PTM_OK;
}

/* Arrows come after all spans. */
static ptm_status add_arrow_end(json_reading *state, bool is_start, const int64_t *numbers) {
    uint32_t id;
    PTM_TRY(ptm_dict_add(&state->flows, numbers + FLOW, PTM_NO_TEXT, &id));
    if (id == state->arrows.count)
        PTM_TRY(PTM_PUSH(&state->builder->scratch, &state->arrows,
                         ((arrow){PTM_NONE, PTM_NONE, PTM_NO_ID})));
    arrow *own = &state->arrows.items[id];
    uint32_t start = ptm_dict_find(&state->starts, numbers + SECTION, PTM_NO_TEXT);
    if (is_start)
        *own = (arrow){numbers[LANE], numbers[MICROSECOND], own->work};
    else if (start != PTM_NO_ID)
        own->work = state->work_of_start.items[start];
    return PTM_OK;
}

static ptm_status take_record(void *user, unsigned batch, const ptm_json_record *record) {
    (void)batch;
    const ptm_json_value *phase = ptm_json_field(record, PHASE);
    int64_t numbers[PATH_COUNT];
    for (unsigned i = 0; i < PATH_COUNT; i++)
        numbers[i] = ptm_json_int(ptm_json_field(record, i));
    if (numbers[AGENT] == PTM_NONE)
        numbers[AGENT] = numbers[OLD_AGENT];
    if (ptm_json_says(phase, "X"))
        return add_span(user, record, numbers);
    bool is_start = ptm_json_says(phase, "s");
    return is_start || ptm_json_says(phase, "t") ? add_arrow_end(user, is_start, numbers) : PTM_OK;
}

/* Indexes the calls that can cause work, by thread and start. */
static ptm_status index_launches(ptm_rocprof *builder, ptm_dict *threads, ptm_join *out_join) {
    const ptm_capture *capture = builder->capture;
    uint32_t *thread_of_type;
    PTM_TRY(PTM_ALLOC(&builder->scratch, thread_of_type, capture->call_types.count));
    for (size_t i = 0; i < capture->call_types.count; i++) {
        const ptm_call_type *type = &capture->call_types.items[i];
        thread_of_type[i] = PTM_NO_ID;
        if (type->kind == PTM_CALL_LAUNCH || type->kind == PTM_CALL_COPY ||
            type->kind == PTM_CALL_FILL)
            PTM_TRY(ptm_dict_add(threads, &capture->threads.items[type->thread].number, PTM_NO_TEXT,
                                 &thread_of_type[i]));
    }
    return ptm_join_build(&builder->scratch, capture->calls.start, capture->calls.type,
                          builder->call_count, thread_of_type, threads->count, out_join);
}

static ptm_status follow_arrows(json_reading *state) {
    ptm_capture *capture = state->builder->capture;
    ptm_dict threads = ptm_dict_of(&state->builder->scratch, 1);
    ptm_join launches;
    PTM_TRY(index_launches(state->builder, &threads, &launches));
    for (size_t i = 0; i < state->arrows.count; i++) {
        const arrow *own = &state->arrows.items[i];
        uint32_t thread = ptm_dict_find(&threads, &own->thread, PTM_NO_TEXT);
        if (thread == PTM_NO_ID || own->work == PTM_NO_ID || own->from < 0 ||
            own->from >= INT64_MAX / 1000)
            continue;
        size_t after = ptm_join_find(&launches, thread, (own->from + 1) * 1000).first;
        if (after == launches.groups.first[thread])
            continue;
        uint32_t call = launches.groups.rows[after - 1];
        if (capture->calls.end[call] >= own->from * 1000)
            capture->work.link[own->work] = capture->calls.link[call];
    }
    return PTM_OK;
}

ptm_status ptm_rocprof_v1_read_json(ptm_rocprof *builder, ptm_json *json) {
    json_reading state = {builder, .starts = ptm_dict_of(&builder->scratch, 3),
                          .flows = ptm_dict_of(&builder->scratch, 1)};
    PTM_TRY(ptm_json_read_records(
        json, &(ptm_json_sink){paths, PATH_COUNT, &state, .take = take_record}));
    return follow_arrows(&state);
}
