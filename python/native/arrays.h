/* What the capsule of a table's arrays holds. */
#ifndef PTM_PYTHON_ARRAYS_H
#define PTM_PYTHON_ARRAYS_H

#include "native.h"

#include "passtime/arrow.h"

#include <stdatomic.h>

#define PTM_PY_ARRAYS "passtime.arrays"

/* It and `batches` come from malloc. The batches are released before the schema. */
typedef struct ptm_py_arrays {
    atomic_size_t holders;
    struct ArrowSchema schema;
    struct ArrowArray *batches;
    size_t count, rows;
} ptm_py_arrays;

/* Takes over the arrays. If an exception is set, it frees them and gives NULL. */
PyObject *ptm_py_wrap_arrays(ptm_py_arrays *arrays);

#endif
