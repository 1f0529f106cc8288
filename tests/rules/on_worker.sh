#!/usr/bin/env bash
# Passes only on the worker of CI's cluster that is labelled with the test's arch: each of those
# runs as the user 60000 + its arch's number.
set -euo pipefail

echo "device $CUKILN_DEVICE, arch ${CUKILN_EXPECT_ARCH:-none}, user $UID"
arch=${CUKILN_EXPECT_ARCH:-sm_0}
((UID == 60000 + ${arch#sm_}))
