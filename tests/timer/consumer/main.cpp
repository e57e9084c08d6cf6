#include <passtime/timer_cuda.h>
#include <passtime/timer_vulkan.h>

// With no device there is no timer, and a program that carries on is told of no time.
int main() {
    ptm_timer *timer;
    ptm_timer_options options = {};
    options.size = sizeof options;
    options.flags = PTM_TIMER_MANUAL_RESOLVE;
    if (ptm_vulkan_create(nullptr, &options, &timer) != PTM_TIMER_ERROR_USAGE)
        return 1;
    ptm_name name = ptm_timer_name(timer, "main");
    ptm_timer_begin_frame(timer);
    ptm_vulkan_end(timer, nullptr, ptm_vulkan_begin(timer, nullptr, name, PTM_NO_PARENT));
    ptm_cuda_end(timer, nullptr, ptm_cuda_begin(timer, nullptr, name, PTM_NO_PARENT));
    ptm_timer_end_frame(timer);
    ptm_pass_stats stats;
    return ptm_timer_stats(timer, name, &stats) != PTM_NOT_RUN || stats.last_ns != PTM_NO_TIME;
}
