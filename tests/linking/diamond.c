// The diamond, from a static library.

#include <stdbool.h>

bool diamond_holds(void);

int main(void) { return !diamond_holds(); }
