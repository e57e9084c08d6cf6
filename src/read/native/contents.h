/* Finds the sources of a .passtime file, which lie end to end. */
#ifndef PTM_READ_NATIVE_CONTENTS_H
#define PTM_READ_NATIVE_CONTENTS_H

#include "read/native/file.h"
#include "read/reader.h"

/* For a file that holds one source, it reads only the first block. */
ptm_status ptm_native_list_contents(ptm_input *input, ptm_arena *arena, ptm_contents *contents);

/* Whether the `source` block that opens a source is whole at this offset. */
ptm_status ptm_native_source_begins(const ptm_native_file *file, uint64_t offset, bool *out_begins);

#endif
