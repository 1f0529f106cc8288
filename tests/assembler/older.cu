#include "offset.cu"
