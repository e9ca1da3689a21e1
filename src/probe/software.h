/* The CUDA toolkit and the PyTorch that a user's shell would start. Nothing is run or imported. */
#ifndef GG_PROBE_SOFTWARE_H
#define GG_PROBE_SOFTWARE_H

#include "model/facts.h"

/* Sets those of FACT_NVCC_VERSION, FACT_PYTORCH_VERSION and FACT_PYTORCH_CUDA that files give. */
void software_read(struct facts *facts);

#endif
