//! Links device code with nvJitLink and checks that no kernel was lost.
