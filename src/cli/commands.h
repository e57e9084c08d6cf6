/* Each command takes the arguments after its name, and returns the exit code. */
#ifndef PTM_CLI_COMMANDS_H
#define PTM_CLI_COMMANDS_H

enum {
    PTM_EXIT_OK = 0,
    PTM_EXIT_CHECK_FAILED = 1,
    PTM_EXIT_USAGE = 2,
    PTM_EXIT_UNUSABLE = 3,
    PTM_EXIT_UNDECIDED = 4
};

int ptm_command_summary(int count, char **arguments);
int ptm_command_show(int count, char **arguments);
int ptm_command_compare(int count, char **arguments);
int ptm_command_report(int count, char **arguments);
int ptm_command_seal(int count, char **arguments);
int ptm_command_verify(int count, char **arguments);
int ptm_command_evidence(int count, char **arguments);
int ptm_command_nsys(int count, char **arguments);
int ptm_command_iree_profile(int count, char **arguments);

#endif
