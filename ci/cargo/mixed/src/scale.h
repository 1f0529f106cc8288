#define STEP 1001
