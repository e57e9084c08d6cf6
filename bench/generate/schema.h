// The shape of an Nsight Systems export of 2026, as SQL.
#ifndef GENERATE_SCHEMA_H
#define GENERATE_SCHEMA_H

// The tables that get rows while the workload runs. Those before TABLE_STRINGS hold events.
typedef enum {
    TABLE_KERNELS,
    TABLE_COPIES,
    TABLE_FILLS,
    TABLE_CALLS,
    TABLE_WAITS,
    TABLE_CUDA_EVENTS,
    TABLE_OS_CALLS,
    TABLE_RANGES,
    TABLE_STRINGS,
    TABLE_THREADS,
    TABLE_PROCESSES,
    TABLE_GPUS,
    TABLE_CUDA_DEVICES,
    TABLE_ANALYSIS,
    TABLE_COUNT
} table_id;

// Values of the export's enumerations.
enum { COPY_HOST_TO_DEVICE = 1, COPY_DEVICE_TO_HOST = 2, COPY_DEVICE_TO_DEVICE = 8 };
enum { MEMORY_PAGEABLE = 0, MEMORY_DEVICE = 2 };
enum { WAIT_STREAM_FOR_EVENT = 2, WAIT_HOST_FOR_STREAM = 3 };

typedef struct {
    const char *create;
    const char *insert; // Takes the row's integers in order, and then its text if it has one.
} table_sql;

extern const table_sql schema_tables[TABLE_COUNT];

// Creates and fills the tables that are the same in every file.
extern const char schema_fixed_tables[];

#endif
