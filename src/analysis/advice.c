#include "analysis/advice.h"

/* The first whose text begins the format's name wins. */
static const struct {
    const char *format;
    ptm_advice advice;
} by_format[] = {
    {"nsight-report",
     {"save the nvtx_pushpop_trace report too, or read the .sqlite export",
      "save the cuda_api_trace report too, or read the .sqlite export"}},
    {"nsight",
     {"add NVTX ranges, and record with `nsys profile -t cuda,nvtx`",
      "record with `nsys profile -t cuda`"}},
    {"chrome",
     {"add PyTorch's record_function or JAX's TraceAnnotation ranges",
      "trace the host too, with ProfilerActivity.CPU in PyTorch"}},
    {"rocprof",
     {"add ROCTx ranges, and record with `rocprofv3 --marker-trace`",
      "record with `rocprofv3 --hip-trace`"}},
    {"iree",
     {"an IREE profile's only phases are its command buffers",
      "add queue-events to --device_profiling_mode"}},
    {"candle", {"open spans around the work", "a Nsight capture of the same run has them"}},
};

ptm_advice ptm_advice_for(const ptm_capture *capture) {
    for (size_t i = 0; capture->format && i < PTM_COUNT_OF(by_format); i++)
        if (ptm_str_starts_with(ptm_str_of(capture->format), by_format[i].format))
            return by_format[i].advice;
    return (ptm_advice){"label parts of the program's work",
                        "capture the program with `passtime record`"};
}
