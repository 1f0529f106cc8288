#pragma once

// Rises smoothly from 0 at t = 0 to 1 at t = 1.
extern "C" __device__ float smoothstep(float t);
