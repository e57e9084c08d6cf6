/* A program under `record`, on the doubles of CUPTI and NVTX: a kernel in a range, and then another
 * in the range around that. The library has one session for each process, so each run is a child.
 *
 * Usage: faulty-recorded CUPTI NVTX_CLIENT */
#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { KERNEL_NS = 1000 };

static int (*init)(bool under_other_profiler), (*launch)(const char *name, int ns, int times);
static int (*push)(const char *text), (*pop)(void);

/* Once, in the first run, which has no fault. The loader's failures are not ours to test. */
static void load(char **paths) {
    void *cuda = dlopen(paths[0], RTLD_NOW);
    void *nvtx = dlopen(paths[1], RTLD_NOW);
    *(void **)&init = dlsym(cuda, "init");
    *(void **)&launch = dlsym(cuda, "launch");
    *(void **)&push = dlsym(nvtx, "push");
    *(void **)&pop = dlsym(nvtx, "pop");
}

static void work(void) {
    init(false);
    push("outer");
    push("inner");
    launch("first", KERNEL_NS, 1);
    pop();
    launch("second", KERNEL_NS, 1);
    pop();
    puts("done");
}

int main(int argc, char **argv) {
    int status = -1;
    if (argc != 3)
        return EXIT_FAILURE;
    if (!init)
        load(argv + 1);
    pid_t child = fork();
    if (child == 0) {
        work();
        exit(EXIT_SUCCESS);
    }
    (void)waitpid(child, &status, 0);
    return status;
}
