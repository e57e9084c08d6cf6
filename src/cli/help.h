#ifndef PTM_CLI_HELP_H
#define PTM_CLI_HELP_H

#include "analysis/analysis.h"
#include "write/page.h"

ptm_status ptm_help_command(const ptm_page *page);
ptm_status ptm_help_tables(const ptm_page *page);
ptm_status ptm_help_table(const ptm_page *page, const ptm_analysis *analysis);

#endif
