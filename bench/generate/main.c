// generate-nsight: writes an invented Nsight Systems export, for the demo, the tests and the
// benchmarks. The same arguments give the same file.
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "generate/workload.h"

enum { EXIT_USAGE = 2, EXIT_UNWRITABLE = 3 };

static const char usage[] =
    "Usage: generate-nsight OUT.sqlite [--events N] [--seed S]\n"
    "Writes a generated Nsight Systems export of a training loop on two GPUs.\n"
    "  --events N   run whole steps until there are N events (default: 20 steps)\n"
    "  --seed S     choose the jitter (default: 0)\n";

static bool parse_count(const char *text, int64_t *count) {
    if (!text || text[0] < '0' || text[0] > '9')
        return false;
    char *end = NULL;
    errno = 0;
    *count = strtoll(text, &end, 10);
    return errno == 0 && *end == '\0';
}

// Returns the output's path, or NULL for wrong usage.
static const char *parse_arguments(char **arguments, workload_options *options) {
    const char *path = NULL;
    int64_t seed = 0;
    for (; *arguments; arguments++) {
        if (strcmp(*arguments, "--events") == 0) {
            if (!parse_count(*++arguments, &options->events) || options->events == 0)
                return NULL;
        } else if (strcmp(*arguments, "--seed") == 0) {
            if (!parse_count(*++arguments, &seed))
                return NULL;
        } else if (path || **arguments == '-') {
            return NULL;
        } else {
            path = *arguments;
        }
    }
    options->seed = (uint64_t)seed;
    return path;
}

static int unwritable(const char *path, const char *cause) {
    fprintf(stderr, "generate-nsight: %s: %s\n", path, cause);
    return EXIT_UNWRITABLE;
}

static int write_and_rename(const char *partial, const char *path, workload_options options) {
    output_file output;
    output_open(&output, partial);
    int64_t steps = workload_run(&output, options);
    if (!output_close(&output))
        return unwritable(path, output.error);
    if (steps == 0)
        return unwritable(path, "out of memory");
    if (rename(partial, path) != 0)
        return unwritable(path, strerror(errno));
    printf("%s: %" PRId64 " events in %" PRId64 " steps\n", path, output.event_count, steps);
    return EXIT_SUCCESS;
}

// The file appears whole or not at all, since the benchmarks reuse one that exists.
static int generate(const char *path, workload_options options) {
    struct stat existing;
    if (stat(path, &existing) == 0 && !S_ISREG(existing.st_mode))
        return unwritable(path, "not a regular file");
    char partial[PATH_MAX];
    if (snprintf(partial, sizeof partial, "%s.partial", path) >= (int)sizeof partial)
        return unwritable(path, strerror(ENAMETOOLONG));
    unlink(partial); // An interrupted run may have left one.
    int status = write_and_rename(partial, path, options);
    if (status != EXIT_SUCCESS)
        unlink(partial);
    return status;
}

int main(int argc, char **argv) {
    if (argc == 2 && strcmp(argv[1], "--help") == 0) {
        fputs(usage, stdout);
        return EXIT_SUCCESS;
    }
    workload_options options = {0};
    const char *path = argc > 1 ? parse_arguments(argv + 1, &options) : NULL;
    if (!path) {
        fputs(usage, stderr);
        return EXIT_USAGE;
    }
    return generate(path, options);
}
