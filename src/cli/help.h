#ifndef PTM_CLI_HELP_H
#define PTM_CLI_HELP_H

#include "analysis/analysis.h"
#include "cli/options.h"

ptm_status ptm_help_command(const ptm_page *page);
ptm_status ptm_help_tables(const ptm_page *page);
ptm_status ptm_help_table(const ptm_page *page, const ptm_analysis *analysis);

/* The help of a command that has options of its own. */
typedef struct ptm_help {
    const char *usage, *about;
    const char *examples; /* whole lines, indented */
    const char *exit_codes;
} ptm_help;

ptm_status ptm_help_of(const ptm_page *page, const ptm_help *help, const ptm_syntax *syntax);

#endif
