#ifndef PTM_READ_NATIVE_READER_H
#define PTM_READ_NATIVE_READER_H

#include "read/reader.h"

extern const ptm_reader ptm_native_reader;

#endif
