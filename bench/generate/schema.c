// The event tables have every column of a real export, in its order, since the width of a row
// decides how long a scan takes. The other tables have only the rows that the events refer to.
#include "generate/schema.h"

// Where and when a piece of work ran, and which call launched it.
#define WORK_COLUMNS                                                                               \
    "start INTEGER NOT NULL, end INTEGER NOT NULL, deviceId INTEGER NOT NULL, "                    \
    "contextId INTEGER NOT NULL, greenContextId INTEGER, streamId INTEGER NOT NULL, "              \
    "correlationId INTEGER, globalPid INTEGER, "
#define WORK_NAMES "start, end, deviceId, streamId, correlationId, globalPid, contextId, "
#define WORK_VALUES "?, ?, ?, ?, ?, ?, 1, "

#define ENUM_COLUMNS "(id INTEGER NOT NULL PRIMARY KEY, name TEXT, label TEXT);"

// The part of a global id that names the machine: 1 << 48.
#define MACHINE "281474976710656"

const table_sql schema_tables[TABLE_COUNT] = {
    [TABLE_KERNELS] =
        {
            "CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (" WORK_COLUMNS
            "demangledName INTEGER NOT NULL, shortName INTEGER NOT NULL, mangledName INTEGER, "
            "launchType INTEGER, cacheConfig INTEGER, registersPerThread INTEGER NOT NULL, "
            "gridX INTEGER NOT NULL, gridY INTEGER NOT NULL, gridZ INTEGER NOT NULL, "
            "blockX INTEGER NOT NULL, blockY INTEGER NOT NULL, blockZ INTEGER NOT NULL, "
            "staticSharedMemory INTEGER NOT NULL, dynamicSharedMemory INTEGER NOT NULL, "
            "localMemoryPerThread INTEGER NOT NULL, localMemoryTotal INTEGER NOT NULL, "
            "gridId INTEGER NOT NULL, sharedMemoryExecuted INTEGER, graphNodeId INTEGER, "
            "sharedMemoryLimitConfig INTEGER, qmdBulkReleaseDone INTEGER, "
            "qmdPreexitDone INTEGER, qmdLastCtaDone INTEGER, graphId INTEGER, clusterX INTEGER, "
            "clusterY INTEGER, clusterZ INTEGER, clusterSchedulingPolicy INTEGER, "
            "maxPotentialClusterSize INTEGER, maxActiveClusters INTEGER, "
            "sharedMemoryRequestedPercentage INTEGER, tensorSizeMinusOneElements TEXT NOT NULL)",
            "INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL (" WORK_NAMES
            "demangledName, shortName, mangledName, registersPerThread, gridX, blockX, "
            "dynamicSharedMemory, gridId, greenContextId, launchType, cacheConfig, gridY, gridZ, "
            "blockY, blockZ, staticSharedMemory, localMemoryPerThread, localMemoryTotal, "
            "sharedMemoryExecuted, sharedMemoryLimitConfig, clusterX, clusterY, clusterZ, "
            "clusterSchedulingPolicy, maxPotentialClusterSize, maxActiveClusters, "
            "tensorSizeMinusOneElements)"
            " VALUES (" WORK_VALUES
            "?, ?, ?, ?, ?, ?, ?, ?, 0, 1, 1, 1, 1, 1, 1, 0, 0, 134217728, 131072, 0, 0, 0, 0, "
            "1, 0, 0, '[]')",
        },
    [TABLE_COPIES] =
        {
            "CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY (" WORK_COLUMNS
            "bytes INTEGER NOT NULL, copyKind INTEGER NOT NULL, deprecatedSrcId INTEGER, "
            "srcKind INTEGER, dstKind INTEGER, srcDeviceId INTEGER, srcContextId INTEGER, "
            "dstDeviceId INTEGER, dstContextId INTEGER, migrationCause INTEGER, "
            "graphNodeId INTEGER, virtualAddress INTEGER, copyCount INTEGER)",
            "INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY (" WORK_NAMES
            "bytes, copyKind, srcKind, dstKind, greenContextId, copyCount)"
            " VALUES (" WORK_VALUES "?, ?, ?, ?, 0, 1)",
        },
    [TABLE_FILLS] =
        {
            "CREATE TABLE CUPTI_ACTIVITY_KIND_MEMSET (" WORK_COLUMNS
            "value INTEGER NOT NULL, bytes INTEGER NOT NULL, graphNodeId INTEGER, "
            "memKind INTEGER)",
            "INSERT INTO CUPTI_ACTIVITY_KIND_MEMSET (" WORK_NAMES
            "bytes, memKind, greenContextId, value)"
            " VALUES (" WORK_VALUES "?, ?, 0, 0)",
        },
    [TABLE_CALLS] =
        {
            "CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (start INTEGER NOT NULL, "
            "end INTEGER NOT NULL, eventClass INTEGER NOT NULL, globalTid INTEGER, "
            "correlationId INTEGER, nameId INTEGER NOT NULL, returnValue INTEGER NOT NULL, "
            "callchainId INTEGER)",
            "INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME (start, end, globalTid, correlationId, "
            "nameId, eventClass, returnValue)"
            " VALUES (?, ?, ?, ?, ?, 0, 0)",
        },
    [TABLE_WAITS] =
        {
            "CREATE TABLE CUPTI_ACTIVITY_KIND_SYNCHRONIZATION (" WORK_COLUMNS
            "deprecatedSyncType INTEGER, syncType INTEGER NOT NULL, eventId INTEGER NOT NULL, "
            "eventSyncId INTEGER)",
            "INSERT INTO CUPTI_ACTIVITY_KIND_SYNCHRONIZATION (" WORK_NAMES
            "syncType, eventId, eventSyncId)"
            " VALUES (" WORK_VALUES "?, ?, ?)",
        },
    [TABLE_CUDA_EVENTS] =
        {
            "CREATE TABLE CUPTI_ACTIVITY_KIND_CUDA_EVENT (timestamp INTEGER, "
            "deviceId INTEGER NOT NULL, contextId INTEGER NOT NULL, greenContextId INTEGER, "
            "streamId INTEGER NOT NULL, correlationId INTEGER, globalPid INTEGER, "
            "eventId INTEGER NOT NULL, eventSyncId INTEGER)",
            "INSERT INTO CUPTI_ACTIVITY_KIND_CUDA_EVENT (deviceId, streamId, correlationId, "
            "globalPid, eventId, eventSyncId, timestamp, contextId, greenContextId)"
            " VALUES (?, ?, ?, ?, ?, ?, 0, 1, 0)",
        },
    [TABLE_OS_CALLS] =
        {
            "CREATE TABLE OSRT_API (start INTEGER NOT NULL, end INTEGER NOT NULL, "
            "eventClass INTEGER NOT NULL, globalTid INTEGER, nameId INTEGER NOT NULL, "
            "returnValue INTEGER NOT NULL, nestingLevel INTEGER, callchainId INTEGER NOT NULL, "
            "argumentsId INTEGER NOT NULL)",
            "INSERT INTO OSRT_API (start, end, globalTid, nameId, eventClass, returnValue, "
            "nestingLevel, callchainId, argumentsId)"
            " VALUES (?, ?, ?, ?, 27, 0, 0, 0, 0)",
        },
    [TABLE_RANGES] =
        {
            "CREATE TABLE NVTX_EVENTS (start INTEGER NOT NULL, end INTEGER, "
            "eventType INTEGER NOT NULL, rangeId INTEGER, category INTEGER, color INTEGER, "
            "text TEXT, globalTid INTEGER, endGlobalTid INTEGER, textId INTEGER, "
            "domainId INTEGER, uint64Value INTEGER, int64Value INTEGER, doubleValue REAL, "
            "uint32Value INTEGER, int32Value INTEGER, floatValue REAL, jsonTextId INTEGER, "
            "jsonText TEXT, binaryData TEXT)",
            "INSERT INTO NVTX_EVENTS (start, end, globalTid, text, eventType, domainId)"
            " VALUES (?, ?, ?, ?, 59, 0)",
        },
    [TABLE_STRINGS] =
        {
            "CREATE TABLE StringIds (id INTEGER NOT NULL PRIMARY KEY, value TEXT NOT NULL)",
            "INSERT INTO StringIds (id, value)"
            " VALUES (?, ?)",
        },
    [TABLE_THREADS] =
        {
            "CREATE TABLE ThreadNames (nameId INTEGER NOT NULL, priority INTEGER, "
            "globalTid INTEGER)",
            "INSERT INTO ThreadNames (nameId, globalTid, priority)"
            " VALUES (?, ?, 20)",
        },
    [TABLE_PROCESSES] =
        {
            "CREATE TABLE PROCESSES (globalPid INTEGER, pid INTEGER, name TEXT)",
            "INSERT INTO PROCESSES (globalPid, pid, name)"
            " VALUES (?, ?, ?)",
        },
    [TABLE_GPUS] =
        {
            "CREATE TABLE TARGET_INFO_GPU (vmId INTEGER NOT NULL, id INTEGER NOT NULL, "
            "name TEXT, totalMemory INTEGER, clockRate INTEGER, smCount INTEGER, uuid TEXT, "
            "cuDevice INTEGER, computeMajor INTEGER, computeMinor INTEGER)",
            "INSERT INTO TARGET_INFO_GPU (id, cuDevice, name, vmId, totalMemory, clockRate, "
            "smCount, computeMajor, computeMinor)"
            " VALUES (?, ?, ?, " MACHINE ", 85899345920, 1500000000, 128, 9, 0)",
        },
    [TABLE_CUDA_DEVICES] =
        {
            "CREATE TABLE TARGET_INFO_CUDA_DEVICE (gpuId INTEGER, cudaId INTEGER NOT NULL, "
            "pid INTEGER NOT NULL, uuid TEXT, numMultiprocessors INTEGER)",
            "INSERT INTO TARGET_INFO_CUDA_DEVICE (gpuId, cudaId, pid, numMultiprocessors)"
            " VALUES (?, ?, ?, 128)",
        },
    [TABLE_ANALYSIS] =
        {
            "CREATE TABLE ANALYSIS_DETAILS (globalVid INTEGER NOT NULL, "
            "duration INTEGER NOT NULL, startTime INTEGER NOT NULL, stopTime INTEGER NOT NULL)",
            "INSERT INTO ANALYSIS_DETAILS (duration, stopTime, startTime, globalVid)"
            " VALUES (?, ?, 0, " MACHINE ")",
        },
};

const char schema_fixed_tables[] =
    "CREATE TABLE META_DATA_EXPORT (name TEXT NOT NULL, value TEXT);"
    "INSERT INTO META_DATA_EXPORT VALUES"
    " ('EXPORT_PRODUCT_NAME', 'passtime generate-nsight'),"
    " ('EXPORT_PRODUCT_VERSION', 'generated sample'),"
    " ('EXPORT_SCHEMA_VERSION', '3.25.0'),"
    " ('EXPORT_SCHEMA_VERSION_MAJOR', '3'),"
    " ('EXPORT_SCHEMA_VERSION_MINOR', '25'),"
    " ('EXPORT_SCHEMA_VERSION_MICRO', '0'),"
    " ('EXPORT_PARAM_TIME_NORMALIZE', 'false'),"
    " ('EXPORT_PARAM_TIME_SHIFT', '0');"

    "CREATE TABLE TARGET_INFO_SESSION_START_TIME"
    " (utcEpochNs INTEGER, utcTime TEXT, localTime TEXT, systemClockNs INTEGER);"
    "INSERT INTO TARGET_INFO_SESSION_START_TIME VALUES"
    " (1767225600000000000, '2026-01-01T00:00:00', '2026-01-01T00:00:00', 0);"

    "CREATE TABLE ENUM_CUDA_MEMCPY_OPER " ENUM_COLUMNS "INSERT INTO ENUM_CUDA_MEMCPY_OPER VALUES"
    " (1, 'CUDA_MEMCPY_KIND_HTOD', 'Host-to-Device'),"
    " (2, 'CUDA_MEMCPY_KIND_DTOH', 'Device-to-Host'),"
    " (8, 'CUDA_MEMCPY_KIND_DTOD', 'Device-to-Device');"

    "CREATE TABLE ENUM_CUDA_MEM_KIND " ENUM_COLUMNS "INSERT INTO ENUM_CUDA_MEM_KIND VALUES"
    " (0, 'CUDA_MEMOPR_MEMORY_KIND_PAGEABLE', 'Pageable'),"
    " (2, 'CUDA_MEMOPR_MEMORY_KIND_DEVICE', 'Device');"

    "CREATE TABLE ENUM_CUPTI_SYNC_TYPE " ENUM_COLUMNS "INSERT INTO ENUM_CUPTI_SYNC_TYPE VALUES"
    " (2, 'CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_STREAM_WAIT_EVENT', 'Stream wait sync'),"
    " (3, 'CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_STREAM_SYNCHRONIZE', 'Stream sync');"

    "CREATE TABLE ENUM_NSYS_EVENT_CLASS " ENUM_COLUMNS "INSERT INTO ENUM_NSYS_EVENT_CLASS VALUES"
    " (0, 'TRACE_PROCESS_EVENT_CUDA_RUNTIME', 'CUDA runtime'),"
    " (27, 'TRACE_PROCESS_EVENT_OS_RUNTIME', 'OSRT runtime');"

    "CREATE TABLE ENUM_NSYS_EVENT_TYPE " ENUM_COLUMNS "INSERT INTO ENUM_NSYS_EVENT_TYPE VALUES"
    " (59, 'NvtxPushPopRange', 'NvtxPushPopRange'),"
    " (60, 'NvtxStartEndRange', 'NvtxStartEndRange');";
