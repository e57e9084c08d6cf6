/* Gives files to a fuzz target and to every one of its commands, with no libFuzzer. */
#include "tests/fuzz/sandbox.h"
#include "tests/fuzz/targets.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum { LARGEST_INPUT = 1 << 20, EXIT_USAGE = 2 };

static const char usage[] =
    "Usage: fuzz-replay TARGET [FILE | --seeds FOLDER | --kept FOLDER]...\n"
    "       fuzz-replay --parcel CAPTURE\n"
    "The first form aborts on a fault, or if a seed is refused. The second prints a seed for the\n"
    "target `parcel`.\n";

static bool replay(const fuzz_target *target, const char *path) {
    static char bytes[LARGEST_INPUT];
    (void)fprintf(stderr, "Replaying %s\n", path);
    FILE *file = fopen(path, "rb");
    SANDBOX_CHECK(file, "cannot open the input");
    size_t size = fread(bytes, 1, sizeof bytes, file);
    SANDBOX_CHECK(feof(file), "cannot read all of the input");
    (void)fclose(file);
    return target->run((ptm_str){bytes, size}, FUZZ_EVERY_COMMAND);
}

static int is_visible(const struct dirent *entry) {
    return entry->d_name[0] != '.';
}

/* A target that has had no fault has no folder of kept inputs. */
static void replay_folder(const fuzz_target *target, const char *folder, bool holds_seeds) {
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_visible, alphasort);
    SANDBOX_CHECK(count > 0 || !holds_seeds, "there are no seeds");
    for (int i = 0; i < count; i++) {
        char path[PATH_MAX];
        (void)snprintf(path, sizeof path, "%s/%s", folder, entries[i]->d_name);
        SANDBOX_CHECK(replay(target, path) || !holds_seeds, "a seed was refused");
        free(entries[i]);
    }
    free((void *)entries);
}

int main(int count, char **arguments) {
    if (count == 3 && strcmp(arguments[1], "--parcel") == 0) {
        fuzz_print_parcel(arguments[2]);
        return EXIT_SUCCESS;
    }
    const fuzz_target *target = count > 2 ? fuzz_target_named(arguments[1]) : NULL;
    if (!target) {
        (void)fputs(usage, stderr);
        return EXIT_USAGE;
    }
    sandbox_open();
    for (char **word = arguments + 2; *word; word++) {
        bool holds_seeds = strcmp(*word, "--seeds") == 0;
        if (word[1] && (holds_seeds || strcmp(*word, "--kept") == 0))
            replay_folder(target, *++word, holds_seeds);
        else
            (void)replay(target, *word);
    }
    return EXIT_SUCCESS;
}
