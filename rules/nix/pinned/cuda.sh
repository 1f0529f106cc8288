# shellcheck shell=sh disable=SC2154
# The files of a CUDA toolkit that cukiln uses, from NVIDIA's wheels.
for wheel in $wheels; do
  unzip -qo "$wheel"
done
for file in $files; do
  install -D "$file" "$out/$file"
done
for folder in $headers; do
  cp -R --parents "$folder" "$out"
done
