#include "cli/help.h"

static void heading(const ptm_page *page, const char *text) {
    ptm_write_char(page->output, '\n');
    ptm_page_paragraph(page, "", PTM_BOLD, 0, text);
}

static ptm_status entry(const ptm_page *page, const char *name, size_t column, const char *text) {
    const char *label;
    PTM_TRY(ptm_arena_printf(page->arena, &label, "  %s", name));
    ptm_page_paragraph(page, label, PTM_PLAIN, column, text);
    return PTM_OK;
}

ptm_status ptm_help_command(const ptm_page *page) {
    enum { COLUMN = 38 };
    ptm_page_paragraph(
        page, "", PTM_PLAIN, 0,
        "passtime tells you where your GPU's time went, and whether the figures can be trusted.");
    heading(page, "Usage");
    PTM_TRY(entry(page, "passtime [summary] CAPTURE...", COLUMN, "the answer on one screen"));
    PTM_TRY(entry(page, "passtime show TABLE CAPTURE...", COLUMN,
                  "one table; `show` alone lists them"));
    PTM_TRY(entry(page, "passtime compare BASE CANDIDATE", COLUMN,
                  "what changed, and how sure that is; --gate for CI"));
    PTM_TRY(entry(page, "passtime report CAPTURE... -o FILE", COLUMN,
                  "one offline page, with a timeline"));
    PTM_TRY(entry(page, "passtime seal DIR", COLUMN, "write a manifest of a folder's files"));
    PTM_TRY(entry(page, "passtime verify DIR", COLUMN, "check the files against it"));
    PTM_TRY(
        entry(page, "passtime evidence DIR", COLUMN, "tie Nsight reports to a run and its labels"));
    PTM_TRY(entry(page, "passtime nsys stats ...", COLUMN, "the reports of `nsys stats`, faster"));
    PTM_TRY(
        entry(page, "passtime iree-profile ...", COLUMN, "its `summary` and `dispatch`, streamed"));
    PTM_TRY(entry(page, "passtime --version", COLUMN, "the version"));
    ptm_write_char(page->output, '\n');
    ptm_page_paragraph(page, "", PTM_PLAIN, 0,
                       "A CAPTURE is a file from Nsight Systems, PyTorch, JAX, rocprof, IREE or "
                       "passtime (plain, gzip or zstd), "
                       "a folder of them, or - for standard input. Several make one run.");
    heading(page, "Examples");
    ptm_write(page->output, "  passtime train.nsys-rep\n"
                            "  passtime show phases --tree train.sqlite\n"
                            "  passtime show kernels --phase backward --steps 5: train.sqlite\n"
                            "  passtime show work --sort duration_ns --limit 10 ranks/\n"
                            "  passtime show devices -o devices.json train.sqlite.zst\n");
    heading(page, "Options");
    PTM_TRY(ptm_write_options_help(page, &(ptm_syntax){0}));
    heading(page, "Exit codes");
    return entry(page, "", 2,
                 "0 done, perhaps with notes; 2 wrong usage; 3 input unreadable, output "
                 "unwritable, or health not ok under --strict");
}

ptm_status ptm_help_of(const ptm_page *page, const ptm_help *help, const ptm_syntax *syntax) {
    ptm_page_paragraph(page, "Usage:", PTM_PLAIN, strlen("Usage: "), help->usage);
    ptm_write_char(page->output, '\n');
    ptm_page_paragraph(page, "", PTM_PLAIN, 0, help->about);
    heading(page, "Examples");
    ptm_write(page->output, help->examples);
    heading(page, "Options");
    PTM_TRY(ptm_write_options_help(page, syntax));
    heading(page, "Exit codes");
    return entry(page, "", 2, help->exit_codes);
}

ptm_status ptm_help_tables(const ptm_page *page) {
    enum { COLUMN = 17 };
    ptm_write(page->output, "Usage: passtime show TABLE CAPTURE... [options]\n");
    heading(page, "Tables");
    for (size_t i = 0; ptm_analysis_at(i); i++)
        PTM_TRY(entry(page, ptm_analysis_at(i)->name, COLUMN, ptm_analysis_at(i)->help));
    ptm_write_char(page->output, '\n');
    ptm_page_paragraph(
        page, "", PTM_PLAIN, 0,
        "`passtime show TABLE --help` explains each column, and `passtime --help` each option.");
    return PTM_OK;
}

ptm_status ptm_help_table(const ptm_page *page, const ptm_analysis *analysis) {
    enum { COLUMN = 23 };
    const char *text;
    PTM_TRY(ptm_arena_printf(page->arena, &text, "%s: %s.", analysis->name, analysis->help));
    ptm_page_paragraph(page, "", PTM_PLAIN, 0, text);
    heading(page, "Columns");
    ptm_schema schema =
        ptm_analysis_under(analysis, &(ptm_settings){.tree = true, .per_step = true})->schema;
    for (size_t i = 0; i < schema.count; i++)
        PTM_TRY(entry(page, schema.columns[i].name, COLUMN, schema.columns[i].help));
    heading(page, "Examples");
    PTM_TRY(ptm_arena_printf(page->arena, &text,
                             "  passtime show %s train.sqlite\n  passtime show %s --match GLOB "
                             "--format csv train.sqlite\n\n",
                             analysis->name, analysis->name));
    ptm_write(page->output, text);
    PTM_TRY(ptm_arena_printf(page->arena, &text,
                             "--match tests %s. `passtime --help` explains each option.",
                             analysis->match_column));
    ptm_page_paragraph(page, "", PTM_PLAIN, 0, text);
    return PTM_OK;
}
