#include "analysis/analysis.h"
#include "base/match.h"
#include "cli/commands.h"
#include "cli/console.h"

#include <stdio.h>
#include <unistd.h>

static const struct {
    const char *name;
    int (*run)(int count, char **arguments);
} commands[] = {
    {"summary", ptm_command_summary},
    {"show", ptm_command_show},
    {"compare", ptm_command_compare},
    {"report", ptm_command_report},
    {"seal", ptm_command_seal},
    {"verify", ptm_command_verify},
    {"evidence", ptm_command_evidence},
    {"nsys", ptm_command_nsys},
    {"iree-profile", ptm_command_iree_profile},
};

/* A bare word that names no file may be a command mistyped, or a table without its `show`. */
static bool explains_typo(const char *word) {
    if (word[0] == '-' || strpbrk(word, "./") || access(word, F_OK) == 0)
        return false;
    ptm_guess command = {.typed = word};
    ptm_guess table = {.typed = word};
    for (size_t i = 0; i < PTM_COUNT_OF(commands); i++)
        ptm_guess_offer(&command, commands[i].name);
    for (size_t i = 0; ptm_analysis_at(i); i++)
        ptm_guess_offer(&table, ptm_analysis_at(i)->name);
    if (!command.best && !table.best)
        return false;
    ptm_set_error("there is no command or file '%s'; did you mean '%s%s'?", word,
                  command.best ? "" : "show ", command.best ? command.best : table.best);
    ptm_console_error();
    return true;
}

/* Options before a command would make its name a file for `summary`. */
static bool explains_order(int count, char **arguments) {
    for (int at = 1; arguments[0][0] == '-' && at < count; at++) {
        for (size_t i = 0; i < PTM_COUNT_OF(commands); i++) {
            bool is_value = arguments[at - 1][0] == '-';
            if (is_value || strcmp(arguments[at], commands[i].name) != 0 ||
                access(arguments[at], F_OK) == 0)
                continue;
            ptm_set_error("the command comes before its options: passtime %s ...", arguments[at]);
            ptm_console_error();
            return true;
        }
    }
    return false;
}

static int dispatch(int count, char **arguments) {
    char help[] = "--help";
    if (count == 0 || strcmp(arguments[0], "help") == 0) {
        int code = ptm_command_summary(1, (char *[]){help});
        return count ? code : PTM_EXIT_USAGE;
    }
    if (strcmp(arguments[0], "--version") == 0)
        return printf("passtime %s\n", ptm_version()) > 0 && fflush(stdout) == 0
                   ? PTM_EXIT_OK
                   : PTM_EXIT_UNUSABLE;
    for (size_t i = 0; i < PTM_COUNT_OF(commands); i++)
        if (strcmp(arguments[0], commands[i].name) == 0)
            return commands[i].run(count - 1, arguments + 1);
    return explains_typo(arguments[0]) || explains_order(count, arguments)
               ? PTM_EXIT_USAGE
               : ptm_command_summary(count, arguments);
}

int main(int count, char **arguments) {
    ptm_console_start();
    return ptm_console_finish(dispatch(count - 1, arguments + 1));
}
