#include <passtime/timer_cuda.h>

/* A timer that was never made is NULL, and takes every call. */
int main(void) {
    ptm_pass_stats stats;
    ptm_cuda_end(NULL, NULL, ptm_cuda_begin(NULL, NULL, 0, PTM_NO_PARENT));
    return ptm_timer_stats(NULL, 0, &stats) != PTM_NOT_RUN;
}
