#ifndef PTM_READ_IREE_READER_H
#define PTM_READ_IREE_READER_H

#include "read/reader.h"

extern const ptm_reader ptm_iree_reader;

#endif
