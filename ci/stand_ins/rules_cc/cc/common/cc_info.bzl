"""The provider of what to link."""

CcInfo = provider("Libraries and flags for a link.", fields = ["compilation_context", "linking_context"])
