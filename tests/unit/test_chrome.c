/* A trace's parts, loaded one after another as the library's tables ask for them. */
#include "support.h"

#include "read/reader.h"

#include <stdio.h>
#include <zstd.h>

static const char trace[] =
    "{\"traceEvents\": ["
    "{\"ph\":\"X\",\"cat\":\"kernel\",\"name\":\"k\",\"ts\":30,\"dur\":5,\"args\":{\"device\":0}},"
    "{\"ph\":\"X\",\"cat\":\"cuda_runtime\",\"name\":\"c\",\"pid\":9,\"tid\":9,\"ts\":20,\"dur\":1}"
    ","
    "{\"ph\":\"B\",\"name\":\"a \"bare\" quote\",\"pid\":9,\"tid\":9,\"ts\":10}"
    "], \"distributedInfo\": {\"rank\": 3, \"world_size\": 8}}";

static const char *write_trace(fixture *test, bool compressed) {
    char packed[1024];
    size_t size =
        compressed ? ZSTD_compress(packed, sizeof packed, trace, strlen(trace), 1) : strlen(trace);
    const char *path = scratch_path(test, "trace");
    FILE *file = fopen(path, "wb");
    assert_int_equal(fwrite(compressed ? packed : trace, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
    return path;
}

static void later_parts_agree_with_the_first(void **state) {
    fixture *test = *state;
    for (int compressed = 0; compressed < 2; compressed++) {
        ptm_input *input;
        ptm_capture *capture;
        OK(ptm_input_open(&test->context, write_trace(test, compressed), &input));
        OK(ptm_read(input, "trace", &capture));
        OK(ptm_capture_need(capture, PTM_PART_WORK));
        assert_int_equal(capture->calls.count + capture->ranges.count, 0);
        assert_int_equal(capture->rank, 3);
        assert_int_equal(capture->world_size, 8);
        OK(ptm_capture_need(capture, PTM_PART_CALLS));
        OK(ptm_capture_need(capture, PTM_PART_RANGES));
        OK(ptm_capture_need(capture, PTM_PART_SUFFIXES));

        assert_int_equal(capture->work.count + capture->calls.count + capture->ranges.count, 3);
        assert_int_equal(capture->work.start[0], 20000);
        assert_int_equal(capture->calls.start[0], 10000);
        assert_int_equal(capture->ranges.end[0], 25000);
        assert_int_equal(capture->processes.count, 1);
        assert_int_equal(capture->health.counts[PTM_NOTE_REPAIRED_JSON], 1);
        assert_int_equal(capture->health.counts[PTM_NOTE_UNFINISHED_RANGE], 1);
        ptm_capture_destroy(capture);
        ptm_input_close(input);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(later_parts_agree_with_the_first)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
