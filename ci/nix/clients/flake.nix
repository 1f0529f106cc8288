{
  description = "Stands in for nixpkgs where the pinned inputs fetch themselves";
  outputs = _: { };
}
