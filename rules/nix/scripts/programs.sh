# shellcheck shell=sh disable=SC2154
link_with_anchors
install_programs "$linked"
