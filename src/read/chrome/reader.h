/* Chrome trace JSON: the PyTorch profiler's (Kineto), JAX's, and any other program's. */
#ifndef PTM_READ_CHROME_READER_H
#define PTM_READ_CHROME_READER_H

#include "read/reader.h"

extern const ptm_reader ptm_chrome_reader;

/* Says why JSON that no reader recognises is not a trace. PTM_OK if it is one after all. */
ptm_status ptm_chrome_refuse(const ptm_input *input);

#endif
