/* Times three frames into a file, on the scripted device, and prints how many passes it timed.
 *
 * Usage: faulty-timer FILE
 *
 * As a renderer would, it goes on without a timer. It exits with the timer's first failure. */
#include "tests/timer/scripted.h"

#include <stdio.h>
#include <stdlib.h>

enum { FRAMES = 3, PASS_NS = 1000 };

static void print_message(void *user, const char *message) {
    (void)user;
    (void)fprintf(stderr, "%s\n", message);
}

int main(int argc, char **argv) {
    ptm_timer_options options = {sizeof options, .path = argv[argc - 1], .log = print_message};
    scripted_gpu *gpu;
    ptm_timer *timer;
    ptm_timer_status opened = scripted_open((script){.calibrates = true}, &options, &gpu, &timer);
    for (int frame = 0; timer && frame < FRAMES; frame++) {
        ptm_timer_begin_frame(timer);
        scripted_run(gpu, ptm_timer_name(timer, "shadow"), PASS_NS);
        ptm_timer_end_frame(timer);
    }
    ptm_timer_resolve(timer);
    printf("%llu\n", (unsigned long long)ptm_timer_pass_count(timer, PTM_TIMED));
    ptm_timer_status closed = ptm_timer_destroy(timer);
    scripted_close(gpu);
    return (int)(opened != PTM_TIMER_OK ? opened : closed);
}
