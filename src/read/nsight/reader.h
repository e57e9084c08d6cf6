#ifndef PTM_READ_NSIGHT_READER_H
#define PTM_READ_NSIGHT_READER_H

#include "read/reader.h"

extern const ptm_reader ptm_nsight_export_reader;    /* SQLite */
extern const ptm_reader ptm_nsight_recording_reader; /* .nsys-rep, through its export */

#endif
