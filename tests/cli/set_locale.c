/* Preloaded, this makes the command a host program that has called setlocale. It ends the process
 * unless the locale is in force, with its decimal comma and its dotless i. */
#include <ctype.h>
#include <locale.h>
#include <stdlib.h>

__attribute__((constructor)) static void set_locale(void) {
    if (!setlocale(LC_ALL, "tr_TR") || *localeconv()->decimal_point != ',' || tolower('I') == 'i')
        abort();
}
